#include "maintenance/snapshots/erase.h"

#include <absl/container/flat_hash_set.h>

#include "base/hash.h"
#include "base/render.h"
#include "base/system/test_points.h"
#include "cold/hive/layout.h"
#include "cold/hive/value_file.h"
#include "maintenance/snapshots/daily.h"
#include "maintenance/snapshots/fresh_lookups.h"
#include "maintenance/snapshots/records.h"
#include "offline/values/entity_values.h"

namespace hotspring {
namespace {

using Digests = absl::flat_hash_set<std::string>;

// What the erasures change in one day.
struct DayRevision {
  Time at;
  std::map<std::size_t, Digests> marked;  // by bucket
  LinkedFeatures linked;
};

// Copies one file's rows, with new values for the marked entities and for all lookups. It gives
// them no row that they did not have, so features that were defined later stay out of the day.
class FileRevision {
 public:
  FileRevision(Reader& reader, const DayRevision& day, const Digests& marked,
               FreshLookups::Values lookups, const Statistics& before, ValueFile file)
      : reader_(reader),
        day_(day),
        marked_(marked),
        lookups_(std::move(lookups)),
        before_(before),
        file_(std::move(file)) {}

  Result<void> add(ValueRow row) {
    if (row.entity_id != key_ || row.entity_type != entity_) HS_TRY(begin_entity(row));
    if (is_marked_ || is_linked(row.feature_name)) {
      const auto found = fresh_.find(row.feature_name);
      changed_ = changed_ || found == fresh_.end() || found->second != row.feature_value;
      if (found == fresh_.end()) return {};
      row.feature_value = found->second;
    }
    if (!std::exchange(counted_, true)) statistics_.add_entity(entity_);
    statistics_.add_row(row, before_.value_of(row));
    return file_.add(row);
  }

  bool changed() const { return changed_; }
  Result<std::string> finish() { return file_.finish(); }
  const Statistics& statistics() const { return statistics_; }

 private:
  bool is_linked(std::string_view feature) const {
    const auto of_type = day_.linked.find(entity_);
    return of_type != day_.linked.end() && of_type->second.contains(feature);
  }

  Result<void> begin_entity(const ValueRow& row) {
    entity_ = row.entity_type;
    key_ = row.entity_id;
    counted_ = false;
    auto looked_up = lookups_.extract(std::pair(entity_, key_));
    fresh_ = looked_up ? std::move(looked_up.mapped()) : ValueTexts{};
    is_marked_ = marked_.contains(entity_digest(entity_, key_));
    if (!is_marked_) return {};
    const auto plan = reader_.plan().entity(entity_);
    if (!plan) return {};
    Reading reading;
    HS_TRY(wait(reader_.read(**plan, key_, day_.at, reading)));
    if (!has_values(reading)) {
      fresh_.clear();
      return {};
    }
    // Past limits.distinct the entity loses its remaining rows, rather than hold up the erasure.
    std::ignore = for_each_value(reading, key_, [&](std::string_view name, Datum value) {
      const auto feature = index_named((*plan)->features, name);
      if (feature && (*plan)->features[*feature].linked) return;
      fresh_.emplace(name, value.is_null() ? ValueText{} : to_text(value));
    });
    return {};
  }

  Reader& reader_;
  const DayRevision& day_;
  const Digests& marked_;
  FreshLookups::Values lookups_;
  const Statistics& before_;
  ValueFile file_;
  Statistics statistics_;
  bool changed_ = false;
  // Of the entity at hand.
  std::string entity_;
  std::string key_;
  bool is_marked_ = false;
  bool counted_ = false;
  ValueTexts fresh_;
};

// The statistics are made anew even if no row changes: the process may have been killed after
// it replaced the file.
Result<void> revise_file(Job& job, const DayRevision& day, const std::string& name,
                         const Digests& marked, FreshLookups& lookups, Statistics& statistics) {
  const DayPartition partition = snapshot_partition(job.tiers, day_of(day.at));
  const auto reader = job.committer.reader();
  HS_LET(ValueFile file, ValueFile::create(format_of_file(name), day.at));
  HS_LET(FreshLookups::Values fresh, lookups.take(partition.uri_of(name)));
  FileRevision revision(*reader, day, marked, std::move(fresh), statistics, std::move(file));
  const Result<void> read =
      read_value_file(partition.uri_of(name), std::bind_front(&FileRevision::add, &revision));
  // A file that someone has deleted holds nothing to erase.
  if (!read) return read.error().code == Code::not_found ? Result<void>{} : read;
  if (revision.changed()) {
    HS_LET(const std::string bytes, revision.finish());
    HS_TRY(job.lease.confirm());
    HS_TRY(partition.replace_file(name, bytes));
    kill_point();
  }
  statistics = revision.statistics();
  statistics.end_file();
  return {};
}

Result<void> revise_day(Job& job, DayRevision& revision, FreshLookups& lookups) {
  const Day day = day_of(revision.at);
  HS_LET(auto files, wait(load_file_statistics(job.statistics(), day)));
  HS_LET(FileVersions versions, wait(load_file_versions(job.statistics(), day)));
  std::vector<Mutation> rows;
  for (auto& [name, statistics] : files) {
    const Digests& marked = revision.marked[bucket_of_file(name).value_or(kBuckets)];
    if (marked.empty() && revision.linked.empty()) continue;
    HS_TRY(revise_file(job, revision, name, marked, lookups, statistics));
    rows.push_back(save_file_statistics(day, name, statistics));
    versions[name] = {random_id(), statistics.values()};
    HS_TRY(job.between_steps());
  }
  rows.push_back(save_day_statistics(day, merged(files)));
  rows.push_back(save_file_versions(day, versions));
  return wait(write_snapshot_rows(job.statistics(), rows, Durability::buffered));
}

// Oldest first, so that one fill of an entity serves all its days.
Result<std::vector<DayRevision>> days_to_revise(Job& job, std::span<const ErasureRecord> erasures) {
  HS_LET(const auto states, wait(load_snapshot_states(job.statistics())));
  HS_LET(const ExportTimes exports, wait(load_export_times(job.statistics())));
  std::vector<DayRevision> days;
  for (const auto& [day, state] : states) {
    if (state != SnapshotState::kept) continue;
    DayRevision revision{snapshot_time(day, exports)};
    for (const ErasureRecord& erasure : erasures) {
      for (const EntityMark& mark : erasure.marks) {
        if (mark.since <= revision.at) revision.marked[mark.bucket].insert(mark.digest);
      }
    }
    if (revision.marked.empty()) continue;
    HS_LET(revision.linked, wait(load_linked_features(job.statistics(), day)));
    days.push_back(std::move(revision));
  }
  return days;
}

}  // namespace

EntityMark mark_entity(std::string_view entity, std::string_view key, Time since) {
  return {entity_digest(entity, key), hive_bucket(key), since};
}

Result<void> erase_from_snapshots(Job& job, std::span<const ErasureRecord> erasures) {
  if (erasures.empty()) return {};
  HS_LET(std::vector<DayRevision> days, days_to_revise(job, erasures));
  if (days.empty()) return {};
  LinkedFeatures linked;
  for (const DayRevision& day : days) {
    for (const auto& [entity, features] : day.linked) linked[entity].insert_range(features);
  }
  const auto reader = job.committer.reader();
  FreshLookups lookups(job, reader->plan(), linked);
  for (const DayRevision& day : days) {
    if (day.linked.empty()) continue;
    const DayPartition partition = snapshot_partition(job.tiers, day_of(day.at));
    HS_LET(const auto files, wait(load_file_statistics(job.statistics(), day_of(day.at))));
    for (const auto& [name, statistics] : files) {
      HS_TRY(lookups.add_file(partition.uri_of(name), day.at, day.linked));
      HS_TRY(job.between_steps());
    }
  }
  HS_TRY(lookups.compute());
  for (DayRevision& day : days) HS_TRY(revise_day(job, day, lookups));
  return {};
}

}  // namespace hotspring
