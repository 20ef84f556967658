#include "features/hot/hot_entity.h"

#include "base/delivery.h"
#include "features/attributes/attributes.h"
#include "features/hot/gather.h"
#include "features/read/samples.h"

namespace hotspring {
namespace {

void add_to_tiles(const TimelinePlan& plan, EventTree& tree,
                  std::span<EventTree::Node* const> nodes, const Event& event) {
  thread_local Samples samples;
  samples.assign(plan, std::span(&event, 1));
  for (EventTree::Node* node : nodes) {
    for (std::size_t aggregation = 0; aggregation < node->tiles.size(); ++aggregation) {
      State* tile = node->tiles[aggregation].get();
      if (tile == nullptr) continue;
      const std::size_t before = tile->bytes();
      tile->add(samples.of(aggregation));
      const std::size_t after = tile->bytes();
      tree.account(before, after);
      if (after <= kWidestTile || node->is_compacted()) continue;
      if (!is_worth_keeping(plan.aggregations[aggregation].aggregation, *node, after)) {
        tree.keep_tile(*node, aggregation, node->tiles.size(), nullptr);
      }
    }
  }
}

void tell_scopes(BusyTimeline& busy, const Event& event, bool was_added) {
  for (MovingScope& scope : busy.scopes) {
    scope.note(event, was_added);
    // Once events have been shed it could not start again; the next shedding takes its notes.
    if (busy.shed_to == 0) scope.give_up_if_neglected();
  }
}

}  // namespace

EventTree::Added HotTimeline::insert(const TimelinePlan& plan, const Event& event) {
  thread_local std::vector<EventTree::Node*> tiled;
  tiled.clear();
  // A value that is loaded again has a later sequence, which only its first delivery may set.
  const bool take_repeats = plan.is_of_attributes() && attribute_of_event(event).direct;
  const EventTree::Added added = recent.add(event, tiled, take_repeats);
  if (!tiled.empty()) add_to_tiles(plan, recent, tiled, event);
  if (busy && added == EventTree::Added::yes) tell_scopes(*busy, event, true);
  return added;
}

void HotTimeline::remove(const Event& event) {
  if (busy) tell_scopes(*busy, event, false);
  recent.remove(event.identity());
}

MovingScope& HotTimeline::add_moving(ScopePlan::Output output) {
  if (!busy) busy = std::make_unique<BusyTimeline>();
  return busy->scopes.emplace_back(output);
}

std::optional<Time> HotTimeline::move_to(const TimelinePlan& plan, Time at, bool must_be_brief) {
  if (summary && summary->versions && at < summary->versions->changed) return std::nullopt;
  if (!versions) return kNever;
  // To move one takes a few microseconds, which is about as long as to load eight.
  constexpr std::size_t kBriefMoves = 128;
  const std::size_t most = must_be_brief ? kBriefMoves : (8 * kBriefMoves) + (recent.size() / 8);
  if (!versions->move_to(plan, *this, at, most)) return std::nullopt;
  return versions->next_change();
}

std::size_t HotTimeline::bytes() const {
  std::size_t total = recent.bytes() + (versions ? versions->bytes() : 0);
  if (!busy) return total;
  for (const MovingScope& scope : busy->scopes) total += scope.bytes();
  return total + sizeof *busy;
}

bool HotEntity::add(const TimelinePlan& plan, std::size_t timeline, const Event& event) {
  HotTimeline& held = timelines[timeline];
  if (held.summary && event.time <= held.summary->newest) return false;
  if (held.versions) {
    if (!held.recent.is_open(event.identity())) return false;
    if (held.versions->may_have_shed(held.recent, event)) return false;
    if (!held.versions->add(plan, held, event)) return true;
    // Taking out what it replaces may have left its place to a compacted leaf.
    if (!held.recent.is_open(event.identity())) return false;
  } else if (const auto added = held.insert(plan, event); added != EventTree::Added::yes) {
    if (added == EventTree::Added::unknown) return false;
    // The tree keeps no arrivals, so this takes the latest that the held one can have had.
    return added == EventTree::Added::repeat ||
           !supersedes(event, {event.time, event.id, held.latest_arrival});
  }
  held.latest_arrival = std::max(held.latest_arrival, event.arrived);
  finalized_until = std::min(finalized_until, event.time);
  resized = true;
  return true;
}

std::optional<Time> HotEntity::move_timeline(const EntityPlan& plan, std::size_t timeline,
                                             Time at) {
  HotTimeline& held = timelines[timeline];
  const std::optional<Time> until = held.move_to(plan.timelines[timeline], at, is_shared);
  if (held.versions) resized = true;
  if (held.versions && !until && is_shared) is_slow = true;
  return until;
}

bool HotEntity::move_to(const EntityPlan& plan, Time at) {
  for (std::size_t i = 0; i < timelines.size(); ++i) {
    if (!move_timeline(plan, i, at)) return false;
  }
  return true;
}

Time HotEntity::newest() const {
  Time newest = kDawn;
  for (const HotTimeline& held : timelines) {
    if (held.summary) newest = std::max(newest, held.summary->newest);
    if (held.recent.root() != nullptr) newest = std::max(newest, held.recent.root()->last.first);
  }
  return newest;
}

std::size_t HotEntity::bytes() const {
  std::size_t total = finalized.capacity() + (copy ? copy->bytes() : 0);
  if (timelines.size() > 2) total += timelines.size() * sizeof(HotTimeline);
  for (const HotTimeline& held : timelines) total += held.bytes();
  return total;
}

}  // namespace hotspring
