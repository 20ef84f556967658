#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/warm/partition.h"

namespace hotspring {

// Reads a partition that is too large for memory, a few blocks at a time. Its calls block, and give
// false if the partition has been rewritten since its head was read: what they gave is then void.
class PartitionRuns {
 public:
  // `head_row` is the first row as it was stored, and `first` the block in it. `waiting` are events
  // that follow the blocks, by put_event.
  PartitionRuns(Store& store, std::string name, std::optional<std::string> head_row,
                std::optional<Block> first, std::string waiting, std::size_t run_bytes);

  // Every delivery, in the order in which they were stored.
  Result<bool> for_each_delivery(const std::function<void(const Event&)>& visit);

  // The same in runs of about `run_bytes`. A run has all the deliveries of its events, and those
  // all precede the next run's. Blocks whose events came in order are read twice in all, and others
  // once more for each run that they reach.
  using TakeRun = std::function<Result<void>(std::vector<Event>& run)>;
  Result<bool> for_each_run(const TakeRun& take);

 private:
  struct Extent {
    std::string clustering;
    Identity first{kNever, 0};
    Identity last{kDawn, 0};
  };

  Result<void> for_each_block(const std::function<bool(const Block&)>& visit);
  // Appends the events with from <= identity < to.
  Result<bool> read_run(std::span<const Extent> blocks, Identity from, Identity to,
                        std::string& out);
  Result<bool> is_unchanged();

  Store& store_;
  std::string name_;
  std::optional<std::string> head_row_;
  std::optional<Block> first_;
  Block waiting_;
  std::size_t run_bytes_;
};

struct BoundedPartition {
  Partition partition;
  std::optional<PartitionRuns> runs;  // in place of its blocks, if they are too many
};

// As read_partition, with `waiting` as one more block.
Result<BoundedPartition> read_partition_within(Store& store, std::string name, std::string waiting,
                                               std::size_t most_bytes);

}  // namespace hotspring
