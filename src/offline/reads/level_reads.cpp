#include "offline/reads/level_reads.h"

namespace hotspring {

LevelReads::LevelReads(const Plan& plan, const ReadPlan& reads, std::size_t level,
                       Visibility visibility, std::size_t threads, bool marks_limit)
    : as_known_(visibility.as_known), joins_(threads) {
  for (const std::size_t index : reads.levels[level].visits) {
    const ReadPlan::Visit& visit = reads.visits[index];
    if (visit.stored.empty()) continue;
    visits_.push_back(index);
    const EntityNeeds& needs = needs_.emplace_back(plan, reads, visit, marks_limit);
    // The row's own time is already left out of what comes before it.
    const Visibility seen{visibility.exclude_own_time && visit.moment != ReadPlan::Moment::before,
                          visibility.as_known};
    for (std::deque<CutJoin>& own : joins_) own.emplace_back(needs, seen);
  }
}

std::vector<EntityScan::Want> LevelReads::wants() const {
  std::vector<EntityScan::Want> wants;
  wants.reserve(needs_.size());
  for (const EntityNeeds& needs : needs_) wants.push_back({&needs.plan, needs.timelines});
  return wants;
}

std::deque<LevelReads> plan_levels(const Plan& plan, const ReadPlan& reads, Visibility visibility,
                                   std::size_t threads, bool marks_limit) {
  std::deque<LevelReads> levels;
  while (levels.size() + 1 < reads.levels.size()) {
    levels.emplace_back(plan, reads, levels.size(), visibility, threads, marks_limit);
  }
  return levels;
}

}  // namespace hotspring
