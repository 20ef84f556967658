#include "offline/as_of/scopes.h"

#include <algorithm>
#include <optional>

namespace hotspring {
namespace {

// The sessions of some events, as those enter and leave in any order.
class SessionRuns {
 public:
  SessionRuns(Session session, std::span<const Event> events, const Presence& presence)
      : session_(session),
        events_(events),
        replay_(presence),
        present_(presence.at_first()),
        starts_(events.size()) {
    present_.for_each(0, events.size(), [this](std::size_t event) { mark(event); });
  }

  // The start of the session of the events up to `through` that is open at `at`; `at` if none is.
  // Neither moves back.
  Time start_at(Time at, Time through) {
    for (const Presence::Change& change : replay_.advance(at)) {
      present_.set(change.position, change.enters);
      mark(change.position);
      const std::size_t next = present_.first_from(change.position + 1);
      if (next != Positions::kNone) mark(next);
    }
    while (happened_ < events_.size() && events_[happened_].time <= through) ++happened_;
    if (!is_continued(present_.last_before(happened_), at)) return at;
    return events_[starts_.last_before(happened_)].time;
  }

 private:
  bool is_continued(std::size_t event, Time later) const {
    return event != Positions::kNone && session_.continues(events_[event].time, later);
  }

  void mark(std::size_t event) {
    starts_.set(event, present_.has(event) &&
                           !is_continued(present_.last_before(event), events_[event].time));
  }

  Session session_;
  std::span<const Event> events_;
  Presence::Replay replay_;
  Positions present_;
  Positions starts_;  // the first event of each run
  std::size_t happened_ = 0;
};

// From `position` on. A window's start passes an unforeseeable few samples at a time, so they are
// counted without a branch for each.
std::size_t first_after(std::span<const Sample> samples, std::size_t position, Time time) {
  const auto passed = [&](std::size_t i) -> std::size_t { return samples[i].time <= time ? 1 : 0; };
  while (position + 4 <= samples.size()) {
    const std::size_t count =
        passed(position) + passed(position + 1) + passed(position + 2) + passed(position + 3);
    position += count;
    if (count < 4) return position;
  }
  while (position < samples.size() && passed(position) == 1) ++position;
  return position;
}

}  // namespace

void locate_scope(const Scope& scope, std::span<const Event> events, const Presence& presence,
                  std::span<const Question> questions, Visibility visibility,
                  std::vector<TimeSpan>& spans) {
  spans.resize(questions.size());
  if (std::holds_alternative<Window>(scope)) {
    const TimeSpan at_epoch = span_of(scope, Time{}, [](Session /*none*/) { return Time{}; });
    for (std::size_t i = 0; i < questions.size(); ++i) {
      const Duration shift = questions[i].at - Time{};
      spans[i] = {at_epoch.after + shift,
                  std::min(at_epoch.through + shift, visibility.through(questions[i].at))};
    }
    return;
  }
  std::optional<SessionRuns> runs;
  const auto* const calendar = std::get_if<Calendar>(&scope);
  Time period_end = kDawn;  // looking up a zone for every question would take most of the time
  TimeSpan span{};
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const Time at = questions[i].at;
    if (calendar == nullptr || at >= period_end) {
      span = span_of(scope, at, [&](Session session) {
        if (!runs) runs.emplace(session, events, presence);
        return runs->start_at(at, visibility.through(at));
      });
      if (calendar != nullptr) period_end = calendar->periods.end(at);
    } else if (calendar->previous == 0) {
      span.through = at;
    }
    spans[i] = {span.after, std::min(span.through, visibility.through(at))};
  }
}

void find_ranges(std::span<const Sample> samples, std::span<const TimeSpan> spans,
                 std::vector<SampleRange>& ranges) {
  ranges.resize(spans.size());
  SampleRange range;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const auto [after, through] = spans[i];
    if (range.from > 0 && samples[range.from - 1].time > after) {
      range.from = std::ranges::upper_bound(samples, after, {}, &Sample::time) - samples.begin();
    }
    range.from = first_after(samples, range.from, after);
    while (range.to < samples.size() && samples[range.to].time <= through) ++range.to;
    ranges[i] = range;
  }
}

void keep_newest(std::size_t rows, const Presence& presence, std::span<const Question> questions,
                 std::span<SampleRange> ranges) {
  Positions present = presence.at_first();
  Presence::Replay replay(presence);
  // The newest up to the range's end, whatever its start, so that each change moves it by one.
  SampleRange newest;
  std::size_t count = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    for (const Presence::Change& change : replay.advance(questions[i].at)) {
      present.set(change.position, change.enters);
      if (newest.holds(change.position)) count = change.enters ? count + 1 : count - 1;
    }
    present.for_each(newest.to, ranges[i].to, [&](std::size_t /*sample*/) { ++count; });
    newest.to = ranges[i].to;
    for (; count > rows; --count) newest.from = present.first_from(newest.from) + 1;
    for (; count < rows && present.last_before(newest.from) != Positions::kNone; ++count) {
      newest.from = present.last_before(newest.from);
    }
    ranges[i].from = std::max(ranges[i].from, newest.from);
  }
}

}  // namespace hotspring
