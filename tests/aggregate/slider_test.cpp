#include "aggregate/slider.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "aggregate/aggregations.h"

namespace hotspring {
namespace {

// Amounts and zeros of both signs; and if `has_outliers`, now and then one that dwarfs them.
std::vector<Sample> signed_amounts(std::mt19937_64& random, bool has_outliers) {
  std::vector<Sample> samples;
  for (std::uint64_t i = 0; i < 3000; ++i) {
    double value = static_cast<double>(random() % 9 == 0 ? 0 : random() % 100'000) / 100;
    if (has_outliers && i % 500 == 0) value = std::ldexp(1.0, 200);
    samples.push_back({from_micros(static_cast<std::int64_t>(i)), i,
                       Datum::float64(random() % 2 == 0 ? value : -value)});
  }
  return samples;
}

void expect_bits_of_states(const Aggregation& aggregation, std::span<const Sample> samples,
                           std::span<const SampleRange> ranges) {
  FeatureValues values;
  values.reset(ranges.size());
  ASSERT_TRUE(make_slider(aggregation, {})->slide(samples, ranges, values));
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto [from, to] = ranges[i];
    const auto state = state_with(aggregation, samples.subspan(from, to - from));
    const Value expected = result_of(aggregation, *state, {});
    ASSERT_EQ(values[i].kind(), expected.view().kind()) << from << " to " << to;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(values[i].as_double()),
              std::bit_cast<std::uint64_t>(expected.view().as_double()))
        << from << " to " << to;
  }
}

TEST(Sliders, GiveTheBitsOfAStateOfEachRange) {
  std::mt19937_64 random{11};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (const bool has_outliers : {false, true}) {
    const std::vector<Sample> samples = signed_amounts(random, has_outliers);
    std::vector<SampleRange> ranges;
    for (SampleRange range{7, 7}; range.to <= samples.size(); range.to += random() % 5) {
      range.from = std::min<std::size_t>(range.to, range.from + (random() % 5));
      ranges.push_back(range);
    }
    for (const std::string_view op : {"sum", "avg", "min", "max", "first", "last", "count"}) {
      SCOPED_TRACE(op);
      expect_bits_of_states(aggregation_of(fmt::format("{}, of: x", op)), samples, ranges);
    }
  }
}

}  // namespace
}  // namespace hotspring
