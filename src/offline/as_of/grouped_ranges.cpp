#include <algorithm>
#include <vector>

#include "aggregate/distinct_limit.h"
#include "aggregate/group_ranking.h"
#include "aggregate/tally.h"
#include "offline/as_of/range_aggregate.h"

namespace hotspring {
namespace {

class GroupedRanges final : public RangeAggregate {
 public:
  explicit GroupedRanges(RangeTask task)
      : task_(std::move(task)), group_of_(task_.samples.size(), Positions::kNone) {
    for (std::size_t i = 0; i < task_.samples.size(); ++i) {
      const Sample& sample = task_.samples[i];
      const auto [key, value] = aggregate::Grouped::read(sample.value);
      if (key.is_null()) continue;
      group_of_[i] = keys_.add(key, 1);
      groups_.resize(keys_.size());
      groups_[group_of_[i]].samples.push_back({sample.time, i, value});
    }
  }

  void set(std::size_t sample, bool present) override {
    task_.present.set(sample, present);
    if (group_of_[sample] == Positions::kNone) return;
    Group& group = groups_[group_of_[sample]];
    if (group.aggregate) group.aggregate->set(group.place_of(sample), present);
    if (held_.holds(sample)) count(sample, present ? 1 : -1);
  }

  Result<void> finalize(SampleRange range, Time at, std::string& out) override {
    move_range(held_, range, task_.present,
               [this](std::size_t sample, int by) { count(sample, by); });
    if (occupied_ > task_.limits.distinct) return too_many_values(task_.limits.distinct);
    // A group that is past the limit stays for the next call.
    for (; !changed_.empty(); changed_.pop_back()) {
      HS_TRY(refresh(changed_.back(), at));
      groups_[changed_.back()].changed = false;
    }

    const Aggregation& asked = task_.aggregation;
    std::vector<aggregate::Grouped> entries;
    ranking_.for_leaders(asked, at, [&](aggregate::Grouped group, Datum result) {
      entries.push_back({group.key, result});
    });
    aggregate::put_ranked(out, std::move(entries), asked.top);
    return {};
  }

  bool moves() const override { return task_.aggregation.op->value_at != nullptr; }

 private:
  struct Group {
    std::vector<Sample> samples;  // each one's id is its position among all
    std::unique_ptr<RangeAggregate> aggregate;
    std::string finalized;  // empty unless it is ranked
    std::int64_t held = 0;  // its samples that are present and in the range
    bool changed = false;

    std::size_t place_of(std::size_t sample) const {
      return std::ranges::lower_bound(samples, sample, {}, &Sample::id) - samples.begin();
    }
    Datum result() const {
      ByteReader reader(finalized);
      return read_datum(reader);
    }
  };

  void count(std::size_t sample, int by) {
    if (group_of_[sample] == Positions::kNone) return;
    Group& group = groups_[group_of_[sample]];
    occupied_ -= group.held != 0 ? 1 : 0;
    group.held += by;
    occupied_ += group.held != 0 ? 1 : 0;
    if (!std::exchange(group.changed, true)) changed_.push_back(group_of_[sample]);
  }

  aggregate::Grouped ranked(std::size_t index) const {
    return {keys_.value(index), groups_[index].result()};
  }

  Result<void> refresh(std::size_t index, Time at) {
    Group& group = groups_[index];
    if (!group.finalized.empty()) ranking_.erase(task_.aggregation, ranked(index));
    group.finalized.clear();
    if (group.held == 0) return {};
    if (!group.aggregate) group.aggregate = make_aggregate(group);
    HS_TRY(group.aggregate->finalize({group.place_of(held_.from), group.place_of(held_.to)}, at,
                                     group.finalized));
    if (group.result().is_null()) {
      group.finalized.clear();
    } else {
      ranking_.insert(task_.aggregation, ranked(index));
    }
    return {};
  }

  std::unique_ptr<RangeAggregate> make_aggregate(const Group& group) const {
    RangeTask own{task_.aggregation, task_.limits, group.samples, Positions(group.samples.size())};
    for (std::size_t i = 0; i < group.samples.size(); ++i) {
      own.present.set(i, task_.present.has(group.samples[i].id));
    }
    const SampleRange all{0, group.samples.size()};
    const bool tallied = needs_tallies(task_.aggregation, {&all, 1});
    return tallied ? make_tallies(std::move(own)) : make_state_tree(std::move(own));
  }

  RangeTask task_;
  std::vector<std::size_t> group_of_;  // by sample; kNone if its key is null
  aggregate::Tally keys_;
  std::vector<Group> groups_;  // as in `keys_`
  SampleRange held_;
  std::size_t occupied_ = 0;  // groups that hold any
  std::vector<std::size_t> changed_;
  aggregate::GroupRanking ranking_;  // points into `keys_` and `groups_`
};

}  // namespace

std::unique_ptr<RangeAggregate> make_grouped(RangeTask task) {
  return std::make_unique<GroupedRanges>(std::move(task));
}

}  // namespace hotspring
