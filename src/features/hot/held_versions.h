#pragma once

#include <absl/container/btree_set.h>

#include <span>
#include <utility>
#include <vector>

#include "base/effect.h"
#include "features/hot/event_tree.h"

namespace hotspring {

struct HotTimeline;
struct TimelinePlan;

// A hot timeline of versions has in its tree those that are in effect at one time, so that reads
// work as for any events. This has the others, and moves versions between the two as that time
// changes.
class HeldVersions {
 public:
  // `events` are all of them, in order and without repeats.
  HeldVersions(std::span<const Event> events, Time at);

  // `held` is the timeline that this belongs to. The event's place there must be open. Returns
  // false if the event is no news.
  bool add(const TimelinePlan& plan, HotTimeline& held, const Event& event);
  // Returns false, and does nothing, if more than `most` versions change on the way, or one that
  // lies in a compacted leaf or has been shed.
  bool move_to(const TimelinePlan& plan, HotTimeline& held, Time at, std::size_t most);

  // Drops the versions whose places in `recent` are compacted. If the rest take over `most_bytes`,
  // it also drops those that are in effect only far from the held time.
  void shed(const EventTree& recent, std::size_t most_bytes);
  // Whether the event may be of a version that it has dropped, although its place is open. Only the
  // stores can then tell what it changes.
  bool may_have_shed(const EventTree& recent, const Event& event) const;

  // When the next version takes effect or ends, or kNever.
  Time next_change() const;
  std::size_t bytes() const;

 private:
  using Change = std::pair<Time, Identity>;

  static constexpr Identity kLastIdentity{kNever, UINT64_MAX};

  void put(const TimelinePlan& plan, HotTimeline& held, const Event& event, const Effect& effect);
  // Drops the changes outside its range, and the other versions that `keeps` refuses.
  template <class Keeps>
  void drop_unless(const Keeps& keeps);

  Time at_;
  // It can move to the times with from_ <= time < until_.
  Time from_ = kDawn;
  Time until_ = kNever;
  // Of the versions that it has dropped from open places, the greatest identity and start.
  Identity last_shed_{kDawn, 0};
  Time latest_shed_start_ = kDawn;
  EventTree others_;
  absl::btree_set<Change> changes_;
};

}  // namespace hotspring
