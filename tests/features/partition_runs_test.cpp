#include "features/warm/partition_runs.h"

#include <gmock/gmock.h>

#include <random>

#include "store/rocksdb/rocksdb_store.h"
#include "support/scratch_folder.h"

namespace hotspring {
namespace {

class LargePartition : public testing::Test {
 protected:
  static constexpr std::size_t kRunBytes = 8 * kKiB;

  // Each block's events are shuffled among its neighbours', and some repeat with other rows.
  LargePartition() {
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
    std::vector<Mutation> mutations;
    for (std::uint64_t block = 1; block <= 41; ++block) {
      const std::string row = std::to_string(block);
      std::vector<Event> events;
      for (int i = 0; i < 100; ++i) {
        const auto micros =
            static_cast<std::int64_t>(i == 0 ? random() % 2000 : (block * 50) + (random() % 200));
        events.push_back({from_micros(micros), random() % 2, from_micros(5'000), row});
      }
      all_ += pack_events(events);
      if (block == 41) waiting_ = pack_events(events);
      PartitionWriter writer("name", "key", block, mutations);
      if (block == 7) {
        writer.replace({}, block, pack_events(events), {});  // into the first row
      } else if (block < 41) {
        writer.add_blocks(block, events);
      }
    }
    wait(store_->write(mutations, Durability::buffered)).value();
  }

  BoundedPartition read(std::size_t most_bytes) {
    return read_partition_within(*store_, "name", waiting_, most_bytes).value();
  }

  ScratchFolder folder_;
  Workers workers_{"test", 1};
  std::unique_ptr<Store> store_ = open_rocksdb_store(folder_.path(), 16 * kMiB, workers_).value();
  std::string all_;
  std::string waiting_;
};

TEST_F(LargePartition, ComesInSmallRunsThatKeepTheSameDeliveriesAsTheWhole) {
  const BoundedPartition whole = read(kMiB);
  ASSERT_FALSE(whole.runs);
  std::vector<Event> expected = whole.partition.events().value();
  EXPECT_EQ(pack_events(expected), all_);
  keep_earliest(expected);

  BoundedPartition large = read(kRunBytes);
  ASSERT_TRUE(large.runs);
  std::string kept;
  EXPECT_EQ(large.runs
                ->for_each_run([&](std::vector<Event>& run) -> Result<void> {
                  EXPECT_LT(pack_events(run).size(), 2 * kRunBytes);
                  keep_earliest(run);
                  kept += pack_events(run);
                  return {};
                })
                .value(),
            true);
  EXPECT_EQ(kept, pack_events(expected));

  std::string delivered;
  EXPECT_TRUE(
      large.runs->for_each_delivery([&](const Event& event) { put_event(delivered, event); })
          .value());
  EXPECT_EQ(delivered, all_);
}

TEST_F(LargePartition, ARewriteBetweenTwoRunsIsNoticed) {
  BoundedPartition large = read(kRunBytes);
  EXPECT_FALSE(large.runs
                   ->for_each_run([&](std::vector<Event>&) {
                     std::vector<Mutation> mutations;
                     PartitionWriter("name", "key", 99, mutations).replace({}, 0, "", Head{});
                     return wait(store_->write(mutations, Durability::buffered));
                   })
                   .value());
}

}  // namespace
}  // namespace hotspring
