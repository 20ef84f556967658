#include "features/hot/load.h"

#include "base/row_check.h"
#include "features/expiry.h"
#include "features/hot/shed.h"
#include "features/tiers.h"

namespace hotspring {
namespace {

class EntityLoader {
 public:
  EntityLoader(Tiers& tiers, const EntityVisit& visit, Time earliest, std::size_t budget)
      : tiers_(tiers), visit_(visit), earliest_(earliest), budget_(budget) {}

  Result<LoadedEntity> load() {
    loaded_.entity.timelines.reserve(visit_.entity->timelines.size());
    for (const TimelinePlan& plan : visit_.entity->timelines) HS_TRY(load_timeline(plan));
    return std::move(loaded_);
  }

 private:
  Result<void> load_timeline(const TimelinePlan& plan) {
    constexpr int kMostReads = 5;
    const std::size_t before = loaded_.entity.timelines.size();
    for (int attempt = 0; attempt < kMostReads; ++attempt) {
      HS_LET(const bool is_whole, try_timeline(plan));
      if (is_whole) return {};
      loaded_.entity.timelines.resize(before);
    }
    return fail(Code::unavailable,
                "the entity's timeline was rewritten again and again in this read");
  }

  Result<bool> try_timeline(const TimelinePlan& plan) {
    const std::size_t most_bytes = std::clamp(budget_ / 16, 64 * kKiB, 32 * kMiB);
    HS_LET(BoundedPartition bounded,
           tiers_.warm->read_within(plan.spec.id, visit_.key, most_bytes));
    if (!bounded.runs) return hold_whole(plan, bounded.partition);
    return hold_runs(plan, bounded.partition, *bounded.runs);
  }

  Result<bool> hold_whole(const TimelinePlan& plan, Partition& partition) {
    // Only a shared store has segments.
    if (!partition.options.closed.empty()) {
      HS_LET(const bool opened, tiers_.warm->open(partition, [](const Segment&) { return true; }));
      if (!opened) return false;
    }
    HS_TRY(loaded_.hold(plan, visit_.key, partition, earliest_, tiers_));
    return true;
  }

  // Events up to the head's newest may repeat cold ones, so they start the timeline as those of a
  // whole partition would. The others follow it.
  Result<bool> hold_runs(const TimelinePlan& plan, Partition& partition, PartitionRuns& runs) {
    const Time summarised = partition.head ? partition.head->newest : kDawn;
    std::string& oldest = partition.blocks.emplace_back(sortable(0)).events;
    bool has_started = false;
    const auto start = [&]() -> Result<void> {
      if (std::exchange(has_started, true)) return {};
      return loaded_.hold(plan, visit_.key, partition, earliest_, tiers_);
    };
    HS_LET(const bool is_whole, runs.for_each_run([&](std::vector<Event>& run) -> Result<void> {
      keep_earliest(run);
      const auto later = std::ranges::upper_bound(run, summarised, {}, &Event::time);
      for (const Event& event : std::span(run.begin(), later)) put_event(oldest, event);
      if (later == run.end()) return {};
      HS_TRY(start());
      return append(plan, {later, run.end()});
    }));
    if (is_whole) HS_TRY(start());
    return is_whole;
  }

  Result<void> append(const TimelinePlan& plan, std::span<const Event> events) {
    const std::size_t timeline = loaded_.entity.timelines.size() - 1;
    const Time horizon = horizon_of(plan.spec.source, *tiers_.cold.manifest());
    const auto& listing = visit_.listing;
    const bool is_sifted = listing && listing->timeline == timeline && listing->only;
    loaded_.is_for_one_read = loaded_.is_for_one_read || is_sifted;
    for (const Event& event : events) {
      if (!is_row_of(plan.spec.fields, event.row)) return damaged(Table::timelines);
      if (event.time < horizon || (is_sifted && !listing->only(event))) continue;
      loaded_.entity.add(plan, timeline, event);
    }
    shed(*visit_.entity, loaded_.entity, budget_, {visit_.at, tiers_.clock.now(), listing});
    return {};
  }

  Tiers& tiers_;
  const EntityVisit& visit_;
  Time earliest_;
  std::size_t budget_;
  LoadedEntity loaded_{.at = visit_.at};
};

}  // namespace

Result<LoadedEntity> load_entity(Tiers& tiers, const EntityVisit& visit, Time earliest,
                                 std::size_t budget) {
  return EntityLoader(tiers, visit, earliest, budget).load();
}

}  // namespace hotspring
