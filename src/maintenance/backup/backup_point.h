#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/time.h"
#include "maintenance/backup/backup_hold.h"
#include "maintenance/backup/row_export.h"
#include "objects/file_tree.h"
#include "store/data_folder.h"

namespace hotspring {

class Committer;
struct Tiers;

// What a backup needs to know of a backup point.
struct BackupListing {
  Time taken;
  std::uint64_t data_format = kFormatVersion;
  std::vector<FileTree::Entry> files;  // by their paths in a backup, but whole
  bool has_rows = false;
};

// For a path in a backup.
bool is_snapshot_path(std::string_view path);

// What a backup copies. It holds an embedded store's warm files as they were at one instant, and
// whoever takes it must keep the cold ones from changing. Of a shared store it gives rows, and
// holds back the other replicas' maintenance. Safe to read from many threads. Every call blocks.
class BackupPoint {
 public:
  // For the maintenance thread, between steps. It needs the write lease.
  static Result<std::shared_ptr<const BackupPoint>> take(Tiers& tiers, Committer& committer);

  const BackupListing& listing() const { return listing_; }

  // The piece that starts at `offset`. Any path but those listed is Code::not_found. The first
  // piece of a damaged file of the warm store or of a snapshot is an error.
  Result<std::string> read(const std::string& path, std::uint64_t offset) const;
  // The next row piece, which must have that number. It is empty after the last.
  Result<std::string> read_rows(std::uint64_t number) const;

 private:
  struct Origin {
    std::uint64_t bytes = 0;
    std::string content;  // of one that is in no file
  };

  BackupPoint(Tiers& tiers, FileTree cold) : tiers_(tiers), cold_(std::move(cold)) {}

  void add(std::string_view folder, std::string_view path, Origin origin);
  void add_definitions(const Definitions& definitions);
  Result<void> hold_warm_store(Committer& committer);
  Result<void> add_cold_files();
  Result<void> add_snapshot(Day day);
  Result<void> verify(std::string_view path) const;
  Result<std::string> last_rows() const;

  Tiers& tiers_;
  FileTree cold_;
  BackupListing listing_;
  std::map<std::string, Origin> origins_;

  // Of an embedded store.
  std::optional<FileTree> warm_;
  std::shared_ptr<void> held_files_;

  // Of a shared one.
  std::unique_ptr<BackupHold> hold_;
  mutable std::mutex reading_rows_;
  mutable std::optional<RowExport> rows_;  // until the last has been read
  mutable std::uint64_t next_piece_ = 0;
};

}  // namespace hotspring
