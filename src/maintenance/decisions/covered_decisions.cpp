#include "maintenance/decisions/covered_decisions.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "events/decisions/decision_table.h"
#include "events/repairs/comparison.h"
#include "features/attributes/attributes.h"
#include "maintenance/decisions/decision_sources.h"
#include "maintenance/erasure/erasure.h"

namespace hotspring {
namespace {

// The fields of the source's outcomes, and each way in which they may name an entity. For a
// decision that is no longer defined, those are guesses.
Result<SourceRules> possible_subjects(Store& store, const Plan& plan,
                                      const DecisionSource& source) {
  SourceRules rules;
  if (const auto defined = index_named(plan.sources, source.name)) {
    rules.fields = plan.sources[*defined].fields;
    rules.keys = plan.sources[*defined].keys;
  } else {
    HS_LET(rules.fields, load_stored_fields(store, source.name));
  }
  const auto add = [&](std::optional<KeyBinding> binding) {
    if (binding && !std::ranges::contains(rules.keys, *binding)) rules.keys.push_back(*binding);
  };
  for (const TimelineSpec& spec : plan.catalog.timelines) {
    if (is_attribute_source(spec.source)) continue;
    if (spec.source != source.name && !source.may_decide(spec.source)) continue;
    // An outcome stores a join under the join's own name.
    add(KeyBinding::make(spec.entity, spec.key, {}, rules.fields));
    add(KeyBinding::make(spec.entity, spec.key, spec.derived, rules.fields));
    if (const auto entity = plan.entity(spec.entity)) {
      add(KeyBinding::make(spec.entity, (*entity)->keys, {}, rules.fields));
    }
  }
  return rules;
}

// Adds the outcomes whose records confirm that they are about an erased entity.
Result<void> add_covered(Job& job, const std::string& source, const SourceRules& rules,
                         std::string_view packed, std::vector<Identity>& covered) {
  std::vector<Event> outcomes;
  for_each_event(packed, [&](const Event& outcome) { outcomes.push_back(outcome); });
  HS_LET(const Tombstones found, job.committer.tombstones().find(rules, outcomes));
  if (found.entities.empty()) return {};
  std::map<Identity, std::vector<std::string>> subjects;
  std::vector<Datum> values;
  std::string key;
  SourceRules one = rules;
  for (const KeyBinding& binding : rules.keys) {
    one.keys = {binding};
    for (const Event& outcome : outcomes) {
      if (!found.covers(one, outcome)) continue;
      read_row(outcome.row, values);
      binding.find(values, key);
      subjects[outcome.identity()].push_back(subject_digest(source, binding.entity, key));
    }
  }
  const std::vector<Identity> suspects(std::from_range, subjects | std::views::keys);
  const DecisionTable table(job.tiers.backend, job.tiers.clock);
  HS_LET(const std::vector<DecisionRecord> records, table.find_records(suspects));
  for (const DecisionRecord& record : records) {
    const Identity outcome = record.event().identity();
    if (std::ranges::find_first_of(record.subjects, subjects[outcome]) != record.subjects.end()) {
      covered.push_back(outcome);
    }
  }
  return {};
}

Result<void> erase_covered_in(Job& job, const std::string& source, const SourceRules& rules,
                              const ColdFile& file) {
  std::vector<Identity> covered;
  std::string packed;
  HS_TRY(job.tiers.cold.read_file(file, {rules.fields}, [&](const Event& event) -> Result<void> {
    put_event(packed, event);
    if (packed.size() < kMiB) return {};
    return add_covered(job, source, rules, std::exchange(packed, {}), covered);
  }));
  HS_TRY(add_covered(job, source, rules, packed, covered));
  std::ranges::sort(covered);
  return erase_events_in(job, source, file, covered);
}

}  // namespace

Result<void> erase_covered_decisions(Job& job) {
  const auto reader = job.committer.reader();
  const auto manifest = job.tiers.cold.manifest();
  HS_LET(const auto sources, find_decision_sources(job.tiers.store, reader->plan()));
  for (const DecisionSource& source : sources) {
    HS_LET(const SourceRules rules, possible_subjects(job.tiers.store, reader->plan(), source));
    for (const Day day : manifest->days_of(source.name)) {
      HS_LET(const std::vector<ColdFile> files, manifest->files({source.name, day}));
      for (const ColdFile& file : files) HS_TRY(erase_covered_in(job, source.name, rules, file));
    }
  }
  return {};
}

}  // namespace hotspring
