#include <gtest/gtest.h>

#include "engine/shop.h"
#include "events/stored_sources.h"

namespace hotspring {
namespace {

TEST(ReservedFields, OneThatFormat1StoredIsNotTakenForAColumnOfOurs) {
  const auto premises = std::make_shared<Premises>(false);
  Shop shop(premises);
  ASSERT_TRUE(shop.send({{"a", std::chrono::hours{1}}, {"b", std::chrono::hours{3}}}));
  ASSERT_TRUE(shop.maintain());
  auto [name, source] = *wait(load_stored_sources(*premises->warm)).value().begin();
  for (const char* field : {"hs_record", "hs_retracted", "hs_retracted_id"}) {
    source.fields.push_back({field, {Kind::string}});
  }
  ASSERT_TRUE(
      wait(write_one(*premises->warm, save_stored_source(name, source), Durability::synced)));
  shop.restart();
  EXPECT_EQ(wait(shop.engine().retract({name, kShopNow - std::chrono::hours{2}, kShopNow})), 1);
  EXPECT_EQ(shop.read("sales"), 1);
}

}  // namespace
}  // namespace hotspring
