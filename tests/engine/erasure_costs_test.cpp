#include <random>

#include "engine/replicas.h"
#include "events/erasures/tombstone_store.h"
#include "events/letters/letter_store.h"
#include "features/write/letter_keys.h"

// What an erasure costs, and what it leaves to commits and starts, in rows that are read.
namespace hotspring {
namespace {

using namespace std::chrono_literals;

std::size_t rows_read_by(Shop& shop, Table table, const std::function<void()>& work) {
  const std::size_t before = shop.store().rows_read(table);
  work();
  return shop.store().rows_read(table) - before;
}

void erase_numbered_users(Shop& shop, int first, int end) {
  for (int i = first; i < end; ++i) {
    ASSERT_TRUE(wait(shop.engine().erase("user", fmt::format("u{}", i))));
  }
}

std::vector<Sale> sales_of_numbered_users(int count) {
  std::vector<Sale> sales;
  sales.reserve(count);
  for (int i = 0; i < count; ++i)
    sales.push_back({std::to_string(i), 1h, 1, fmt::format("u{}", i)});
  return sales;
}

void reject_lines(Shop& shop, const std::string& lines) {
  ASSERT_EQ(wait(shop.engine().ingest().rows("sales", {lines, Format::json_lines}))->accepted, 0);
}

void add_letters_of_others(Shop& shop, int first, int end) {
  std::string lines;
  for (int i = first; i < end; ++i) {
    lines += fmt::format(R"({{"id": "{0}", "user": "other_{0}", "at": "never"}})", i) + '\n';
    lines += fmt::format(R"({{"user": other_{}}})", i) + '\n';
  }
  reject_lines(shop, lines);
}

TEST(ErasureCosts, TheyDoNotGrowWithThoseBefore) {
  Shop shop;
  ASSERT_TRUE(shop.send(sales_of_numbered_users(195)));
  const auto cost = [&](int first) {
    return rows_read_by(shop, Table::tombstones,
                        [&] { erase_numbered_users(shop, first, first + 65); });
  };
  // Each reads the one before, and a filter when it asks for its own tombstone or settles one.
  for (const int first : {0, 65, 130}) EXPECT_LE(cost(first), 4 * 65) << first;
  ASSERT_TRUE(shop.send(sales_of_numbered_users(196)));
  EXPECT_EQ(shop.read("sold", "tea"), 1);
}

TEST(ErasureCosts, AfterARepairTheyPurgeItsPartitionsOnceAndNotTheTable) {
  Shop shop;
  ASSERT_TRUE(shop.send(sales_of_numbered_users(50)));
  ASSERT_TRUE(shop.send({{"large", 1h, 100, "ann", "gold"}}));
  ASSERT_TRUE(shop.maintain());
  ASSERT_EQ(wait(shop.engine().retract({"sales", kDawn, kShopNow, "amount >= 100"})), 1);
  ASSERT_TRUE(shop.maintain());
  shop.restart();
  shop.store().whole_timeline_purges = 0;
  const auto purged_by_erasing = [&](int user) {
    shop.store().partitions_purged = 0;
    erase_numbered_users(shop, user, user + 1);
    EXPECT_TRUE(shop.maintain());
    return shop.store().partitions_purged.load();
  };
  const std::size_t first = purged_by_erasing(1);
  EXPECT_EQ(first, purged_by_erasing(2) + 2);  // those of ann and of gold
  EXPECT_EQ(shop.store().whole_timeline_purges, 0);
}

TEST(ErasureCosts, TheyDoNotGrowWithOthersDeadLetters) {
  Shop shop;
  const auto cost = [&](const std::string& user) {
    reject_lines(shop, fmt::format("{{\"user\": \"{0}\"}}\n{{\"user\": {0}}}\n", user));
    const std::uint64_t letters = shop.engine().dead_letters().count().value();
    const std::size_t rows = rows_read_by(
        shop, Table::dead_letters, [&] { ASSERT_TRUE(wait(shop.engine().erase("user", user))); });
    EXPECT_EQ(shop.engine().dead_letters().count(), letters - 2);
    return rows;
  };
  add_letters_of_others(shop, 0, 1'500);
  const std::size_t beside_few = cost("other_ann");
  add_letters_of_others(shop, 1'500, 4'500);
  EXPECT_LE(cost("other_bob"), beside_few + (beside_few / 5));
}

TEST(ErasureCosts, TheIndexFindsTheLettersThatAScanDoes) {
  Shop shop;
  const std::vector<std::string> keys{"ann", "a.b@c", "17", "user", "--", "[1]", "é", "long-key-7"};
  const std::vector<std::string> forms{
      R"({"user": "%"})",         R"({"user": 17, "note": "%"})",
      R"({"item": "x", "%": 1})", R"({"item": "{\"a\": [\"%\"]}"})",
      R"({"item": "x%"})",        R"({"user": % and more})",
      R"({"user": x%x})",         "{\x01\xffx%x}"};
  std::mt19937 random(1);  // NOLINT: the same letters each time
  std::string lines;
  for (int i = 0; i < 300; ++i) {
    std::string line = forms[random() % forms.size()];
    line.replace(line.find('%'), 1, keys[random() % keys.size()]);
    lines += line.insert(1, fmt::format(R"("id": "n{}", )", i)) + '\n';
  }
  reject_lines(shop, lines);

  const auto compare = [&] {
    const auto reader = shop.engine().reader();
    const EntityPlan& user = *reader->plan().entity("user").value();
    for (const std::string& key : keys) {
      const auto holds = [&](const DeadLetter& letter) {
        return holds_key(reader->plan(), letter, user, key);
      };
      const auto scanned = shop.engine().dead_letters().find({{}}, holds).value();
      EXPECT_FALSE(scanned.empty()) << key;
      EXPECT_EQ(shop.engine().dead_letters().find(letter_query(user, key), holds), scanned) << key;
    }
  };
  compare();
  // Other key fields need other terms, which maintenance gives.
  std::string yaml = Shop::definitions();
  yaml.insert(yaml.find("views:"), "    derived: {buyer: {expr: \"substr(item, 2)\"}}\n");
  shop.restart(yaml +
               "  other: {source: sales, entity: user, key: buyer, features: {n: {op: count}}}");
  compare();
  ASSERT_TRUE(shop.maintain());
  compare();
  const auto erase = [&] { ASSERT_TRUE(wait(shop.engine().erase("user", "nobody"))); };
  EXPECT_LT(rows_read_by(shop, Table::dead_letters, erase), 300);
}

TEST_F(Replicas, TombstonesCostAStartAndANewEventNothing) {
  TombstoneMap stones;
  for (int i = 0; i < 2'000; ++i) {
    stones[entity_digest("user", fmt::format("u{}", i))] = {.cutoff = kShopNow, .floor = kShopNow};
  }
  ASSERT_TRUE(a.engine().tombstones().merge(stones));
  EXPECT_EQ(rows_read_by(b, Table::tombstones,
                         [&] {
                           b.restart();
                           ASSERT_TRUE(b.send({{"new", 0s, 1, "u1"}}));
                         }),
            0);
  // An older one takes a filter for each of its keys, and the tombstone that it meets.
  EXPECT_LE(
      rows_read_by(b, Table::tombstones, [&] { ASSERT_TRUE(b.send({{"old", 1h, 1, "u1"}})); }), 3);
  expect("sales", 1, "u1");
}

TEST_F(Replicas, BothKeepOutWhatWasErasedBeforeAndAfterItSettles) {
  const std::vector<Sale> sales = sales_of_numbered_users(71);
  ASSERT_TRUE(a.send(sales));
  ASSERT_TRUE(a.maintain());
  erase_numbered_users(a, 0, 70);
  ASSERT_TRUE(b.send(sales));
  expect("sold", 1, "tea");
  EXPECT_EQ(b.read("sold", "tea", kShopNow - 1min), 1);
  ASSERT_TRUE(b.maintain());
  EXPECT_EQ(b.cold_events(), 1);
}

TEST(ErasureCosts, ASettledCutoffThatWasAheadMovesBack) {
  Shop shop;
  const Time ahead = shop.clock().wall_time() + std::chrono::days{365};
  ASSERT_TRUE(shop.engine().tombstones().merge({{entity_digest("user", "ann"), {ahead}}}));
  shop.clock().stop_at(shop.clock().wall_time());
  ASSERT_TRUE(shop.send({{"a", 1h, 1, "bob"}}));
  const std::string digest = entity_digest("user", "ann");
  const Tombstones found = shop.engine().tombstones().find_entities({&digest, 1}).value();
  EXPECT_LE(found.entities.at(digest).cutoff, shop.clock().now());
}

}  // namespace
}  // namespace hotspring
