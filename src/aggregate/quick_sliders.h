#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "aggregate/picks.h"
#include "aggregate/slider_of.h"
#include "aggregate/sums.h"

// Sliders for the commonest ops, which give what SliderOf would without merging states.
namespace hotspring::aggregate {

// For an op whose `add` takes the same time for any number of samples.
template <class Aggregate>
class RangeByRange final : public Slider {
 public:
  explicit RangeByRange(Aggregate empty) : empty_(std::move(empty)) {}

  Result<void> slide(std::span<const Sample> samples, std::span<const SampleRange> ranges,
                     FeatureValues& out) override {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      Aggregate state = empty_;
      add_samples(state, samples.subspan(ranges[i].from, ranges[i].to - ranges[i].from));
      out.set(i, state.finish());
    }
    return {};
  }

 private:
  Aggregate empty_;
};

// Keeps a queue of the samples that no later one beats, so the first that is in range is the best.
template <class Beats>
class ExtremeSlider final : public Slider {
 public:
  explicit ExtremeSlider(const Extreme<Beats>& /*empty*/) {}

  Result<void> slide(std::span<const Sample> samples, std::span<const SampleRange> ranges,
                     FeatureValues& out) override {
    queue_.clear();
    std::size_t front = 0;
    std::size_t next = 0;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      for (next = std::max(next, ranges[i].from); next < ranges[i].to; ++next) {
        while (queue_.size() > front && beats(samples[next].value, samples[queue_.back()].value)) {
          queue_.pop_back();
        }
        queue_.push_back(next);
      }
      while (front < queue_.size() && queue_[front] < ranges[i].from) ++front;
      out.set(i, front < queue_.size() ? canonical(samples[queue_[front]].value) : Datum{});
    }
    return {};
  }

 private:
  static bool beats(Datum a, Datum b) {
    const bool floats = a.kind() == Kind::float64 && b.kind() == Kind::float64;
    return floats ? Beats{}(a.as_double(), b.as_double()) : Beats{}(a, b);
  }

  std::vector<std::size_t> queue_;
};

// Running totals of floats that round nothing away, so that a difference of two has no trace of the
// samples before it. Each value is cut into a coarse part and a fine one, and each kind of part
// adds up exactly in a double.
class ExactTotals {
 public:
  // Returns false if the values differ too much in size. Otherwise a FloatSum of any of them loses
  // nothing either, and so has the same total.
  bool assign(std::span<const Sample> samples) {
    constexpr int kPlaces = std::numeric_limits<double>::digits - 1;
    constexpr int kFurthestExponent = 900;
    double most = 0;
    double least = std::numeric_limits<double>::max();
    for (const Sample& sample : samples) {
      const double size = std::abs(sample.value.as_double());
      most = std::max(most, size);
      least = std::min(least, size == 0 ? least : size);
    }
    const int high = most == 0 ? 0 : std::ilogb(most) + 1;
    const int low = most == 0 ? 0 : std::ilogb(least);
    const int carries = std::bit_width(samples.size());
    if (high - low + (2 * carries) > kPlaces || std::max(high, -low) > kFurthestExponent) {
      return false;
    }
    // Adding this rounds to a multiple of its last place.
    const double grid = std::ldexp(1.5, high + carries);
    totals_.resize(samples.size() + 1);
    Parts total;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const double value = samples[i].value.as_double();
      const double coarse = (value + grid) - grid;
      total = {total.coarse + coarse, total.fine + (value - coarse)};
      totals_[i + 1] = total;
    }
    return true;
  }

  FloatSum between(std::size_t from, std::size_t to) const {
    return {totals_[to].coarse - totals_[from].coarse, totals_[to].fine - totals_[from].fine};
  }

 private:
  struct Parts {
    double coarse = 0;
    double fine = 0;
  };

  std::vector<Parts> totals_;  // before each sample, and after the last
};

// For FloatSum and its Average.
template <class Aggregate>
class TotalSlider final : public Slider {
 public:
  explicit TotalSlider(Aggregate empty) : general_(std::move(empty)) {}

  Result<void> slide(std::span<const Sample> samples, std::span<const SampleRange> ranges,
                     FeatureValues& out) override {
    if (ranges.empty()) return {};
    const std::size_t first = ranges.front().from;
    if (!totals_.assign(samples.subspan(first, ranges.back().to - first))) {
      return general_.slide(samples, ranges, out);
    }
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const auto [from, to] = ranges[i];
      const FloatSum sum = totals_.between(from - first, to - first);
      if constexpr (std::is_same_v<Aggregate, FloatSum>) {
        out[i] = sum.finish();
      } else {
        out[i] = Aggregate{sum, to - from}.finish();
      }
    }
    return {};
  }

 private:
  ExactTotals totals_;
  SliderOf<Aggregate> general_;
};

template <class Aggregate>
struct SliderFor : std::type_identity<SliderOf<Aggregate>> {};
template <>
struct SliderFor<Count> : std::type_identity<RangeByRange<Count>> {};
template <class Beats>
struct SliderFor<Outermost<Beats>> : std::type_identity<RangeByRange<Outermost<Beats>>> {};
template <class Beats>
struct SliderFor<Extreme<Beats>> : std::type_identity<ExtremeSlider<Beats>> {};
template <>
struct SliderFor<FloatSum> : std::type_identity<TotalSlider<FloatSum>> {};
template <>
struct SliderFor<Average<FloatSum>> : std::type_identity<TotalSlider<Average<FloatSum>>> {};

}  // namespace hotspring::aggregate
