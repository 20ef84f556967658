#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/event.h"
#include "features/warm/head.h"
#include "store/store.h"

// One entity's timeline in the warm store: blocks of events, and perhaps a head that stands for
// those that only the cold tier has. Blocks may overlap and repeat each other.
namespace hotspring {

// It holds a digest of the key, because a store's own indexes keep keys long after their rows.
std::string partition_name(std::uint64_t timeline, std::string_view key);
std::uint64_t timeline_of_partition(std::string_view name);

struct Block {
  std::string clustering;
  std::string events;         // by put_event
  bool in_first_row = false;  // it has no row of its own

  // The last journal entry that it may hold events of; 0 if they came from the cold tier, or
  // have been compacted.
  std::uint64_t sequence() const;
};

// A stretch of a busy timeline in a shared store, whose events are kept apart. None overlaps
// another.
struct Segment {
  std::string id;
  Identity first;
  Identity last;
  std::size_t events = 0;
  Duration widest_gap{};
  std::string tiles;

  // Of a segment of versions: those that stay in effect, which are the ones in its tiles.
  struct Lasting {
    Time changed = kDawn;  // a read before this may see other ones
    Identity first;
    Identity last;
    std::size_t events = 0;
    Duration widest_gap{};
  };
  std::optional<Lasting> lasting;
};

// What only a partition of a shared store has.
struct CompactionOptions {
  // Blocks that were merged before they were archived.
  struct Merge {
    std::uint64_t sequence;  // the last of theirs
    Time oldest;
  };

  std::uint64_t version = 0;  // 0 until its first rewrite
  std::uint64_t floor = 0;    // the blocks up to this sequence have been merged
  bool has_stale_rows = false;
  std::vector<Merge> merges;
  std::vector<Segment> closed;      // in order
  std::vector<std::string> opened;  // ids of those that this copy has as blocks, or has dropped
};

struct Partition {
  std::string name;
  std::string key;  // empty if there are no rows
  std::optional<Head> head;
  std::vector<Block> blocks;  // in order of delivery
  CompactionOptions options;

  bool has_events() const { return !blocks.empty() || !options.closed.empty(); }
  bool is_empty() const { return !has_events() && !head; }
  // Leaves their events out of a rewrite.
  void drop_segments() {
    for (const Segment& each : std::exchange(options.closed, {})) options.opened.push_back(each.id);
  }

  // The events of the blocks up to `sequence`, with their repeats, pointing into the blocks.
  Result<std::vector<Event>> events(std::uint64_t sequence = UINT64_MAX) const;
};

std::string pack_events(std::span<const Event> events);

// Takes the next stored row in.
Result<void> add_row(Partition& partition, Row& row);

// Reads it as it was at one moment, provided that whoever removes blocks also writes the head.
Task<Result<Partition>> read_partition(Store& store, std::string name);

// Appends to a write.
class PartitionWriter {
 public:
  // `stamp` is a random number that this partition has not been written with. Random bytes do not
  // compress, so the partitions of one write should share it.
  PartitionWriter(std::string name, std::string_view key, std::uint64_t stamp,
                  std::vector<Mutation>& mutations)
      : name_(std::move(name)), key_(key), stamp_(stamp), mutations_(mutations) {}

  void add_blocks(std::uint64_t sequence, std::span<const Event> events);
  // Puts `events`, by put_event, and `head` in the place of the partition's head and of its blocks
  // up to that sequence. No other call of this may have followed its read.
  void replace(const Partition& partition, std::uint64_t through, std::string_view events,
               const std::optional<Head>& head);

 private:
  void add_packed(std::uint64_t sequence, std::string_view events);

  std::string name_;
  std::string_view key_;
  std::uint64_t stamp_;
  std::vector<Mutation>& mutations_;
};

}  // namespace hotspring
