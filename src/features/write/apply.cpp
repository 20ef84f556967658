#include "features/write/apply.h"

#include <deque>

#include "features/hot/hot_tier.h"
#include "features/write/timeline_feed.h"

namespace hotspring {
namespace {

// A few events of one timeline, which wait for memory together instead of one after another.
class EventRun {
 public:
  // A key's neighbouring events stay in one run, so that a transaction is never seen in part.
  bool ends_before(std::string_view key) const {
    return size_ >= kLength && key != keys_[size_ - 1];
  }
  void clear() { size_ = 0; }

  void push(std::string_view key, const Event& event) {
    if (size_ == bytes_.size()) {
      bytes_.emplace_back();
      keys_.emplace_back();
      events_.emplace_back();
    }
    const std::string_view bytes = bytes_[size_].assign(key).append(event.row);
    keys_[size_] = bytes.substr(0, key.size());
    events_[size_++] = {event.time, event.id, event.arrived, bytes.substr(key.size())};
  }

  std::span<const std::string_view> keys() const { return std::span(keys_).first(size_); }

  template <class Visit>
  void for_each_key(const Visit& visit) const {
    for (std::size_t start = 0, end = 0; start < size_; start = end) {
      while (end < size_ && keys_[end] == keys_[start]) ++end;
      visit(keys_[start], std::span(events_).subspan(start, end - start));
    }
  }

 private:
  static constexpr std::size_t kLength = 32;

  std::deque<std::string> bytes_;
  std::vector<std::string_view> keys_;
  std::vector<Event> events_;
  std::size_t size_ = 0;
};

void apply_events(Tiers& tiers, LocalTier& warm, Reader& reader, const JournalEntry& entry) {
  const Plan& plan = reader.plan();
  const Time now = tiers.clock.now();
  const auto manifest = tiers.cold.manifest();
  thread_local EventRun run;
  // A fill reads the buffer under this same lock, so it sees an event there or is handed it.
  warm.append(entry.sequence, [&](WriteBuffer& buffer) {
    split_entry(entry, plan.catalog, *manifest, [&](const TimelineSpec& spec, const auto& feed) {
      const std::optional<ServedTimeline> served = plan.find_timeline(spec.id);
      const auto add_run = [&] {
        // With no lock taken between them, these adds overlap their waits.
        run.for_each_key([&](std::string_view key, std::span<const Event> events) {
          for (const Event& event : events) buffer.add(spec.id, key, event);
        });
        if (served) {
          reader.hot().prefetch(*served->entity, run.keys(), served->index);
          run.for_each_key([&](std::string_view key, std::span<const Event> events) {
            reader.hot().add(*served->entity, key, served->index, events, now);
          });
        }
        run.clear();
      };
      feed([&](std::string_view key, const Event& event) {
        if (run.ends_before(key)) add_run();
        buffer.prefetch(spec.id, key);
        run.push(key, event);
      });
      add_run();
    });
  });
}

}  // namespace

Result<void> apply_entry(Tiers& tiers, LocalTier& warm, Reader& reader, const JournalEntry& entry) {
  if (!are_versions(entry.fields)) {
    apply_events(tiers, warm, reader, entry);
    return {};
  }
  HS_LET(const PlacedVersions placed, tiers.versions.add(entry));
  apply_events(tiers, warm, reader, placed.as_entry(entry.sequence));
  return {};
}

}  // namespace hotspring
