#include "offline/as_of/as_of_join.h"

#include <algorithm>

#include "aggregate/distinct_limit.h"
#include "features/attributes/attributes.h"
#include "offline/as_of/range_aggregate.h"

namespace hotspring {
namespace {

// Questions are answered in runs, to bound the memory of their values. Each run starts its as-of
// join anew, so a longer history gets longer runs.
constexpr std::size_t kShortestRun = 16'384;
constexpr std::size_t kEventsForEachQuestion = 8;

// Sets `current` to the needed ones of the finalized attributes. Their columns own the values.
void pick_attributes(const EntityNeeds& needs, std::string_view finalized,
                     std::span<Attribute> current, std::span<FeatureValues> columns) {
  std::ranges::fill(current, Attribute{});
  ByteReader list(finalized);
  for_each_attribute(read_datum(list), [&](const Attribute& attribute) {
    const std::size_t n =
        std::ranges::find(needs.attributes, attribute.name) - needs.attributes.begin();
    // A feature that was defined later hides an attribute of its name.
    if (n == current.size() || index_named(needs.plan.features, attribute.name)) return;
    current[n] = {.value = columns[n].keep(attribute.value), .expires = attribute.expires};
  });
}

}  // namespace

AsOfJoin::AsOfJoin(const EntityNeeds& needs, Visibility visibility)
    : needs_(needs),
      visibility_(visibility),
      samples_(needs.plan.timelines.size()),
      presences_(samples_.size()),
      sliders_(needs.features.size()),
      values_(needs.slots()) {}

Result<void> AsOfJoin::join(const ScannedEntity& entity, const Sink& sink) {
  std::size_t run = kShortestRun;
  for (const TimelineNeed& need : needs_.timelines) {
    const std::span<const Event> events = presences_[need.timeline].assign(
        entity.timelines[need.timeline], entity.lifetimes[need.timeline], entity.questions,
        visibility_);
    samples_[need.timeline].assign(needs_.plan.timelines[need.timeline], events);
    run = std::max(run, events.size() / kEventsForEachQuestion);
  }
  for (std::span rest = entity.questions; !rest.empty(); rest = rest.subspan(questions_.size())) {
    questions_ = rest.first(std::min(run, rest.size()));
    if (needs_.past_limit) {
      FeatureValues& marks = values_[*needs_.past_limit];
      marks.reset(questions_.size());
      for (std::size_t i = 0; i < questions_.size(); ++i) marks[i] = {};
    }
    for (const TimelineNeed& need : needs_.timelines) {
      const bool of_attributes = need.timeline + 1 == samples_.size();
      HS_TRY(of_attributes ? answer_attributes() : answer_timeline(need.timeline));
    }
    for (const DerivedPlan& plan : needs_.plan.derived) {
      if (needs_.features[plan.feature]) derive(plan);
    }
    HS_TRY(sink(questions_, values_));
  }
  return {};
}

Result<void> AsOfJoin::answer_timeline(std::size_t index) {
  const TimelinePlan& plan = needs_.plan.timelines[index];
  const std::span<const Event> events = samples_[index].events();
  for (const auto& [scope, outputs] : plan.scopes) {
    bool located = false;
    ranges_cover_events_ = false;
    for (const ScopePlan::Output output : outputs) {
      if (!needs_.features[output.feature]) continue;
      if (!std::exchange(located, true))
        locate_scope(scope, events, presences_[index], questions_, visibility_, spans_);
      if (!finalize(index, output)) {
        return past_distinct_limit(needs_.plan.features[output.feature].name, plan.limits.distinct);
      }
      finish_feature(output.feature);
    }
  }
  return {};
}

Result<void> AsOfJoin::finalize(std::size_t timeline, ScopePlan::Output output) {
  const TimelinePlan& plan = needs_.plan.timelines[timeline];
  const Aggregation& aggregation = plan.aggregations[output.aggregation].aggregation;
  const std::span<const Event> events = samples_[timeline].events();
  const std::span<const Sample> samples = samples_[timeline].of(output.aggregation);
  const bool covers_events = samples.size() == events.size();
  if (!covers_events || !ranges_cover_events_) find_ranges(samples, spans_, ranges_);
  ranges_cover_events_ = covers_events && aggregation.rows == 0;
  presence_.assign(presences_[timeline], samples);
  if (aggregation.rows != 0) keep_newest(aggregation.rows, presence_, questions_, ranges_);

  FeatureValues& out = values_[output.feature];
  out.reset(questions_.size());
  const bool tallied = needs_tallies(aggregation, ranges_);
  // A slider would stop at the first question that is past the limit.
  const bool marks = needs_.past_limit && keeps_distinct_values(aggregation) &&
                     samples.size() > plan.limits.distinct;
  if (aggregation.by || tallied || marks || !presences_[timeline].is_steady()) {
    const auto make = aggregation.by ? make_grouped : tallied ? make_tallies : make_state_tree;
    const auto aggregate = make({aggregation, plan.limits, samples, presence_.at_first()});
    return finalize_ranges(*aggregate, presence_, questions_, ranges_, out,
                           marks ? &values_[*needs_.past_limit] : nullptr);
  }
  std::unique_ptr<Slider>& slider = sliders_[output.feature];
  if (!slider) slider = make_slider(aggregation, plan.limits);
  return slider->slide(samples, ranges_, out);
}

void AsOfJoin::finish_feature(std::size_t feature) {
  const FeaturePlan& plan = needs_.plan.features[feature];
  const Datum fallback = plan.fallback.view();
  const bool moves = plan.moving && !plan.moving->by;  // groups have moved already
  if (!moves && fallback.is_null()) return;
  MovedMaps none;
  for (std::size_t i = 0; i < questions_.size(); ++i) {
    Datum& value = values_[feature][i];
    if (moves) value = value_at(*plan.moving, value, questions_[i].at, none);
    if (value.is_null()) value = fallback;
  }
}

Result<void> AsOfJoin::answer_attributes() {
  const std::span<const Sample> writes = samples_.back().of(0);
  const std::unique_ptr<State> state = needs_.plan.timelines.back().make_state(0);
  const std::span columns =
      std::span(values_).subspan(needs_.features.size(), needs_.attributes.size());
  for (FeatureValues& column : columns) column.reset(questions_.size());
  std::vector<Attribute> current(columns.size());
  std::string finalized;
  presence_.assign(presences_.back(), writes);
  Positions present = presence_.at_first();
  Presence::Replay replay(presence_);
  SampleRange held;
  for (std::size_t i = 0; i < questions_.size(); ++i) {
    bool changed = false;
    const auto add = [&](std::size_t write) {
      state->add(writes.subspan(write, 1));
      changed = true;
    };
    // A write may be late, but never leaves.
    for (const Presence::Change& change : replay.advance(questions_[i].at)) {
      present.set(change.position, true);
      if (held.holds(change.position)) add(change.position);
    }
    const Time through = visibility_.through(questions_[i].at);
    for (; held.to < writes.size() && writes[held.to].time <= through; ++held.to) {
      if (present.has(held.to)) add(held.to);
    }
    if (changed) {
      finalized.clear();
      HS_TRY(state->finalize(finalized));
      pick_attributes(needs_, finalized, current, columns);
    }
    for (std::size_t n = 0; n < columns.size(); ++n) {
      columns[n][i] = current[n].expires > questions_[i].at ? current[n].value : Datum{};
    }
  }
  return {};
}

void AsOfJoin::derive(const DerivedPlan& plan) {
  std::vector<const FeatureValues*> columns;
  columns.reserve(plan.inputs.size());
  for (const auto& input : plan.inputs) columns.push_back(&values_[needs_.slot_of(input)]);
  std::vector<Datum> inputs(columns.size());
  FeatureValues& out = values_[plan.feature];
  out.reset(questions_.size());
  for (std::size_t i = 0; i < questions_.size(); ++i) {
    for (std::size_t n = 0; n < inputs.size(); ++n) inputs[n] = (*columns[n])[i];
    out[i] = plan.expression.evaluate(inputs, out.scratch(), questions_[i].at);
  }
  finish_feature(plan.feature);
}

}  // namespace hotspring
