#include "features/replica/compaction.h"

#include <cmath>

#include "base/hash.h"
#include "features/replica/tiles.h"
#include "features/replica/version_segments.h"

namespace hotspring {
namespace {

// Every read takes the loose events, and a segment at each edge of a window.
constexpr std::size_t kMostLooseEvents = 512;
constexpr std::size_t kMostLooseBytes = 32 * kKiB;
constexpr std::size_t kLeastSegmentEvents = 1'024;
constexpr std::size_t kMostMerges = 8;

bool can_stay_loose(std::span<const Event> events) {
  std::size_t bytes = 0;
  for (const Event& event : events) bytes += event.row.size();
  return events.size() <= kMostLooseEvents && bytes <= kMostLooseBytes;
}

// A read takes the whole list of segments too, so both grow with the root of the events.
std::size_t segment_size(std::span<const Segment> closed, std::size_t events) {
  for (const Segment& segment : closed) events += segment.events;
  return std::max(kLeastSegmentEvents, static_cast<std::size_t>(4 * std::sqrt(events)));
}

std::vector<CompactionOptions::Merge> merges_after(const Rewrite& rewrite, std::uint64_t archived) {
  std::vector<CompactionOptions::Merge> merges = rewrite.partition.options.merges;
  CompactionOptions::Merge latest{0, kNever};
  for (const Block& block : rewrite.partition.blocks) {
    if (block.sequence() <= archived || block.sequence() > rewrite.through) continue;
    latest.sequence = std::max(latest.sequence, block.sequence());
    for_each_event(block.events,
                   [&](const Event& each) { latest.oldest = std::min(latest.oldest, each.time); });
  }
  if (merges.size() >= kMostMerges) {
    latest = {std::max(latest.sequence, merges.back().sequence),
              std::min(latest.oldest, merges.back().oldest)};
    merges.pop_back();
  }
  merges.push_back(latest);
  std::erase_if(merges,
                [&](const CompactionOptions::Merge& each) { return each.sequence <= archived; });
  return merges;
}

class Compaction {
 public:
  Compaction(SegmentStore& segments, SegmentNotes& notes, const Rewrite& rewrite)
      : segments_(segments), notes_(notes), rewrite_(rewrite), read_(rewrite.partition) {}

  Compacted made;

  Result<bool> run() {
    std::vector<Event> events;
    for_each_event(rewrite_.events, [&](const Event& event) { events.push_back(event); });
    const std::vector<Segment>& closed = read_.options.closed;
    size_ = segment_size(closed, events.size());
    std::span<const Event> rest = events;
    // A segment takes the events between it and the one before, so none is left in a gap.
    for (const Segment& segment : closed) {
      auto end = std::ranges::upper_bound(rest, segment.last, {}, &Event::identity);
      const bool has_room = &segment == &closed.back() && segment.events < size_ / 2;
      if (has_room && !can_stay_loose({end, rest.end()})) end = rest.end();
      HS_LET(const bool found, extend(segment, {rest.begin(), end}));
      if (!found) return false;
      rest = {end, rest.end()};
    }
    if (!can_stay_loose(rest)) {
      HS_TRY(compact(rest));
    } else if (!rest.empty()) {
      made.next.blocks.push_back({"", pack_events(rest)});
    }
    return true;
  }

 private:
  Result<bool> extend(Segment segment, std::span<const Event> added) {
    const TimelinePlan* plan = rewrite_.plan;
    if (!added.empty() || (plan != nullptr && lacks_tiles(segment, *plan))) {
      HS_LET(const auto stored, segments_.read(read_, segment));
      if (!stored) return false;
      std::vector<Event> events;
      if (!for_each_event(*stored, [&](const Event& event) { events.push_back(event); })) {
        return damaged(Table::segments);
      }
      if (!added.empty()) {
        events.append_range(added);
        keep_earliest(events);
        made.replaced.push_back(segment.id);
        HS_TRY(compact(events));
        return true;
      }
      tile(segment, events);
    }
    made.next.options.closed.push_back(std::move(segment));
    return true;
  }

  void tile(Segment& segment, std::span<const Event> events) const {
    if (!segment.lasting) return add_tiles(segment, *rewrite_.plan, events);
    add_tiles(segment, *rewrite_.plan, lasting_events(events));
  }

  Result<void> compact(std::span<const Event> events) {
    const std::size_t pieces = (events.size() + size_ - 1) / size_;
    const std::size_t most = (events.size() + pieces - 1) / pieces;
    while (!events.empty()) {
      Segment segment{.first = events.front().identity(), .last = events.front().identity()};
      std::string bytes;
      for (const Event& event : events.first(std::min(most, events.size()))) {
        if (bytes.size() >= kMiB) break;
        put_event(bytes, event);
        segment.widest_gap = std::max(segment.widest_gap, event.time - segment.last.first);
        segment.last = event.identity();
        ++segment.events;
      }
      segment.lasting = describe_lasting(events.first(segment.events));
      if (rewrite_.plan != nullptr) tile(segment, events.first(segment.events));
      HS_LET(segment.id, segments_.write(read_, std::move(bytes), notes_));
      made.written.push_back(segment.id);
      events = events.subspan(segment.events);
      made.next.options.closed.push_back(std::move(segment));
    }
    return {};
  }

  SegmentStore& segments_;
  SegmentNotes& notes_;
  const Rewrite& rewrite_;
  const Partition& read_;
  std::size_t size_ = 0;
};

}  // namespace

Result<std::optional<Compacted>> compact(SegmentStore& segments, SegmentNotes& notes,
                                         const Rewrite& rewrite, std::uint64_t archived) {
  const Partition& read = rewrite.partition;
  Compaction run(segments, notes, rewrite);
  Compacted& made = run.made;
  HS_LET(const bool whole, run.run());
  if (!whole) {
    HS_TRY(segments.remove(read, made.written));
    return std::nullopt;
  }
  made.replaced.append_range(read.options.opened);
  made.next.key = read.key;
  made.next.head = rewrite.head;
  CompactionOptions& options = made.next.options;
  fit_tiles(options.closed);
  options.version = random_id() | 1;
  options.floor = std::max(read.options.floor, rewrite.through);
  options.merges = merges_after(rewrite, archived);
  return std::move(made);
}

}  // namespace hotspring
