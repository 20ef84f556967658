#pragma once

#include <memory>
#include <span>
#include <string>

#include "aggregate/feature_values.h"
#include "offline/as_of/presence.h"

namespace hotspring {

// What a RangeAggregate is made for. All but `present` must outlive it.
struct RangeTask {
  const Aggregation& aggregation;  // its `rows` is for the ranges to apply
  const Limits& limits;
  std::span<const Sample> samples;
  Positions present;  // at first
};

// An aggregation over the samples of a range that are present, as the range moves and samples enter
// and leave. One that has left leaves no trace.
class RangeAggregate {
 public:
  virtual ~RangeAggregate() = default;

  // The sample was the other way until now.
  virtual void set(std::size_t sample, bool present) = 0;
  // As State::finalize, except that a map of groups is already the result at `at`: one for value_at
  // would have every group. The range's end never moves back.
  virtual Result<void> finalize(SampleRange range, Time at, std::string& out) = 0;
  // Whether `at` matters.
  virtual bool moves() const { return false; }
};

// Merges a logarithmic number of states for each range, and for each change.
std::unique_ptr<RangeAggregate> make_state_tree(RangeTask task);
// Keeps a whole-number count of each value instead. The op must have from_counts.
std::unique_ptr<RangeAggregate> make_tallies(RangeTask task);
// For `by`: one of the above for each group, finalized only when its samples have changed.
std::unique_ptr<RangeAggregate> make_grouped(RangeTask task);

// Whether the op keeps distinct values, over ranges so long that merging its states, which takes
// time for each distinct value, would come to a pass over the samples for each question.
bool needs_tallies(const Aggregation& aggregation, std::span<const SampleRange> ranges);

// Finalizes each question's range. Fails only past limits.distinct; but given `past_limit`, it sets
// that to true for such a question, whose value is null.
Result<void> finalize_ranges(RangeAggregate& aggregate, const Presence& presence,
                             std::span<const Question> questions,
                             std::span<const SampleRange> ranges, FeatureValues& out,
                             FeatureValues* past_limit = nullptr);

// Calls change(sample, 1) for each present sample that `next` has and `held` lacks, and
// change(sample, -1) for the reverse; one that it passes over gets both.
template <class Change>
void move_range(SampleRange& held, SampleRange next, const Positions& present,
                const Change& change) {
  const auto enter = [&](std::size_t sample) { change(sample, 1); };
  present.for_each(held.to, next.to, enter);
  present.for_each(next.from, held.from, enter);
  present.for_each(held.from, next.from, [&](std::size_t sample) { change(sample, -1); });
  held = next;
}

}  // namespace hotspring
