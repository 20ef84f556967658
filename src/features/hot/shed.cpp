#include "features/hot/shed.h"

#include <numeric>
#include <ranges>

#include "features/hot/finalize.h"
#include "features/hot/gather.h"
#include "features/hot/tree_search.h"

namespace hotspring {
namespace {

// What one timeline may take. Only the past needs an attribute's earlier writes, so they get
// little.
std::size_t share_of(const EntityPlan& plan, const HotEntity& entity, std::size_t timeline,
                     std::size_t budget) {
  if (plan.timelines[timeline].is_of_attributes()) return std::max(budget / 32, 64 * kKiB);
  const std::size_t for_entity = budget / 8 * 3;
  const std::size_t others = entity.bytes() - entity.timelines[timeline].bytes();
  return std::max(for_entity - std::min(others, for_entity), for_entity / plan.timelines.size());
}

bool has_branches(const EventTree& tree) {
  return tree.root() != nullptr && !tree.root()->is_leaf();
}

bool is_over(const HotTimeline& held, std::size_t share) {
  if (!has_branches(held.recent) && !held.versions) return false;
  // What cannot be shed is not tried again until it has grown.
  const std::size_t left = held.busy ? held.busy->shed_to : 0;
  return held.bytes() > std::max(share, left + (std::max(share, left) / 4));
}

// Makes the tiles of a compacted leaf, decoding each event once.
class TileFolder {
 public:
  explicit TileFolder(const TimelinePlan& plan) : plan_(plan) {}

  std::vector<std::unique_ptr<State>> fold(
      std::span<const std::unique_ptr<EventTree::Node>> nodes) {
    std::vector<std::size_t> all(plan_.aggregations.size());
    std::ranges::iota(all, 0UZ);
    for (const std::size_t aggregation : all) tiles_.push_back(plan_.make_state(aggregation));
    for (const auto& node : nodes | std::views::reverse) add(*node, all);
    return std::exchange(tiles_, {});
  }

 private:
  // Newest first, so that `rows` soon have enough.
  void add(const EventTree::Node& node, std::vector<std::size_t> lacking) {
    std::erase_if(lacking, [&](std::size_t aggregation) {
      std::unique_ptr<State>& tile = tiles_[aggregation];
      if (!tile || tile->ignores_older()) return true;
      if (const State* below = node.tile(aggregation)) {
        tile->merge(*below);
        drop_if_wide(aggregation);
        return true;
      }
      if (node.is_compacted()) tile.reset();
      return !tile;
    });
    if (lacking.empty()) return;
    for (const auto& child : node.children | std::views::reverse) add(*child, lacking);
    if (!node.is_leaf()) return;
    samples_.assign(plan_, node.events());
    for (const std::size_t aggregation : lacking) {
      tiles_[aggregation]->add(samples_.of(aggregation));
      drop_if_wide(aggregation);
    }
  }

  // A scope that holds so many values has a moving scope, which has counted them.
  void drop_if_wide(std::size_t aggregation) {
    if (can_be_wide(plan_.aggregations[aggregation].aggregation) &&
        tiles_[aggregation]->bytes() > 4 * kWidestTile) {
      tiles_[aggregation].reset();
    }
  }

  const TimelinePlan& plan_;
  std::vector<std::unique_ptr<State>> tiles_;
  Samples samples_;
};

class Shedder {
 public:
  Shedder(const TimelinePlan& plan, HotTimeline& held)
      : plan_(plan), held_(held), tree_(held.recent), folder_(plan) {}

  void shed(std::size_t share, const Focus& focus, const EntityVisit::Listing* listing) {
    std::vector<std::size_t> edges{tree_.size()};
    for (const ScopePlan& scope : plan_.scopes) {
      place_moving_scopes(plan_, held_, scope, span_at(scope, focus.at), focus.at);
      for (const Time at : {focus.at, focus.now}) {
        const TimeSpan span = span_at(scope, at);
        for (const Time edge : {span.after, span.through, at}) {
          if (edge != kDawn) edges.push_back(tree_.count_through(edge));
        }
      }
    }
    if (listing != nullptr) edges.push_back(tree_.count_through(listing->before));
    std::ranges::sort(edges);
    edges.erase(std::ranges::unique(edges).begin(), edges.end());

    // Edges move on with the clock, and late events fall behind the newest.
    const std::size_t margin = 1 + (share / 4 / bytes_of_event() / edges.size());
    for (const std::size_t edge : edges) keep(edge, margin, margin);
    if (listing != nullptr) {
      const std::size_t end = tree_.count_through(listing->before);
      const std::size_t older = std::min(end, tree_.count_through(listing->from - Duration{1}));
      keep(end, std::min(listing->count, end - older) + margin, 1);
    }
    compact_below(*tree_.root(), 0);
    for (MovingScope& scope : held_.busy->scopes) scope.seal(plan_, tree_);
  }

 private:
  using Node = EventTree::Node;

  // While a timeline is being loaded, the session that reaches its newest event may yet reach `at`.
  TimeSpan span_at(const ScopePlan& scope, Time at) const {
    return span_of(scope.scope, at, [&](Session session) {
      return session_start(tree_.root(), std::min(at, tree_.root()->last.first), session)
          .value_or(at);
    });
  }

  std::size_t bytes_of_event() const {
    std::size_t bytes = 0;
    std::size_t events = 1;
    const auto count = [&](this const auto& self, const Node& node) -> void {
      bytes += node.packed.size();
      events += node.packed.empty() ? 0 : node.size;
      for (const auto& child : node.children) self(*child);
    };
    count(*tree_.root());
    return 1 + (bytes / events);
  }

  void keep(std::size_t edge, std::size_t before, std::size_t after) {
    kept_.emplace_back(edge - std::min(edge, before), edge + after);
  }

  // `position` is the number of events before the node.
  bool has_kept(const Node& node, std::size_t position) const {
    return std::ranges::any_of(kept_, [&](const auto& range) {
      return range.first < position + node.size && position < range.second;
    });
  }

  void compact_below(Node& parent, std::size_t position) {
    auto& children = parent.children;
    for (std::size_t first = 0; first < children.size(); position += children[first++]->size) {
      std::size_t end = first;
      for (std::size_t next = position; end < children.size(); next += children[end++]->size) {
        if (!children[end]->is_compacted() && has_kept(*children[end], next)) break;
      }
      if (end == first) {
        compact_below(*children[first], position);
      } else if (end > first + 1 || !children[first]->is_compacted()) {
        compact(parent, first, end);
      }
    }
  }

  void compact(Node& parent, std::size_t first, std::size_t end) {
    const auto nodes = std::span(parent.children).subspan(first, end - first);
    tree_.compact(parent, first, end, widest_gap(nodes), folder_.fold(nodes));
  }

  const TimelinePlan& plan_;
  HotTimeline& held_;
  EventTree& tree_;
  TileFolder folder_;
  std::vector<std::pair<std::size_t, std::size_t>> kept_;  // positions, without the second
};

}  // namespace

bool must_shed(const EntityPlan& plan, const HotEntity& entity, std::size_t budget) {
  return std::ranges::any_of(std::views::iota(0UZ, entity.timelines.size()), [&](std::size_t i) {
    return is_over(entity.timelines[i], share_of(plan, entity, i, budget));
  });
}

void shed(const EntityPlan& plan, HotEntity& entity, std::size_t budget, const Focus& focus) {
  for (std::size_t i = 0; i < entity.timelines.size(); ++i) {
    const std::size_t share = share_of(plan, entity, i, budget);
    HotTimeline& held = entity.timelines[i];
    if (!is_over(held, share)) continue;
    if (!held.busy) held.busy = std::make_unique<BusyTimeline>();
    const bool is_listed = focus.listing && focus.listing->timeline == i;
    if (has_branches(held.recent)) {
      Shedder(plan.timelines[i], held).shed(share, focus, is_listed ? &*focus.listing : nullptr);
    }
    if (held.versions) held.versions->shed(held.recent, share / 2);
    held.busy->shed_to = held.bytes();
    entity.resized = true;
  }
}

}  // namespace hotspring
