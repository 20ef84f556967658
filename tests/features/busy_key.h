#pragma once

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <ranges>

#include "aggregate/aggregations.h"
#include "base/effect.h"
#include "features/hot/finished_values.h"
#include "features/plan/make_plan.h"
#include "features/read/samples.h"

namespace hotspring {

// One entity's events, as a hot entity and as a plain list. Each has a `v` and an `x`.
class BusyKey {
 public:
  static constexpr Time kStart{std::chrono::seconds{1'773'144'000}};

  // `features` are entries such as "count, window: 1h", and are named f0, f1 and so on.
  explicit BusyKey(const std::vector<std::string>& features, bool has_versions = false,
                   std::size_t most_distinct = Limits{}.distinct)
      : plan_(plan_of(features, has_versions, most_distinct)), has_versions_(has_versions) {
    reload(kStart);
  }

  const Plan& plan() const { return plan_; }
  const EntityPlan& entity() const { return plan_.entities.front(); }
  const TimelinePlan& timeline() const { return entity().timelines.front(); }
  std::size_t size() const { return rows_.size(); }
  Identity identity(std::size_t index) const {
    return std::next(rows_.begin(), static_cast<std::ptrdiff_t>(index))->first;
  }

  // Only notes it, and gives the event, which is valid until it is put again.
  Event put(Identity identity, std::int64_t v, double x, const Effect& effect = {}) {
    std::string& row = rows_[identity] = "";
    for (const Field& field : timeline().spec.fields) {
      if (field.name == "v") put_datum(row, Datum::int64(v));
      if (field.name == "x") put_datum(row, Datum::float64(x));
      if (field == effect_field()) put_effect(row, effect, identity.first);
    }
    return event(identity);
  }

  Event event(Identity identity) const {
    return {identity.first, identity.second, identity.first, rows_.at(identity)};
  }

  // As a fill would, with the events up to `summarised` as a summary.
  void reload(Time at, Time summarised = kDawn) {
    hot = {};
    hot.timelines.resize(entity().timelines.size());
    HotTimeline& held = hot.timelines.front();
    if (has_versions_) held.versions = std::make_unique<HeldVersions>(events(), at);
    held.recent = EventTree(seen({summarised, kNever}, at));
    if (summarised == kDawn) return;
    const std::vector<Event> older = seen({kDawn, summarised}, at);
    held.summary = std::make_unique<Summary>(older.back().time);
    for (std::size_t i = 0; i < timeline().aggregations.size(); ++i) {
      held.summary->states.push_back(state_of(i, older));
    }
  }

  // As the hot tier would: briefly, and then again if that was put off.
  bool read(Time at, Time now, const std::vector<std::size_t>& features) {
    const Asked asked = [&](const EntityPlan&, std::string_view, Wanted& wanted) {
      for (const std::size_t feature : features) wanted.features[feature] = true;
    };
    hot.is_shared = true;
    bool done = read_values(entity(), "", hot, at, now, asked, counters, reading);
    hot.is_shared = false;
    was_put_off = std::exchange(hot.is_slow, false);
    if (was_put_off) done = read_values(entity(), "", hot, at, now, asked, counters, reading);
    return done;
  }

  // Compares the last reading with one pass over the events.
  testing::AssertionResult is_right(std::size_t feature) const {
    for (const ScopePlan& scope : timeline().scopes) {
      for (const auto& [aggregation, index] : scope.outputs) {
        if (index != feature) continue;
        const Aggregation& rule = timeline().aggregations[aggregation].aggregation;
        const auto state = state_of(aggregation, seen(span_at(scope.scope), reading.at()));
        std::string unused;
        const Result<Datum> got = reading.feature(feature);
        if (!state->finalize(unused)
                ? !got
                : got && is_same(*got, result_of(rule, *state, reading.at()).view())) {
          return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << rule.fingerprint << " over " << fingerprint_of(scope.scope);
      }
    }
    return testing::AssertionFailure() << "no feature " << feature;
  }

  HotEntity hot;
  Reading reading;
  Counters counters;
  bool was_put_off = false;

 private:
  static Plan plan_of(const std::vector<std::string>& features, bool has_versions,
                      std::size_t most_distinct) {
    std::string yaml = fmt::format(R"(version: 1
limits: {{distinct: {}}}
entities: {{e: {{k: string}}}}
sources:
  s: {{fields: {{k: string, id: int64, v: int64, x: float64, t: timestamp, u: timestamp}}, id: id, time: t{}}}
views:
  view:
    source: s
    entity: e
    features:
)",
                                   most_distinct, has_versions ? ", version: u" : "");
    for (std::size_t i = 0; i < features.size(); ++i) {
      yaml += fmt::format("      f{}: {{op: {}}}\n", i, features[i]);
    }
    const Definitions definitions = parse_definitions(yaml).value();
    return make_offline_plan(definitions, definitions.schema).value();
  }

  std::vector<Event> events() const {
    std::vector<Event> all;
    all.reserve(rows_.size());
    for (const auto& [at, row] : rows_) all.push_back({at.first, at.second, at.first, row});
    return all;
  }

  std::vector<Event> seen(TimeSpan span, Time at) const {
    std::vector<Event> kept = events();
    std::erase_if(kept, [&](const Event& each) {
      return !span.holds(each.time, each.time) || !effect_of(each).holds_at(at);
    });
    return kept;
  }

  TimeSpan span_at(const Scope& scope) const {
    const Time at = reading.at();
    return span_of(scope, at, [&](Session session) {
      Time start = at;
      for (const Event& each : seen({kDawn, at}, at) | std::views::reverse) {
        if (start - each.time >= session.gap) break;
        start = each.time;
      }
      return start;
    });
  }

  std::unique_ptr<State> state_of(std::size_t aggregation, std::span<const Event> some) const {
    Samples samples;
    samples.assign(timeline(), some);
    std::unique_ptr<State> state = timeline().make_state(aggregation);
    state->add(samples.of(aggregation));
    return state;
  }

  Plan plan_;
  bool has_versions_;
  std::map<Identity, std::string> rows_;
};

}  // namespace hotspring
