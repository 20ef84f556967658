#include "maintenance/backup/cuts.h"

#include <gtest/gtest.h>

namespace hotspring {
namespace {

TEST(Cuts, PatienceRunsOnlyOnceTheCutHasBeenFound) {
  Cuts cuts;
  const std::string id = cuts.add(nullptr, Duration::zero()).value();
  EXPECT_TRUE(cuts.any());
  EXPECT_TRUE(cuts.find(id));
  EXPECT_FALSE(cuts.any());
  EXPECT_FALSE(cuts.find(id));
}

}  // namespace
}  // namespace hotspring
