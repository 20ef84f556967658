#include "features/hot/gather.h"

#include <deque>
#include <ranges>

namespace hotspring {
namespace {

// As Effort counts.
constexpr std::size_t kDecodedEventCost = 40;
constexpr std::size_t kAddedSampleCost = 5;
constexpr std::size_t kMergeCost = 30;

constexpr TimeSpan kAllEvents{kDawn, kNever};

}  // namespace

// Memory that a thread reuses from read to read.
struct Gatherer::Workspace {
  std::deque<Samples> edges;      // decoded leaves that scopes cut through
  std::vector<const Node*> read;  // which leaf each of those holds
  Samples for_tile;
  std::vector<Node*> whole;  // the nodes that lie within the current scope
  std::vector<Samples*> cut;
  std::vector<std::unique_ptr<State>> states;

  static Workspace& of_thread() {
    thread_local Workspace space;
    return space;
  }
};

Gatherer::Gatherer(const TimelinePlan& plan, EventTree& tree, Effort& effort)
    : plan_(plan), tree_(tree), effort_(effort), space_(Workspace::of_thread()) {
  space_.read.clear();
  space_.states.resize(plan.aggregations.size());
}

Gatherer::~Gatherer() { space_.states.clear(); }

bool Gatherer::cover(TimeSpan span, const Summary* summary) {
  span_ = span;
  summary_ = summary;
  space_.whole.clear();
  space_.cut.clear();
  return tree_.root() == nullptr || cover_below(*tree_.root());
}

bool Gatherer::cover_below(Node& node) {
  if (!span_.touches(node.first, node.last.first)) return true;
  const bool within = span_.holds(node.first, node.last.first);
  // A tree of one leaf is quick to read whole, and tiles would double its memory.
  if (within && (!tree_.root()->is_leaf() || node.is_compacted())) {
    space_.whole.push_back(&node);
    return true;
  }
  if (node.is_compacted()) return false;
  if (node.is_leaf()) space_.cut.push_back(&decoded(node));
  return std::ranges::all_of(node.children, [&](const auto& child) { return cover_below(*child); });
}

Samples& Gatherer::decoded(const Node& leaf) {
  const std::size_t index = std::ranges::find(space_.read, &leaf) - space_.read.begin();
  if (index < space_.read.size()) return space_.edges[index];
  space_.read.push_back(&leaf);
  if (index == space_.edges.size()) space_.edges.emplace_back();
  space_.edges[index].assign(plan_, leaf.events());
  effort_.note(leaf.size * kDecodedEventCost);
  return space_.edges[index];
}

const State* Gatherer::gather(std::size_t aggregation, std::size_t widest) {
  aggregation_ = aggregation;
  widest_ = widest;
  was_too_wide_ = false;
  if (space_.whole.size() == 1 && space_.cut.empty() && summary_ == nullptr) {
    const State* const tile = space_.whole.front()->tile(aggregation);
    if (tile != nullptr) return can_take(*tile) ? tile : nullptr;
  }
  std::unique_ptr<State>& state = space_.states[aggregation];
  // One that is cleared keeps its memory, and so would pass for wide.
  if (state && widest == SIZE_MAX) {
    state->clear();
  } else {
    state = plan_.make_state(aggregation);
  }
  if (rule().rows != 0) {
    if (tree_.root() != nullptr && !add_newest(*state, *tree_.root(), span_)) return nullptr;
  } else {
    for (Node* node : space_.whole) {
      if (!add_tile(*state, *node)) return nullptr;
    }
    for (Samples* leaf : space_.cut) {
      const std::span<const Sample> samples = leaf->of(aggregation, span_.after, span_.through);
      state->add(samples);
      effort_.note(kMergeCost + (samples.size() * kAddedSampleCost));
    }
  }
  if (summary_ != nullptr && !merge(*state, *summary_->states[aggregation])) return nullptr;
  return state.get();
}

bool Gatherer::gather_parts(std::size_t aggregation, std::vector<const State*>& parts) {
  aggregation_ = aggregation;
  widest_ = SIZE_MAX;
  for (Node* node : space_.whole) {
    if (node->tile(aggregation) == nullptr) {
      std::unique_ptr<State> made = plan_.make_state(aggregation);
      if (node->is_compacted() || !add_below(*made, *node)) return false;
      tree_.keep_tile(*node, aggregation, plan_.aggregations.size(), std::move(made));
    }
    parts.push_back(node->tile(aggregation));
  }
  State& edges = *(space_.states[aggregation] = plan_.make_state(aggregation));
  for (Samples* leaf : space_.cut) edges.add(leaf->of(aggregation, span_.after, span_.through));
  parts.push_back(&edges);
  if (summary_ != nullptr) parts.push_back(summary_->states[aggregation].get());
  return true;
}

// Where most writes are to different attributes, each level's tiles would be one more copy of them
// all, so only those that a read uses itself are kept.
bool Gatherer::keeps_tile(const Node& node, std::size_t bytes) const {
  if (!plan_.is_of_attributes()) return is_worth_keeping(rule(), node, bytes);
  return bytes <= kWidestTile + (std::size_t{100} * node.size) ||
         std::ranges::contains(space_.whole, &node);
}

// Goes back only until the state has its rows. A leaf's tile would be a copy of the leaf, so only
// those above are made; they spare a rare `where` the search.
bool Gatherer::add_newest(State& state, Node& node, TimeSpan span) {
  if (state.ignores_older() || !span.touches(node.first, node.last.first)) return true;
  if (node.is_leaf() && !node.is_compacted()) return add_leaf(state, node, span);
  if (span.holds(node.first, node.last.first)) return add_tile(state, node);
  return std::ranges::all_of(node.children | std::views::reverse,
                             [&](const auto& child) { return add_newest(state, *child, span); });
}

bool Gatherer::add_tile(State& state, Node& node) {
  if (const State* tile = node.tile(aggregation_)) return merge(state, *tile);
  if (node.is_compacted()) return false;
  std::unique_ptr<State> made = plan_.make_state(aggregation_);
  if (!add_below(*made, node)) return false;
  const State& tile = *made;
  if (keeps_tile(node, tile.bytes())) {
    tree_.keep_tile(node, aggregation_, plan_.aggregations.size(), std::move(made));
  }
  return merge(state, tile);
}

bool Gatherer::add_below(State& state, Node& node) {
  if (node.is_leaf()) return add_leaf(state, node, kAllEvents);
  if (rule().rows != 0) {
    return std::ranges::all_of(node.children | std::views::reverse, [&](const auto& child) {
      return add_newest(state, *child, kAllEvents);
    });
  }
  return std::ranges::all_of(node.children,
                             [&](const auto& child) { return add_tile(state, *child); });
}

bool Gatherer::add_leaf(State& state, const Node& leaf, TimeSpan span) {
  const bool is_edge = std::ranges::contains(space_.read, &leaf);
  if (!is_edge) {
    if (!effort_.spend(leaf.size * (kDecodedEventCost + kAddedSampleCost))) return false;
    space_.for_tile.assign(plan_, leaf.events());
  }
  Samples& samples = is_edge ? decoded(leaf) : space_.for_tile;
  state.add(samples.of(aggregation_, span.after, span.through));
  return true;
}

bool Gatherer::merge(State& state, const State& other) {
  if (!can_take(other)) return false;
  state.merge(other);
  was_too_wide_ = widest_ != SIZE_MAX && state.bytes() > widest_;
  return !was_too_wide_;
}

// To merge it or to finalize it. States that look each value up take longer for their size.
bool Gatherer::can_take(const State& state) {
  const std::size_t bytes = state.bytes();
  const bool is_keyed = rule().op == nullptr || keeps_distinct_values(rule());
  was_too_wide_ = bytes > widest_;
  return !was_too_wide_ && effort_.spend(kMergeCost + (bytes / (is_keyed ? 2 : 8)));
}

}  // namespace hotspring
