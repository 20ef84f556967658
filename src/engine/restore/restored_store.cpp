#include "engine/restore/restored_store.h"

#include "maintenance/backup/later_erasures.h"
#include "maintenance/maintainer.h"
#include "maintenance/records/erased_marks.h"

namespace hotspring {

Result<std::unique_ptr<RestoredStore>> RestoredStore::open(const Definitions& settings,
                                                           const Backends& backends) {
  HS_LET(Definitions found, definitions_found(settings, backends.warm));
  found.tiers.cold_keep.reset();
  found.dead_letter_keep.reset();
  found.snapshots.daily = false;
  found.snapshots.keep.reset();
  HS_LET(EngineParts parts, start_parts(found, backends, Opening::as_found));
  return std::unique_ptr<RestoredStore>(new RestoredStore(std::move(parts)));
}

Job RestoredStore::job() const {
  return {*parts_.tiers, *parts_.committer, *parts_.lease, [] { return Result<void>{}; }};
}

Result<void> RestoredStore::under_lease(const std::function<Result<void>()>& work) const {
  HS_TRY(parts_.lease->begin_urgent());
  Result<void> done = work();
  parts_.lease->end_urgent();
  return done;
}

Result<void> RestoredStore::replay(std::uint64_t files_done, const ReplayProgress& progress) {
  Tiers& tiers = *parts_.tiers;
  const auto reader = parts_.committer->reader();
  const std::size_t buffer_bytes = memory_budget(reader->plan().definitions.tiers).job / 4;
  return under_lease([&]() -> Result<void> {
    HS_TRY(tiers.warm->checkpoint());
    HS_TRY(replay_cold_files(tiers, reader->plan().catalog, buffer_bytes, files_done, progress));
    Job marking = job();
    return mark_erased_archives(marking);
  });
}

Result<void> RestoredStore::apply_tombstones() {
  Job erasing = job();
  return under_lease([&] { return hotspring::apply_tombstones(erasing); });
}

Result<void> RestoredStore::maintain() const {
  Maintainer maintainer(*parts_.tiers, *parts_.committer, *parts_.catalog_updater, *parts_.lease);
  HS_TRY(wait(maintainer.maintain()));
  return {};
}

Result<bool> has_metadata_log(Store& shared) {
  HS_LET(const auto entries, metadata_log::read_entries(shared, 0));
  return !entries.empty();
}

}  // namespace hotspring
