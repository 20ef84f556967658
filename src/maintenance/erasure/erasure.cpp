#include "maintenance/erasure/erasure.h"

#include <algorithm>

#include "base/system/test_points.h"
#include "events/first_arrivals.h"
#include "features/hot/hot_tier.h"
#include "features/write/timeline_feed.h"
#include "maintenance/cold_files.h"
#include "maintenance/decisions/erased_decisions.h"
#include "maintenance/erasure/erasure_search.h"
#include "maintenance/repairs/mend.h"
#include "maintenance/repairs/timeline_edits.h"
#include "maintenance/snapshots/erase.h"
#include "maintenance/sweep/purge.h"

namespace hotspring {
namespace {

constexpr int kMostSearches = 5;

bool may_have_untimed(const Plan& plan, const ErasureRecord& erasure) {
  return std::ranges::any_of(erasure.days, [&](const ColdDay& day) {
    const auto source = index_named(plan.declared_sources(), origin_source(day.source));
    return source && !plan.declared_sources()[*source].time;
  });
}

// Takes the events out of the warm tier's timelines, and removes the dead letters.
Result<void> scrub(Tiers& tiers, LetterStore& letters, const Plan& plan, ErasureRecord& erasure) {
  HS_TRY(tiers.versions.finish_erasure(erasure.name, erasure.sequence));
  TimelineEdits edits;
  for (const std::string& name : erasure.own_partitions) {
    edits[name] = {.removed = erasure.events, .takes_all = true};
  }
  for (const auto& [name, oldest] : erasure.other_partitions) {
    edits[name] = {.removed = erasure.events, .oldest = oldest};
  }
  // Without a sequence it came in a backup, and these timelines never had its events.
  if (erasure.sequence != 0) HS_TRY(edit_timelines(tiers, plan, erasure.sequence, edits));
  HS_TRY(letters.remove(erasure.letters));
  HS_TRY(erase_decision_records(tiers, erasure));
  if (may_have_untimed(plan, erasure)) HS_TRY(pin_first_arrivals(tiers.store, erasure.events));
  erasure.scrubbed = true;
  return wait(write_one(tiers.store, save_erasure(erasure), Durability::synced));
}

// Stores what the search has found, and the tombstone that keeps it from coming back.
Result<ErasureRecord> record_erasure(Tiers& tiers, Committer& committer, ErasureSearch& search,
                                     const std::string& entity, const std::string& key,
                                     Time cutoff) {
  HS_TRY(search.search_journal());
  HS_TRY(search.search_records());
  ErasureRecord erasure = search.record();
  HS_TRY(committer.tombstones().add(
      entity, key, {cutoff, search.delivered(), erasure.letters}, tiers.clock,
      std::array{save_erasure(erasure), mark_latest_erasure(erasure)}));
  kill_point();
  tiers.cold.hide(erasure.events);
  HS_TRY(tiers.versions.finish_erasure(erasure.name, erasure.sequence));
  return erasure;
}

Result<void> finish_scrub(Tiers& tiers, Committer& committer, ErasureRecord& erasure) {
  if (erasure.scrubbed) return {};
  tiers.cold.hide(erasure.events);
  const auto reader = committer.reader();
  HS_TRY(scrub(tiers, committer.dead_letters(), reader->plan(), erasure));
  reader->hot().clear();
  return {};
}

// For an erasure that needs no new tombstone.
Result<ErasureRecord> hide_found(Tiers& tiers, ErasureSearch& search) {
  HS_TRY(search.search_whole());
  ErasureRecord erasure = search.record();
  HS_TRY(wait(write_one(tiers.store, save_erasure(erasure), Durability::synced)));
  kill_point();
  tiers.cold.hide(erasure.events);
  HS_TRY(tiers.versions.finish_erasure(erasure.name, erasure.sequence));
  return erasure;
}

// Calls `record` while this process commits nothing. Other replicas do not pause, and may store
// more before they learn of it, so then it goes on until nothing more is found.
Result<ErasureRecord> record_all(Committer& committer,
                                 const std::function<Result<ErasureRecord>()>& record) {
  auto pause = committer.pause();
  HS_LET(ErasureRecord erasure, record());
  pause.unlock();
  for (int round = 0; committer.has_peers() && round < kMostSearches; ++round) {
    const std::size_t found = erasure.events.size();
    HS_LET(erasure, record());
    if (erasure.events.size() == found) break;
  }
  return erasure;
}

Result<void> erase_found(Job& job, Reader& reader, ErasureSearch& search) {
  HS_LET(ErasureRecord erasure,
         record_all(job.committer, [&] { return hide_found(job.tiers, search); }));
  const Result<void> scrubbed =
      scrub(job.tiers, job.committer.dead_letters(), reader.plan(), erasure);
  for (const auto& [other, key] : search.affected()) reader.hot().drop(*other, key);
  return scrubbed;
}

// The events of `file` that would be dropped if they were sent to the timeline now. Sorted.
Result<std::vector<Identity>> under_tombstones(Job& job, const TimelineSpec& spec,
                                               const ColdFile& file) {
  SourceRules rules;
  rules.fields = spec.key_inputs();
  rules.keys.push_back(*KeyBinding::make(spec.entity, spec.key, spec.derived, rules.fields));
  std::vector<Identity> dropped;
  std::string packed;
  const auto judge = [&]() -> Result<void> {
    std::vector<Event> events;
    for_each_event(packed, [&](const Event& event) { events.push_back(event); });
    HS_LET(const Tombstones found, job.committer.tombstones().find(rules, events));
    for (const Event& event : events) {
      if (found.covers(rules, event)) dropped.push_back(event.identity());
    }
    packed.clear();
    return {};
  };
  HS_TRY(job.tiers.cold.read_file(file, {rules.fields}, [&](const Event& event) -> Result<void> {
    put_event(packed, event);
    return packed.size() < kMiB ? Result<void>{} : judge();
  }));
  HS_TRY(judge());
  std::ranges::sort(dropped);
  return dropped;
}

}  // namespace

Result<bool> erase_entity(Tiers& tiers, Committer& committer, const std::string& entity,
                          const std::string& key, Rivals rivals) {
  // The search does not see what an earlier attempt has hidden.
  HS_LET(std::optional<ErasureRecord> latest, load_latest_erasure(tiers.store));
  if (latest) HS_TRY(finish_scrub(tiers, committer, *latest));
  // And it takes the timelines to be as the cold table is.
  HS_TRY(mend_timelines(tiers, committer));
  HS_TRY(committer.tombstones().settle());
  const auto reader = committer.reader();
  HS_LET(const EntityPlan* plan, reader->plan().entity(entity));
  ErasureSearch search(tiers, reader->plan(), entity, key);
  HS_TRY(search.search_cold_tier());
  HS_TRY(search.search_dead_letters(committer.dead_letters()));
  HS_TRY(search.search_journal());
  if (rivals == Rivals::stop) {
    HS_LET(const bool found, search.has_rivals());
    if (found) return false;
  }
  HS_TRY(search.search_records());

  // The long parts are done, so writers wait only for what came meanwhile.
  std::optional<Time> cutoff;
  const auto record = [&] {
    if (!cutoff) cutoff = tiers.clock.now();
    return record_erasure(tiers, committer, search, entity, key, *cutoff);
  };
  HS_LET(ErasureRecord erasure, record_all(committer, record));

  const Result<void> scrubbed = scrub(tiers, committer.dead_letters(), reader->plan(), erasure);
  reader->hot().drop(*plan, key);
  for (const auto& [other, other_key] : search.affected()) reader->hot().drop(*other, other_key);
  // A replica that started meanwhile may have added a timeline, which holds the newest events.
  const bool missed_one =
      committer.reader()->plan().catalog.last_id != reader->plan().catalog.last_id;
  HS_TRY(scrubbed);
  return missed_one ? erase_entity(tiers, committer, entity, key, rivals) : true;
}

Result<void> erase_missed_events(Job& job, const TimelineSpec& spec, const ColdFile& file) {
  HS_LET(const bool none, job.committer.tombstones().empty());
  if (none) return {};
  HS_LET(const std::vector<Identity> missed, under_tombstones(job, spec, file));
  return erase_events_in(job, spec.source, file, missed);
}

Result<void> erase_events_in(Job& job, const std::string& source, const ColdFile& file,
                             std::span<const Identity> events) {
  if (events.empty()) return {};
  const auto reader = job.committer.reader();
  ErasureSearch search(job.tiers, reader->plan());
  HS_TRY(search.search_file(source, file, events));
  return erase_found(job, *reader, search);
}

Result<void> erase_late_records(Job& job) {
  Tiers& tiers = job.tiers;
  HS_LET(const LateErasures listed, load_late_erasures(tiers.store));
  if (listed.empty()) return {};
  const auto reader = job.committer.reader();
  ErasureSearch search(tiers, reader->plan());
  search.note_records(listed);
  HS_TRY(erase_found(job, *reader, search));
  std::vector<Mutation> done;
  for (const auto& [source, records] : listed) {
    for (const std::string& record : records) done.push_back(unlist_late_erasure(source, record));
  }
  return wait(tiers.store.write(done, Durability::synced));
}

Result<void> erase_all_missed(Job& job, const TimelineSpec& spec) {
  const auto manifest = job.tiers.cold.manifest();
  for (const Day day : manifest->days_of(spec.source)) {
    HS_LET(const std::vector<ColdFile> files, manifest->files({spec.source, day}));
    for (const ColdFile& file : files) {
      HS_TRY(erase_missed_events(job, spec, file));
      HS_TRY(job.between_steps());
    }
  }
  return {};
}

Result<void> erase_missed_copies(Job& job, TimelineSpec spec) {
  spec.source = retracted_source(spec.source);
  return erase_all_missed(job, spec);
}

Result<std::vector<ErasureRecord>> resume_erasures(Tiers& tiers, Committer& committer) {
  HS_LET(std::vector<ErasureRecord> erasures, wait(load_erasures(tiers.store)));
  tiers.cold.set_erased(erased_events(erasures));
  for (ErasureRecord& erasure : erasures) HS_TRY(finish_scrub(tiers, committer, erasure));
  return erasures;
}

Result<void> purge_erasures(Job& job, std::span<const ErasureRecord> erasures) {
  // What keeps the next erasure quick.
  HS_TRY(job.committer.tombstones().settle());
  HS_TRY(job.committer.dead_letters().update_terms(job.between_steps));
  if (erasures.empty()) return {};
  Store& store = job.tiers.store;
  std::set<ColdDay> days;
  std::vector<Mutation> finished;
  for (const ErasureRecord& erasure : erasures) {
    days.insert_range(erasure.days);
    finished.push_back(forget_erasure(erasure));
    // A replica may have been writing one of them again.
    HS_TRY(job.committer.dead_letters().remove(erasure.letters));
  }
  HS_TRY(remove_erased_events(job, days));
  HS_TRY(erase_from_snapshots(job, erasures));
  HS_TRY(purge_erased_timelines(job.tiers, erasures));
  std::vector tables{Table::journal, Table::versions, Table::dead_letters};
  if (std::ranges::any_of(erasures, takes_decisions)) {
    tables.insert(tables.end(), {Table::decisions, Table::decision_index});
  }
  for (const Table table : tables) {
    HS_TRY(wait(store.purge(table)));
    kill_point();
  }
  HS_TRY(wait(store.write(finished, Durability::synced)));
  job.report.erasures_finished += erasures.size();
  HS_TRY(resume_erasures(job.tiers, job.committer));
  return {};
}

}  // namespace hotspring
