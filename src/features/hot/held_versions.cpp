#include "features/hot/held_versions.h"

#include <algorithm>

#include "features/hot/hot_entity.h"

namespace hotspring {
namespace {

template <class Visit>
void for_each_change(const Effect& effect, Identity identity, const Visit& visit) {
  if (effect.is_void()) return;
  if (effect.from != kDawn) visit(std::pair(effect.from, identity));
  if (effect.until != kNever) visit(std::pair(effect.until, identity));
}

// Every delivery of one revision gives the same, unless it makes the version void.
Time start_of(const Event& event) { return std::max(effect_of(event).from, event.time); }

template <class Visit>
void for_each_held(const EventTree::Node* node, const Visit& visit) {
  if (node == nullptr) return;
  for_each_event(node->events(), visit);
  for (const auto& child : node->children) for_each_held(child.get(), visit);
}

}  // namespace

HeldVersions::HeldVersions(std::span<const Event> events, Time at) : at_(at) {
  std::vector<Event> others;
  std::vector<Change> changes;
  for (const Event& event : events) {
    const Effect effect = effect_of(event);
    if (!effect.holds_at(at)) others.push_back(event);
    for_each_change(effect, event.identity(), [&](const Change& each) { changes.push_back(each); });
  }
  others_ = EventTree(others);
  std::ranges::sort(changes);
  changes_.insert(changes.begin(), changes.end());
}

void HeldVersions::put(const TimelinePlan& plan, HotTimeline& held, const Event& event,
                       const Effect& effect) {
  if (effect.holds_at(at_)) {
    held.insert(plan, event);
    return;
  }
  std::vector<EventTree::Node*> no_tiles;
  others_.add(event, no_tiles);
}

bool HeldVersions::add(const TimelinePlan& plan, HotTimeline& held, const Event& event) {
  const Identity identity = event.identity();
  for (EventTree* tree : {&held.recent, &others_}) {
    const std::optional<Event> known = tree->find(identity);
    if (!known) continue;
    if (!updates_effect(event, *known)) return false;
    for_each_change(effect_of(*known), identity, [&](const Change& each) { changes_.erase(each); });
    tree == &others_ ? others_.remove(identity) : held.remove(*known);
    break;
  }
  const Effect effect = effect_of(event);
  for_each_change(effect, identity, [&](const Change& each) { changes_.insert(each); });
  put(plan, held, event, effect);
  return true;
}

bool HeldVersions::move_to(const TimelinePlan& plan, HotTimeline& held, Time at, std::size_t most) {
  if (at < from_ || (at >= until_ && until_ != kNever)) return false;
  const auto first = changes_.upper_bound(Change{std::min(at, at_), kLastIdentity});
  auto end = first;
  for (std::size_t moves = 0; end != changes_.end() && end->first <= std::max(at, at_); ++end) {
    if (++moves > most || !held.recent.is_open(end->second)) return false;
  }
  at_ = at;
  std::string row;
  // They enter first: a leaf that loses its last event gives that place to a compacted neighbour.
  for (const bool was_seen : {false, true}) {
    for (auto change = first; change != end; ++change) {
      std::optional<Event> event = (was_seen ? held.recent : others_).find(change->second);
      if (!event) continue;
      const Effect effect = effect_of(*event);
      if (effect.holds_at(at) == was_seen) continue;
      event->row = row.assign(event->row);
      was_seen ? held.remove(*event) : others_.remove(change->second);
      put(plan, held, *event, effect);
    }
  }
  return true;
}

template <class Keeps>
void HeldVersions::drop_unless(const Keeps& keeps) {
  absl::erase_if(changes_,
                 [&](const Change& each) { return each.first <= from_ || each.first >= until_; });
  std::vector<Event> kept;
  for_each_held(others_.root(), [&](const Event& event) {
    if (keeps(event)) kept.push_back(event);
  });
  others_ = EventTree(kept);
}

void HeldVersions::shed(const EventTree& recent, std::size_t most_bytes) {
  const auto stop_at = [this](Time change) {
    if (change <= at_) from_ = std::max(from_, change);
    if (change > at_) until_ = std::min(until_, change);
  };
  for (const auto& [time, identity] : changes_) {
    if (!recent.is_open(identity)) stop_at(time);
  }
  drop_unless([&](const Event& event) { return recent.is_open(event.identity()); });
  if (bytes() <= most_bytes) return;

  const std::size_t margin = most_bytes / 4 / (1 + (bytes() / (1 + others_.size())));
  const auto next = changes_.upper_bound(Change{at_, kLastIdentity});
  if (std::cmp_greater(std::distance(changes_.begin(), next), margin)) {
    stop_at(std::prev(next, static_cast<std::ptrdiff_t>(margin) + 1)->first);
  }
  if (std::cmp_greater(std::distance(next, changes_.end()), margin)) {
    stop_at(std::next(next, static_cast<std::ptrdiff_t>(margin))->first);
  }
  drop_unless([&](const Event& event) {
    const Effect effect = effect_of(event);
    // An outdated delivery of these could have any start, and so pass for a new version.
    if (effect.is_void() || effect.revision != 0) return true;
    if (effect.until > from_ && effect.from < until_) return true;
    last_shed_ = std::max(last_shed_, event.identity());
    latest_shed_start_ = std::max(latest_shed_start_, start_of(event));
    return false;
  });
}

bool HeldVersions::may_have_shed(const EventTree& recent, const Event& event) const {
  const Identity identity = event.identity();
  return identity <= last_shed_ && start_of(event) <= latest_shed_start_ &&
         !recent.find(identity) && !others_.find(identity);
}

Time HeldVersions::next_change() const {
  const auto next = changes_.upper_bound(Change{at_, kLastIdentity});
  return next == changes_.end() ? until_ : std::min(next->first, until_);
}

std::size_t HeldVersions::bytes() const {
  return sizeof *this + others_.bytes() + (changes_.size() * (sizeof(Change) + 8));
}

}  // namespace hotspring
