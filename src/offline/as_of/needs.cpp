#include "offline/as_of/needs.h"

#include <algorithm>
#include <ranges>

#include "features/write/timeline_feed.h"

namespace hotspring {
namespace {

using Input = std::variant<std::size_t, std::string>;

void add_fields_read(const TimelinePlan& plan, const Aggregation& aggregation,
                     std::vector<Field>& fields) {
  for (const auto& expression : aggregation.expressions()) {
    if (!expression) continue;
    for (const std::string& name : expression->inputs()) {
      if (index_named(fields, name)) continue;
      fields.push_back(plan.spec.fields[*index_named(plan.spec.fields, name)]);
    }
  }
}

// Nothing if none of the timeline's features is wanted.
std::optional<TimelineNeed> need_of(const EntityPlan& entity, std::size_t index,
                                    const std::vector<bool>& wanted) {
  const TimelinePlan& plan = entity.timelines[index];
  std::optional<TimelineNeed> need;
  for (const auto& [scope, outputs] : plan.scopes) {
    for (const auto& [aggregation, feature] : outputs) {
      if (!wanted[feature]) continue;
      if (!need) need = {index, plan.spec.key, Duration{}};
      add_fields_read(plan, plan.aggregations[aggregation].aggregation, need->fields);
      const auto reach = std::holds_alternative<Session>(scope) ? std::nullopt : lookback_of(scope);
      if (reach && need->lookback) {
        need->lookback = std::max(*need->lookback, *reach);
      } else {
        need->lookback.reset();
      }
    }
  }
  if (need) need->fields = stored_behind(plan.spec.derived, need->fields);
  return need;
}

bool may_pass_distinct(const EntityPlan& entity, const std::vector<bool>& wanted) {
  for (const TimelinePlan& plan : std::span(entity.timelines).first(entity.timelines.size() - 1)) {
    for (const auto& [scope, outputs] : plan.scopes) {
      for (const auto& [aggregation, feature] : outputs) {
        if (wanted[feature] && keeps_distinct_values(plan.aggregations[aggregation].aggregation)) {
          return true;
        }
      }
    }
  }
  return false;
}

}  // namespace

EntityNeeds::EntityNeeds(const Plan& whole, const ReadPlan& reads, const ReadPlan::Visit& visit,
                         bool marks_limit)
    : plan(whole.entities[visit.entity]), features(plan.features.size()) {
  const auto want = [this](const Input& input) {
    if (const auto* feature = std::get_if<std::size_t>(&input)) {
      features[*feature] = true;
    } else if (!std::ranges::contains(attributes, std::get<std::string>(input))) {
      attributes.push_back(std::get<std::string>(input));
    }
  };
  for (const std::size_t step : visit.stored) {
    const Input& name = std::get<ReadPlan::Stored>(reads.steps[step].rule).name;
    want(name);
    outputs.push_back(slot_of(name));
  }
  for (const DerivedPlan& derived : plan.derived | std::views::reverse) {
    if (features[derived.feature]) std::ranges::for_each(derived.inputs, want);
  }

  const std::size_t last = plan.timelines.size() - 1;
  for (std::size_t i = 0; i < last; ++i) {
    if (auto need = need_of(plan, i, features)) timelines.push_back(*std::move(need));
  }
  if (!attributes.empty()) timelines.push_back({last, fields_fed(plan.timelines[last].spec)});
  if (marks_limit && may_pass_distinct(plan, features)) past_limit = outputs.emplace_back(slots());
}

std::size_t EntityNeeds::slot_of(const Input& input) const {
  if (const auto* feature = std::get_if<std::size_t>(&input)) return *feature;
  const auto found = std::ranges::find(attributes, std::get<std::string>(input));
  return features.size() + (found - attributes.begin());
}

}  // namespace hotspring
