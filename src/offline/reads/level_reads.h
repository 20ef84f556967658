#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "features/plan/evaluator.h"
#include "offline/as_of/cut_join.h"

namespace hotspring {

// The times of one row of a read.
struct RowTimes {
  Time at;
  Time request = at;   // the request's own, which `before` and joins go by
  ArrivalCut cut{at};  // its times only as known
};

// The reads of one level of a ReadPlan, as the askers of one round of an EntityScan.
class LevelReads {
 public:
  // The plans must outlive it. `marks_limit` is as for EntityNeeds.
  LevelReads(const Plan& plan, const ReadPlan& reads, std::size_t level, Visibility visibility,
             std::size_t threads, bool marks_limit);

  // By asker: the level's visits that read anything, and what each takes.
  std::span<const std::size_t> visits() const { return visits_; }
  const EntityNeeds& needs(std::size_t asker) const { return needs_[asker]; }
  std::vector<EntityScan::Want> wants() const;

  AskedQuestion question(const Evaluator::Target& target, const RowTimes& times,
                         std::uint64_t number) const {
    return {{target.at, number},
            as_known_ ? times.cut : ArrivalCut{target.at, kNever, times.cut.hidden}};
  }

  // Answers the questions of the entity's asker. Safe to call from many threads, each with its own
  // number.
  Result<void> answer(std::size_t thread, const ScannedEntity& entity, const AsOfJoin::Sink& sink) {
    return joins_[thread][entity.asker].join(entity, sink);
  }

 private:
  bool as_known_;
  std::vector<std::size_t> visits_;
  std::deque<EntityNeeds> needs_;
  std::vector<std::deque<CutJoin>> joins_;  // by thread, then by asker
};

// One for each level but the last, which reads nothing.
std::deque<LevelReads> plan_levels(const Plan& plan, const ReadPlan& reads, Visibility visibility,
                                   std::size_t threads, bool marks_limit = false);

// Whether a row might visit more than limits.rows entities.
inline bool may_pass_fan_out(const Plan& plan, const ReadPlan& reads) {
  return reads.fans_out || reads.visits.size() > plan.definitions.limits.rows;
}

// The key to ask about. A null one becomes a key that no event can have, since it is not UTF-8.
// Those differ with `spread`, so that such rows go to many threads as others do.
inline std::string_view key_to_ask(const Evaluator::Target& target, std::uint64_t spread,
                                   std::string& buffer) {
  if (target.key) return *target.key;
  buffer.assign(1, '\xFF');
  put_varint(buffer, spread);
  return buffer;
}

}  // namespace hotspring
