#pragma once

#include <span>
#include <string>
#include <vector>

#include "features/warm/partition.h"
#include "store/store.h"

namespace hotspring {

// The segments that some rewrites may leave behind if they are interrupted: those that they write,
// and those that they replace. So a sweep need not list all segments. For one thread; calls block.
class SegmentNotes {
 public:
  explicit SegmentNotes(Store& store);

  // They must be saved before those segments are written or replaced.
  void add(const Partition& owner, std::span<const std::string> ids);
  Result<void> save();
  // Once nothing is left behind. It is the last call.
  Result<void> clear();

  struct Note {
    std::string segment;        // its partition
    std::uint64_t version = 0;  // of its owner, when the rewrite read that
    Mutation removal;
  };
  // Those of all replicas, whose rewrites may still be under way.
  static Result<std::vector<Note>> load(Store& store);

 private:
  Store& store_;
  std::uint64_t slot_;
  std::vector<Mutation> unsaved_;
  bool has_rows_ = false;
};

}  // namespace hotspring
