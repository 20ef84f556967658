#include "features/memory_budget.h"

#include <gtest/gtest.h>

namespace hotspring {
namespace {

TEST(MemoryBudget, KeepsBackAThirdOnlyWhenMemoryIsScarce) {
  TierSettings tiers;
  tiers.memory = 192 * kMiB;
  EXPECT_TRUE(memory_budget(tiers).scarce);
  EXPECT_EQ(memory_budget(tiers).hot, 128 * kMiB);
  tiers.memory = 1024 * kMiB;
  EXPECT_FALSE(memory_budget(tiers).scarce);
  EXPECT_EQ(memory_budget(tiers).hot, 1024 * kMiB);
}

}  // namespace
}  // namespace hotspring
