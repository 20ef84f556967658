#include "maintenance/records/mend_versions.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "features/hot/hot_tier.h"
#include "features/warm/write_buffer.h"
#include "features/write/timeline_feed.h"
#include "maintenance/repairs/timeline_edits.h"
#include "maintenance/sweep/agenda.h"

namespace hotspring {
namespace {

// Their versions are in memory together, and a timeline is rewritten once for them all.
constexpr std::size_t kRecordsRemovedAtOnce = 32'768;

// Calls `add` with each timeline, key and event that the versions come to.
template <class Add>
void for_each_placement(Tiers& tiers, const Plan& plan, const PlacedVersions& placed,
                        const Add& add) {
  split_entry(placed.as_entry(), plan.catalog, *tiers.cold.manifest(),
              [&](const TimelineSpec& spec, const auto& feed) {
                feed([&](std::string_view key, const Event& event) { add(spec, key, event); });
              });
}

void drop_from_hot_tier(Reader& reader, std::uint64_t timeline, std::string_view key) {
  if (const auto served = reader.plan().find_timeline(timeline)) {
    reader.hot().drop(*served->entity, key);
  }
}

Result<void> tell_timelines(Tiers& tiers, Committer& committer, const PlacedVersions& placed) {
  const auto reader = committer.reader();
  WriteBuffer buffer;
  for_each_placement(tiers, reader->plan(), placed,
                     [&](const TimelineSpec& spec, std::string_view key, const Event& event) {
                       buffer.add(spec.id, key, event);
                     });
  std::vector<std::string> partitions;
  buffer.for_each_key([&](std::uint64_t timeline, std::string_view key, auto /*events*/) {
    partitions.push_back(partition_name(timeline, key));
  });
  HS_TRY(note_for_sweep(tiers, partitions));
  const Result<void> told = tiers.warm->amend(buffer);
  buffer.for_each_key([&](std::uint64_t timeline, std::string_view key, auto /*events*/) {
    drop_from_hot_tier(*reader, timeline, key);
  });
  return told;
}

// The sequence up to which the journal has been archived and trimmed.
Result<std::uint64_t> find_archived(WarmTier& warm) {
  HS_LET(std::uint64_t archived, warm.checkpoint());
  const auto note = [&](const JournalEntry& entry) -> Result<void> {
    archived = std::min(archived, entry.sequence - 1);
    return {};
  };
  HS_TRY(warm.read_journal(0, archived, note, 1));
  return archived;
}

class RecordRemover {
 public:
  RecordRemover(Tiers& tiers, Committer& committer, const std::string& source,
                std::uint64_t archived)
      : tiers_(tiers), committer_(committer), source_(source), archived_(archived) {}

  // The table goes after the timelines, since only it says where their events are.
  Result<void> remove(std::span<const std::string> records) {
    HS_LET(const PlacedVersions before, tiers_.versions.place(source_, records));
    if (before.events.empty()) return {};
    HS_LET(const PlacedVersions later, place_unarchived(records));
    HS_TRY(replace(before, later));
    HS_TRY(tiers_.versions.remove(source_, records, archived_));

    // Until then, the writer of a new version may have told the timelines of the old ones again.
    HS_TRY(tiers_.warm->checkpoint());
    HS_LET(const PlacedVersions left, tiers_.versions.place(source_, records));
    if (left.events.empty()) return {};
    const std::vector<std::string> written = records_of(left.fields, left.events);
    const absl::flat_hash_set<std::string_view> is_written(written.begin(), written.end());
    PlacedVersions stale{source_, before.fields};
    const VersionColumns columns(before.fields);
    for_each_event(before.events, [&](const Event& event) {
      if (is_written.contains(columns.read(event).record)) put_event(stale.events, event);
    });
    HS_TRY(replace(stale, left));
    // That may have replaced what a still later writer told them.
    HS_LET(const PlacedVersions latest, tiers_.versions.place(source_, written));
    return tell_timelines(tiers_, committer_, latest);
  }

 private:
  // The records that have had a delivery since the archive, which no read may miss meanwhile.
  Result<PlacedVersions> place_unarchived(std::span<const std::string> records) {
    return tiers_.versions.place(source_, records,
                                 [&](const VersionTable::Record& record, const Event&) {
                                   return record.sequence > archived_;
                                 });
  }

  Result<void> replace(const PlacedVersions& gone, const PlacedVersions& kept) {
    HS_LET(const std::uint64_t sequence, tiers_.warm->checkpoint());
    const auto reader = committer_.reader();
    std::vector<Identity> removed;
    for (const PlacedVersions* some : {&gone, &kept}) {
      for_each_event(some->events, [&](const Event& each) { removed.push_back(each.identity()); });
    }
    std::ranges::sort(removed);
    TimelineEdits edits;
    for (const PlacedVersions* some : {&gone, &kept}) {
      const auto note = [&](const TimelineSpec& spec, std::string_view key, const Event& event) {
        TimelineEdit& edit = edits[partition_name(spec.id, key)];
        edit.key = key;
        edit.removed = removed;
        edit.oldest = std::min(edit.oldest, event.time);
        if (some == &kept) put_event(edit.added, event);
      };
      for_each_placement(tiers_, reader->plan(), *some, note);
    }
    const Result<void> edited = edit_timelines(tiers_, reader->plan(), sequence, edits);
    for (const auto& [name, edit] : edits) {
      drop_from_hot_tier(*reader, timeline_of_partition(name), edit.key);
    }
    return edited;
  }

  Tiers& tiers_;
  Committer& committer_;
  const std::string& source_;
  std::uint64_t archived_;
};

}  // namespace

Result<void> mend_versions(Tiers& tiers, Committer& committer, const std::string& source,
                           std::span<const Field> fields, std::string_view events) {
  if (events.empty()) return {};
  HS_LET(const std::uint64_t applied, tiers.warm->checkpoint());
  const auto tell = [&](const PlacedVersions& placed) {
    return tell_timelines(tiers, committer, placed);
  };
  return tiers.versions.correct(source, fields, events, applied, tell);
}

Result<void> remove_records(Tiers& tiers, Committer& committer, const std::string& source,
                            std::span<const std::string> records) {
  if (records.empty()) return {};
  HS_LET(const std::uint64_t archived, find_archived(*tiers.warm));
  RecordRemover remover(tiers, committer, source, archived);
  for (const auto some : records | std::views::chunk(kRecordsRemovedAtOnce)) {
    HS_TRY(remover.remove(some));
  }
  return {};
}

}  // namespace hotspring
