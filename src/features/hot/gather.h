#pragma once

#include "features/hot/effort.h"
#include "features/hot/hot_entity.h"
#include "features/read/samples.h"

namespace hotspring {

// A state of distinct values that takes more than this is wide: it has over about 64 of them.
inline constexpr std::size_t kWidestTile = 4 * kKiB;

// Whether its states grow with their samples' distinct values, so that a MovingScope can serve it.
inline bool can_be_wide(const Aggregation& aggregation) {
  return aggregation.rows == 0 && keeps_distinct_values(aggregation);
}

// A wide tile that is nearly a copy of its events saves no time, and every level would have one.
inline bool is_worth_keeping(const Aggregation& aggregation, const EventTree::Node& node,
                             std::size_t bytes) {
  return !can_be_wide(aggregation) || bytes <= kWidestTile + (std::size_t{4} * node.size);
}

// Finds aggregations' states over scopes of one timeline: from the tiles of the nodes within, which
// it builds as it needs them, and the events at the edges. A thread has one at a time.
class Gatherer {
 public:
  Gatherer(const TimelinePlan& plan, EventTree& tree, Effort& effort);
  Gatherer(const Gatherer&) = delete;
  ~Gatherer();

  // Sets the scope. Returns false if an edge lies in a compacted leaf.
  bool cover(TimeSpan span, const Summary* summary);

  // Valid until the next call. Null if the effort is refused, a compacted leaf lacks its tile, or a
  // state takes more than `widest`.
  const State* gather(std::size_t aggregation, std::size_t widest = SIZE_MAX);
  // Appends the states that `gather` would merge, which are valid as long as its result. Not for
  // `rows`.
  bool gather_parts(std::size_t aggregation, std::vector<const State*>& parts);
  bool was_too_wide() const { return was_too_wide_; }

 private:
  using Node = EventTree::Node;
  struct Workspace;

  bool cover_below(Node& node);
  Samples& decoded(const Node& leaf);
  const Aggregation& rule() const { return plan_.aggregations[aggregation_].aggregation; }

  // These add to `state`, and fail as `gather` does.
  bool add_newest(State& state, Node& node, TimeSpan span);
  bool add_tile(State& state, Node& node);
  bool add_below(State& state, Node& node);
  bool add_leaf(State& state, const Node& leaf, TimeSpan span);
  bool merge(State& state, const State& other);
  bool can_take(const State& state);
  bool keeps_tile(const Node& node, std::size_t bytes) const;

  const TimelinePlan& plan_;
  EventTree& tree_;
  Effort& effort_;
  Workspace& space_;

  TimeSpan span_{};
  const Summary* summary_ = nullptr;
  std::size_t aggregation_ = 0;
  std::size_t widest_ = SIZE_MAX;
  bool was_too_wide_ = false;
};

}  // namespace hotspring
