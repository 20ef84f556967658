#pragma once

#include <utility>

#include "aggregate/quick_sliders.h"
#include "aggregate/state.h"

namespace hotspring {

// The state of a row of the table of ops.
class OpState : public State {
 public:
  virtual std::unique_ptr<State> copy() const = 0;
  // This state must be empty.
  virtual std::unique_ptr<Slider> make_slider() const = 0;
};

}  // namespace hotspring

namespace hotspring::aggregate {

// Makes a State of a small struct, which has
//
//   add(sample) or add(samples)     samples is never empty
//   merge(other)
//   finish() or finalize(out)         the result as a Datum, or appended to `out`
//   encode(out), decode(reader)     decode starts from an empty state
//
// One that has parameters also has a static empty_for(aggregation, limits), and clear(). One that
// owns memory also has clear() and heap_bytes(), and one with from_counts has for_each_part.
template <class Aggregate>
class StateOf final : public OpState {
 public:
  explicit StateOf(Aggregate empty) : aggregate_(std::move(empty)) {}

  void add(std::span<const Sample> samples) override { add_samples(aggregate_, samples); }

  void merge(const State& other) override {
    aggregate_.merge(static_cast<const StateOf&>(other).aggregate_);
  }

  void clear() override {
    if constexpr (requires { aggregate_.clear(); }) {
      aggregate_.clear();
    } else {
      aggregate_ = {};
    }
  }

  Result<void> finalize(std::string& out) const override {
    if constexpr (requires { aggregate_.finish(); }) {
      put_datum(out, aggregate_.finish());
      return {};
    } else {
      return aggregate_.finalize(out);
    }
  }

  void encode(std::string& out) const override { aggregate_.encode(out); }

  void decode(ByteReader& reader) override {
    clear();
    aggregate_.decode(reader);
    if (!reader.ok()) clear();
  }

  bool for_each_part([[maybe_unused]] const VisitPart& visit) const override {
    if constexpr (requires { aggregate_.for_each_part(visit); }) {
      return aggregate_.for_each_part(visit);
    } else {
      return true;
    }
  }

  std::size_t bytes() const override {
    if constexpr (requires { aggregate_.heap_bytes(); }) {
      return sizeof(*this) + aggregate_.heap_bytes();
    } else {
      return sizeof(*this);
    }
  }

  std::unique_ptr<State> copy() const override { return std::make_unique<StateOf>(aggregate_); }

  std::unique_ptr<Slider> make_slider() const override {
    return std::make_unique<typename SliderFor<Aggregate>::type>(aggregate_);
  }

 private:
  Aggregate aggregate_;
};

template <class Aggregate>
std::unique_ptr<OpState> state_of(const Aggregation& aggregation, const Limits& limits) {
  if constexpr (requires { Aggregate::empty_for; }) {
    static_assert(requires(Aggregate each) { each.clear(); }, "clear() must keep the parameters");
    return std::make_unique<StateOf<Aggregate>>(Aggregate::empty_for(aggregation, limits));
  } else {
    return std::make_unique<StateOf<Aggregate>>(Aggregate{});
  }
}

}  // namespace hotspring::aggregate
