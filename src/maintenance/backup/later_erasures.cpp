#include "maintenance/backup/later_erasures.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "cold/hive/value_file.h"
#include "events/repairs/conflict_letters.h"
#include "features/write/letter_keys.h"
#include "maintenance/decisions/covered_decisions.h"
#include "maintenance/erasure/erasure.h"
#include "maintenance/snapshots/daily.h"
#include "maintenance/snapshots/erase.h"

namespace hotspring {
namespace {

// A conflict's letter is made by the archive, which may have run long after the delivery.
bool came_before(const DeadLetter& letter, const Tombstone& stone) {
  if (letter.deliveries.back().time < stone.cutoff) return true;
  if (!is_conflict(letter)) return false;
  const Identity event = conflict_identity(letter);
  return event.first < stone.cutoff || std::ranges::binary_search(stone.later, event);
}

// A tombstone lists only the letters that its own store still had.
Result<bool> is_erased_letter(TombstoneStore& tombstones, const Plan& plan,
                              const DeadLetter& letter) {
  HS_LET(const Tombstones by_id, tombstones.find({&letter, 1}));
  if (by_id.covers(letter)) return true;
  HS_LET(const Tombstones named, tombstones.find_entities(digests_in(plan, letter)));
  return std::ranges::any_of(named.entities,
                             [&](const auto& each) { return came_before(letter, each.second); });
}

Result<void> erase_covered_letters(Job& job, const Plan& plan) {
  LetterStore& letters = job.committer.dead_letters();
  HS_TRY(letters.for_each_page({}, [&](std::span<DeadLetter> page) -> Result<void> {
    std::vector<std::uint64_t> ids;
    for (const DeadLetter& letter : page) {
      HS_LET(const bool erased, is_erased_letter(job.committer.tombstones(), plan, letter));
      if (erased) ids.push_back(letter.id());
    }
    HS_TRY(letters.remove(ids));
    return job.between_steps();
  }));
  return wait(job.tiers.store.purge(Table::dead_letters));
}

using MarksByDigest = std::map<std::string, EntityMark>;

// Adds the entities of a snapshot's file that were erased after its time, `at`.
Result<void> mark_erased_rows(Job& job, const std::string& uri, Time at, MarksByDigest& erased) {
  MarksByDigest marks;
  const Result<void> read = read_value_file(uri, [&](const ValueRow& row) -> Result<void> {
    const EntityMark mark = mark_entity(row.entity_type, row.entity_id, kDawn);
    marks.try_emplace(mark.digest, mark);
    return {};
  });
  if (!read) return read.error().code == Code::not_found ? Result<void>{} : read;
  const std::vector<std::string> digests(std::from_range, marks | std::views::keys);
  HS_LET(const Tombstones found, job.committer.tombstones().find_entities(digests));
  for (const auto& [digest, stone] : found.entities) {
    if (stone.cutoff > at) erased.insert(marks.extract(digest));
  }
  return {};
}

// A snapshot may outlive the events by which the others are found.
Result<void> erase_covered_rows(Job& job) {
  HS_LET(const auto states, wait(load_snapshot_states(job.statistics())));
  HS_LET(const ExportTimes exports, wait(load_export_times(job.statistics())));
  MarksByDigest erased;
  for (const auto& [day, state] : states) {
    if (state != SnapshotState::kept) continue;
    const DayPartition partition = snapshot_partition(job.tiers, day);
    HS_LET(const auto files, wait(load_file_statistics(job.statistics(), day)));
    for (const std::string& name : files | std::views::keys) {
      HS_TRY(mark_erased_rows(job, partition.uri_of(name), snapshot_time(day, exports), erased));
    }
  }
  ErasureRecord record;
  record.marks.assign_range(erased | std::views::values);
  return erase_from_snapshots(job, {&record, 1});
}

}  // namespace

Result<void> apply_tombstones(Job& job) {
  const auto reader = job.committer.reader();
  for (const TimelineSpec& spec : reader->plan().catalog.timelines) {
    HS_TRY(erase_missed_copies(job, spec));
    HS_TRY(erase_all_missed(job, spec));
  }
  HS_TRY(erase_covered_decisions(job));
  HS_TRY(erase_covered_rows(job));
  return erase_covered_letters(job, reader->plan());
}

}  // namespace hotspring
