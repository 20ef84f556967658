#include "maintenance/backup/backup_point.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/render.h"
#include "cold/hive/layout.h"
#include "cold/hive/value_file.h"
#include "features/write/committer.h"
#include "maintenance/backup/definitions_file.h"
#include "maintenance/backup/layout.h"
#include "maintenance/snapshots/daily.h"
#include "maintenance/snapshots/records.h"
#include "models/model.h"
#include "store/rocksdb/verify.h"
#include "store/store_files.h"

namespace hotspring {
namespace {

constexpr std::string_view kSnapshotRemedy =
    "put the file back, or delete its folder to do without that day's snapshot";

// By the stored manifest, since after a failed write the one in memory may differ.
Result<std::vector<ColdFile>> listed_cold_files(Store& store) {
  HS_LET(const Manifest manifest, wait(load_manifest(store)));
  std::vector<ColdFile> all;
  for (const ColdDay& day : manifest.days | std::views::keys) {
    HS_LET(const std::vector<ColdFile> files, manifest.files(day));
    all.append_range(files);
  }
  return all;
}

}  // namespace

bool is_snapshot_path(std::string_view path) {
  return path.starts_with(fmt::format("{}{}/", kBackupCold, kSnapshotTable));
}

Result<std::shared_ptr<const BackupPoint>> BackupPoint::take(Tiers& tiers, Committer& committer) {
  HS_LET(FileTree cold, FileTree::at(tiers.cold.root()));
  std::shared_ptr<BackupPoint> backup_point(new BackupPoint(tiers, std::move(cold)));
  backup_point->listing_.taken = tiers.clock.now();
  backup_point->add_definitions(committer.reader()->plan().definitions);
  HS_TRY(backup_point->hold_warm_store(committer));
  HS_TRY(backup_point->add_cold_files());
  return backup_point;
}

void BackupPoint::add_definitions(const Definitions& definitions) {
  const std::string text = definitions_file(definitions);
  add("", kBackupDefinitions, {text.size(), text});
  for (const RequestView& view : definitions.request_views) {
    for (const Feature& feature : view.features) {
      const auto* const rule = std::get_if<Predicted>(&feature.rule);
      if (rule == nullptr || !rule->model) continue;
      const std::string path = backup_path_of_model(rule->model->digest());
      const std::string& bytes = rule->model->bytes();
      if (!origins_.contains(path)) add("", path, {bytes.size(), bytes});
    }
  }
}

Result<void> BackupPoint::hold_warm_store(Committer& committer) {
  if (auto* const shared = dynamic_cast<MetadataStore*>(&tiers_.store)) {
    HS_LET(hold_, BackupHold::place(*shared));
    rows_.emplace(RowExport::Origin{tiers_.store, tiers_.backend, committer.tombstones(),
                                    committer.dead_letters(), tiers_.warm.get()});
    listing_.has_rows = true;
    return {};
  }
  HS_LET(HeldFiles held, dynamic_cast<StoreInFiles&>(tiers_.store).hold_files());
  HS_LET(warm_, FileTree::at(held.folder.native()));
  held_files_ = std::move(held.hold);
  for (HeldFiles::File& file : held.files) {
    add(kBackupWarm, file.name, {file.bytes, std::move(file.content)});
  }
  return {};
}

void BackupPoint::add(std::string_view folder, std::string_view path, Origin origin) {
  listing_.files.push_back({fmt::format("{}{}", folder, path), origin.bytes});
  origins_.emplace(listing_.files.back().name, std::move(origin));
}

Result<void> BackupPoint::add_cold_files() {
  HS_LET(const std::vector<ColdFile> listed, listed_cold_files(tiers_.store));
  for (const ColdFile& file : listed) add(kBackupCold, file.path, {file.bytes});
  HS_LET(const auto states, wait(load_snapshot_states(tiers_.backend)));
  for (const auto& [day, state] : states) {
    if (state == SnapshotState::kept) HS_TRY(add_snapshot(day));
  }
  return {};
}

// Whole or not at all, since its readers cannot tell a part from the whole.
Result<void> BackupPoint::add_snapshot(Day day) {
  const std::string folder = DayPartition(kSnapshotTable, day).uri();
  HS_LET(auto files, cold_.files_in(folder));
  std::erase_if(files, [](const FileTree::Entry& file) {
    return file.name != kSuccessFile && (!bucket_of_file(file.name) || file.bytes == 0);
  });
  if (files.empty()) {
    log(Level::warning, "a snapshot has been deleted", {{"day", Datum::string(format_day(day))}});
    return {};
  }
  HS_LET(const auto written, wait(load_file_statistics(tiers_.backend, day)));
  for (const std::string& name : written | std::views::keys) {
    if (std::ranges::contains(files, name, &FileTree::Entry::name)) continue;
    return fail(Code::unavailable, "{}/{} is missing or empty; {}", cold_.uri_of(folder), name,
                kSnapshotRemedy);
  }
  // By name, _SUCCESS follows the buckets' files, and so is restored after them.
  for (const auto& [name, bytes] : files) {
    add(kBackupCold, fmt::format("{}/{}", folder, name), {bytes});
  }
  return {};
}

// The events' files are checked by whoever has all their pieces.
Result<void> BackupPoint::verify(std::string_view path) const {
  if (absl::ConsumePrefix(&path, kBackupWarm)) {
    return rocks::verify_file(warm_->root(), std::string(path));
  }
  if (!is_snapshot_path(path) || path.ends_with(kSuccessFile)) return {};
  const std::string uri = cold_.uri_of(absl::StripPrefix(path, kBackupCold));
  const Result<void> whole = read_value_file(uri, [](const ValueRow&) { return Result<void>{}; });
  if (whole) return {};
  return fail(Code::unavailable, "cannot read a snapshot: {}; {}", whole.error().message,
              kSnapshotRemedy);
}

Result<std::string> BackupPoint::read(const std::string& path, std::uint64_t offset) const {
  const auto found = origins_.find(path);
  if (found == origins_.end()) {
    return fail(Code::not_found, "the backup has no file {}", excerpt(Datum::string(path)));
  }
  const auto& [bytes, content] = found->second;
  if (offset > bytes) return fail(Code::invalid_input, "offset: {} has {} bytes", path, bytes);
  if (!content.empty()) return content.substr(offset, kPieceBytes);
  if (offset == 0) HS_TRY(verify(path));

  std::string_view name = path;
  const FileTree& tree = absl::ConsumePrefix(&name, kBackupWarm) ? *warm_ : cold_;
  auto piece = tree.read(absl::StripPrefix(name, kBackupCold), offset,
                         std::min(bytes - offset, kPieceBytes));
  if (!piece) return fail(Code::unavailable, "cannot read the store: {}", piece.error().message);
  if (hold_) HS_TRY(hold_->check());
  return piece;
}

Result<std::string> BackupPoint::read_rows(std::uint64_t number) const {
  const std::scoped_lock lock(reading_rows_);
  if (!rows_) return "";
  if (number != next_piece_) return fail(Code::invalid_input, "piece: the next is {}", next_piece_);
  HS_LET(std::string piece, rows_->next());
  if (piece.empty()) {
    HS_LET(piece, last_rows());
    rows_.reset();
  }
  ++next_piece_;
  return piece;
}

Result<std::string> BackupPoint::last_rows() const {
  HS_LET(std::string piece, rows_->metadata());
  HS_TRY(hold_->check());
  // A replica whose clock is far ahead does not heed the hold.
  HS_LET(const std::vector<ColdFile> listed, listed_cold_files(tiers_.store));
  for (const ColdFile& file : listed) {
    if (origins_.contains(fmt::format("{}{}", kBackupCold, file.path))) continue;
    return fail(Code::unavailable, "maintenance wrote {} during the backup; run it again",
                file.path);
  }
  return piece;
}

}  // namespace hotspring
