#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <mutex>

#include "features/counters.h"
#include "features/warm/partition.h"

namespace hotspring {

class SegmentNotes;

// The events of segments, each in a partition of its own. A segment never changes, so those that
// reads used last are kept in memory. Safe to call from many threads; every call blocks.
class SegmentStore {
 public:
  // `store` is the real one, never the metadata log.
  SegmentStore(Store& store, std::size_t cache_bytes, Counters& counters)
      : store_(store), cache_bytes_(cache_bytes), counters_(counters) {}

  // Gives the id of a new segment, for a rewrite of `owner`.
  Result<std::string> write(const Partition& owner, std::string events, SegmentNotes& notes);
  // Nothing if it has been deleted.
  Result<std::optional<std::string>> read(const Partition& owner, const Segment& segment);
  Result<void> remove(const Partition& owner, std::span<const std::string> ids);

  enum class Opened : std::uint8_t { from_memory, from_store, gone };
  // Turns the chosen segments into blocks.
  Result<Opened> open(Partition& partition, const std::function<bool(const Segment&)>& chosen);

  // Deletes the segments that their owners do not list, and never will: those that are noted, and
  // once a week by the clock `wall`, any.
  using ReadOwner = std::function<Result<Partition>(std::string)>;
  Result<void> remove_orphans(const ReadOwner& read_owner, Time wall);

 private:
  using Bytes = std::shared_ptr<const std::string>;

  Result<void> remove_noted_orphans(const ReadOwner& read_owner);
  Result<void> remove_any_orphans(const ReadOwner& read_owner);
  Bytes recall(const std::string& id);
  void remember(const std::string& id, Bytes events);

  Store& store_;
  std::size_t cache_bytes_;
  Counters& counters_;
  std::mutex mutex_;
  // When `young_` has half the bytes it replaces `old_`, so what goes has not been used since.
  absl::flat_hash_map<std::string, Bytes> young_;
  absl::flat_hash_map<std::string, Bytes> old_;
  std::size_t young_bytes_ = 0;
};

}  // namespace hotspring
