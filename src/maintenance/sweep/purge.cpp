#include "maintenance/sweep/purge.h"

#include <ranges>

#include "base/system/test_points.h"
#include "maintenance/sweep/edited_partitions.h"
#include "maintenance/sweep/sweep_state.h"

namespace hotspring {

Result<void> purge_all_timelines(Tiers& tiers) {
  HS_TRY(wait(tiers.store.purge(Table::timelines)));
  kill_point();
  // A shared store compacts when it chooses.
  if (tiers.store.is_shared()) return {};
  HS_TRY(forget_edited_partitions(tiers.store));
  HS_LET(SweepState state, SweepState::load(tiers.store));
  return std::exchange(state.has_removed, false) ? state.save(tiers.store) : Result<void>{};
}

Result<void> purge_erased_timelines(Tiers& tiers, std::span<const ErasureRecord> erasures) {
  HS_LET(const SweepState state, SweepState::load(tiers.store));
  HS_LET(const Page edited, load_edited_partitions(tiers.store));
  if (state.has_removed || edited.more) return purge_all_timelines(tiers);
  std::set<std::string> partitions;
  for (const Row& row : edited.rows) partitions.insert(row.clustering);
  for (const ErasureRecord& erasure : erasures) {
    partitions.insert_range(erasure.own_partitions);
    partitions.insert_range(erasure.other_partitions | std::views::keys);
  }
  const std::vector<std::string> names(std::from_range, partitions);
  HS_TRY(wait(tiers.store.purge_partitions(Table::timelines, names)));
  return forget_edited_partitions(tiers.store);
}

}  // namespace hotspring
