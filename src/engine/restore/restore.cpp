#include "engine/restore/restore.h"

#include <absl/cleanup/cleanup.h>

#include "base/system/test_points.h"
#include "connectors/feed_hold.h"
#include "engine/restore/restored_store.h"
#include "events/kafka_positions.h"
#include "features/memory_budget.h"
#include "maintenance/backup/layout.h"
#include "maintenance/backup/row_export.h"
#include "maintenance/backup/row_import.h"
#include "objects/folder.h"
#include "store/data_folder.h"
#include "store/rocksdb/rocksdb_store.h"
#include "store/store_files.h"

namespace hotspring {
namespace {

// Format 2 only adds to format 1, so a backup of either restores as a store of format 2.
static_assert(kFormatVersion == 2, "a restored store must record its backup's data format");

// Spans that came during a backup may have started so long before it.
constexpr Duration kSpansOnTheirWay = std::chrono::minutes{1};

std::uint64_t percent_of(std::uint64_t done, std::uint64_t total) {
  return total == 0 ? 100 : std::min<std::uint64_t>(100, 100 * done / total);
}

Result<void> check_empty(const FileTree& tier, std::string_view name) {
  HS_LET(const auto found, tier.any_file());
  if (!found) return {};
  return fail(Code::invalid_input,
              "a restore overwrites nothing, and the {0} tier has {1}; move {2} away, or choose "
              "another place with --data or --{0}",
              name, *found, tier.root());
}

Result<void> check_unused(Store& shared, bool has_other_restore) {
  HS_LET(const bool used, has_metadata_log(shared));
  if (!used && !has_other_restore) return {};
  return fail(Code::invalid_input,
              "a restore overwrites nothing, and the warm store {}; name a new "
              "keyspace or namespace with --warm",
              has_other_restore
                  ? "has part of another backup, or of this one with another cold tier"
                  : "has been used");
}

Result<void> put_warm_piece(DurableFolder& folder, const BackupFile& file,
                            std::string_view content) {
  const auto [name, first] = warm_piece(file.path);
  return first ? folder.put(name, content) : folder.append(name, content);
}

}  // namespace

Restore::Restore(const Backup& backup, RestoreTarget target, RestoreProgress progress)
    : backup_(backup),
      target_(std::move(target)),
      progress_(std::move(progress)),
      place_(target_.warm_folder ? RestoreMarkPlace(*target_.warm_folder)
                                 : RestoreMarkPlace(*target_.shared_warm)),
      mark_{fmt::format("backup {}\ncold {}\n", sha256(backup.contents().encode()),
                        target_.cold.root())} {}

Result<bool> Restore::check() {
  HS_LET(const std::optional<RestoreMark> found, place_.read());
  if (found && found->subject == mark_.subject) {
    mark_ = *found;
    return true;
  }
  if (!target_.warm_folder) HS_TRY(check_unused(*target_.shared_warm, found.has_value()));
  if (target_.warm_folder && !found) HS_TRY(check_empty(*target_.warm_folder, "warm"));
  HS_TRY(check_empty(target_.cold, "cold"));
  return false;
}

Result<void> Restore::run(const ErasureSource& erasures) {
  HS_TRY(check());
  if (mark_.stage == Stage::files) HS_TRY(begin().and_then([&] { return copy_files(); }));
  if (target_.warm_folder) {
    HS_LET(own_warm_, open_folder(target_.warm_folder->root()));
  }
  Store& warm = own_warm_ ? *own_warm_ : *target_.shared_warm;
  if (mark_.stage == Stage::rows) HS_TRY(fill(warm));
  HS_TRY(finish(warm, erasures));
  HS_TRY(hold_feeds(warm, target_.settings.storage));
  HS_TRY(advance(mark_.stage));
  own_warm_.reset();
  return place_.remove();
}

Result<std::unique_ptr<Store>> Restore::open_folder(const std::filesystem::path& folder) const {
  return open_rocksdb_store(folder, memory_budget(target_.settings.tiers).warm_store,
                            target_.workers, HalfRestored::open);
}

Result<void> Restore::advance(Stage stage, std::uint64_t done) {
  // The mark must not be ahead of the store after a power cut.
  if (own_warm_) HS_TRY(wait(own_warm_->put_if({}, Durability::synced)));
  kill_point();
  mark_.stage = stage;
  mark_.done = done;
  return place_.write(mark_);
}

Result<void> Restore::begin() {
  HS_TRY(place_.write(mark_));
  if (mark_.done > 0 || !target_.warm_folder) return {};
  // An interrupted restore may have been of another backup, whose logs the store would replay.
  HS_LET(const auto left, target_.warm_folder->files_in(""));
  DurableFolder folder(target_.warm_folder->root());
  for (const FileTree::Entry& file : left) {
    if (file.name != kRestoreMarker) HS_TRY(folder.remove(file.name));
  }
  return {};
}

Result<void> Restore::copy_files() {
  const std::vector<BackupFile>& files = backup_.contents().files;
  std::optional<DurableFolder> warm;
  if (copies_warm_files()) warm.emplace(target_.warm_folder->root());
  const std::uint64_t total = backup_.contents().bytes();
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < files.size(); bytes += files[i++].bytes) {
    const BackupFile& file = files[i];
    const bool is_warm = warm && file.path.starts_with(kBackupWarm);
    if (i < mark_.done || !(is_warm || file.path.starts_with(kBackupCold))) continue;
    // A file whose pieces were interrupted begins again.
    if (!is_warm || warm_piece(file.path).first) HS_TRY(advance(Stage::files, i));
    progress_("copying files", percent_of(bytes, total));
    HS_LET(const std::string content, backup_.read(file));
    HS_TRY(is_warm ? put_warm_piece(*warm, file, content)
                   : target_.cold.put(file.path.substr(kBackupCold.size()), content));
  }
  return advance(Stage::rows);
}

Result<void> Restore::fill(Store& warm) {
  if (copies_warm_files()) {
    HS_LET(std::string positions, wait(export_kafka_positions(warm)));
    HS_TRY(wait(restore_kafka_positions(warm, std::move(positions))));
    return advance(Stage::settling);
  }
  HS_TRY(backup_.contents().has_rows() ? import_row_files(warm) : import_warm_files(warm));
  return advance(Stage::timelines);
}

Result<void> Restore::import_row_files(Store& warm) {
  std::vector<BackupFile> files = backup_.contents().files;
  std::erase_if(files, [](const BackupFile& file) { return !file.path.starts_with(kBackupRows); });
  RowImport import(warm, target_.clock, target_.settings.traces,
                   backup_.contents().taken - kSpansOnTheirWay);
  HS_LET(const std::string metadata, backup_.read(files.back()));
  HS_TRY(import.add_metadata(metadata));
  while (mark_.done + 1 < files.size()) {
    progress_("writing rows", percent_of(mark_.done, files.size()));
    HS_LET(const std::string piece, backup_.read(files[mark_.done]));
    HS_TRY(import.add(piece, mark_.journaled));
    HS_TRY(advance(Stage::rows, mark_.done + 1));
  }
  return {};
}

Result<void> Restore::import_warm_files(Store& warm) {
  const auto tidy = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(target_.scratch, ignored);
  };
  tidy();
  const absl::Cleanup at_the_end = tidy;
  DurableFolder scratch(target_.scratch);
  for (const BackupFile& file : backup_.contents().files) {
    if (!file.path.starts_with(kBackupWarm)) continue;
    progress_("unpacking the warm store", 0);
    HS_LET(const std::string content, backup_.read(file));
    HS_TRY(put_warm_piece(scratch, file, content));
  }
  HS_LET(const std::unique_ptr<Store> origin, open_folder(target_.scratch));
  TombstoneStore tombstones(*origin, *origin);
  LetterStore letters(*origin);
  RowExport rows({*origin, *origin, tombstones, letters}, mark_.done);
  RowImport import(warm, target_.clock, target_.settings.traces, kNever);
  HS_LET(const std::string metadata, rows.metadata());
  HS_TRY(import.add_metadata(metadata));
  for (std::uint64_t journaled = mark_.journaled; rows.step() < rows.steps();) {
    progress_("writing rows", percent_of(rows.step(), rows.steps()));
    HS_LET(const std::string piece, rows.next());
    HS_TRY(import.add(piece, journaled));
    // The journal is one step, so the count only matters within it.
    if (rows.step() != mark_.done) HS_TRY(advance(Stage::rows, rows.step()));
  }
  return {};
}

Result<void> Restore::finish(Store& warm, const ErasureSource& erasures) {
  if (copies_warm_files() && !erasures && mark_.stage != Stage::erasing) return {};
  ColdStorage cold(target_.cold.root(), memory_budget(target_.settings.tiers).cold_cache);
  HS_LET(const auto store,
         RestoredStore::open(target_.settings, {warm, cold, target_.clock, target_.workers}));
  if (mark_.stage == Stage::timelines) {
    const std::uint64_t total = store->cold_bytes();
    progress_("rebuilding timelines", 0);
    HS_TRY(store->replay(mark_.done, [&](std::uint64_t files, std::uint64_t bytes) {
      progress_("rebuilding timelines", percent_of(bytes, total));
      return advance(Stage::timelines, files);
    }));
    HS_TRY(advance(Stage::settling));
  }
  progress_("running maintenance", 0);
  HS_TRY(store->maintain());
  // Those that an interrupted restore has taken in are applied even without their source.
  if (!erasures && mark_.stage != Stage::erasing) return {};
  HS_TRY(advance(Stage::erasing));
  for (std::size_t page = 0; erasures && page < tombstone_table::kPages; ++page) {
    progress_("taking later erasures", percent_of(page, tombstone_table::kPages));
    HS_LET(TombstoneMap stones, erasures(page));
    HS_TRY(store->tombstones().merge(std::move(stones)));
  }
  progress_("erasing", 0);
  HS_TRY(store->apply_tombstones());
  return store->maintain();
}

}  // namespace hotspring
