#include "maintenance/records/erased_marks.h"

#include "events/erasure_record.h"
#include "events/repairs/comparison.h"
#include "events/versions/grouping.h"
#include "events/versions/late_erasures.h"

namespace hotspring {
namespace {

std::vector<Version> as_versions(std::span<const Field> fields, std::span<const Event> events) {
  const VersionColumns columns(fields);
  std::vector<Version> versions;
  versions.reserve(events.size());
  for (const Event& event : events) versions.push_back(columns.read(event));
  return versions;
}

// As in an erasure, those that name the entity are left to its tombstone.
Result<void> mark_erased_copies(Job& job, const std::string& source, std::span<const Field> fields,
                                std::span<const Event> copies) {
  SourceRules rules;
  rules.fields.assign_range(fields);
  const auto reader = job.committer.reader();
  for (const TimelineSpec& spec : reader->plan().catalog.timelines) {
    if (spec.source != source) continue;
    auto binding = KeyBinding::make(spec.entity, spec.key, spec.derived, fields);
    if (binding) rules.keys.push_back(*std::move(binding));
  }
  HS_LET(const Tombstones found, job.committer.tombstones().find(rules, copies));
  std::vector<Version> others = as_versions(fields, copies);
  std::erase_if(
      others, [&](const Version& each) { return each.deleted || found.covers(rules, each.event); });
  return keep_out_retracted(job.tiers.store, source, others);
}

// `showing` hides no event.
Result<void> mark_erased_day(Job& job, const Manifest& showing, const ColdDay& day,
                             std::span<const Identity> erased) {
  HS_LET(const std::vector<Field> fields, load_stored_fields(job.tiers.store, day.source));
  if (!are_versions(fields)) return {};
  const std::string source(origin_source(day.source));
  HS_LET(const std::vector<ColdFile> files, showing.files(day));
  for (const ColdFile& file : files) {
    std::string packed;
    HS_TRY(job.tiers.cold.read_file(showing, file, ColdQuery::of(fields, erased),
                                    [&](const Event& event) -> Result<void> {
                                      put_event(packed, event);
                                      return {};
                                    }));
    std::vector<Event> events;
    for_each_event(packed, [&](const Event& event) { events.push_back(event); });
    HS_TRY(source == day.source ? mark_erased_versions(job.tiers.store, source, fields, events)
                                : mark_erased_copies(job, source, fields, events));
  }
  return {};
}

}  // namespace

Result<void> mark_erased_versions(Store& store, std::string_view source,
                                  std::span<const Field> fields, std::span<const Event> events) {
  if (events.empty() || !are_versions(fields)) return {};
  RowSchemas schemas(store);
  RecordRows rows(store, schemas, nullptr, {fields.begin(), fields.end()});
  std::vector<StoredRecord> records = group_by_record(source, as_versions(fields, events));
  HS_TRY(rows.read_first(records, 2));  // its marks
  std::vector<Mutation> marks;
  for (StoredRecord& record : records) {
    for (const DeliveryRow& row : record.rows) {
      if (row.is_own) ErasedVersions::widen(record.erased, row.version);
    }
    marks.push_back(record.save_erased());
  }
  return wait(store.write(marks, Durability::buffered));
}

Result<void> mark_erased_archives(Job& job) {
  HS_LET(const std::vector<ErasureRecord> erasures, wait(load_erasures(job.tiers.store)));
  const ErasedEvents::Shared erased = erased_events(erasures);
  if (!erased) return {};
  std::set<ColdDay> days;
  for (const ErasureRecord& erasure : erasures) days.insert_range(erasure.days);
  Manifest showing = *job.tiers.cold.manifest();
  showing.erased.reset();
  const std::vector<Identity> events = erased->all();
  for (const ColdDay& day : days) HS_TRY(mark_erased_day(job, showing, day, events));
  return {};
}

}  // namespace hotspring
