#include "maintenance/backup/backup_writer.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/system/test_points.h"
#include "cold/checksummed_file.h"
#include "cold/cold_storage.h"
#include "maintenance/backup/layout.h"

namespace hotspring {
namespace {

// Nothing if there is no such file.
Result<std::optional<std::uint64_t>> size_if_there(const FileTree& place, std::string_view path) {
  const Result<std::uint64_t> size = place.size(path);
  if (!size && size.error().code == Code::not_found) return std::nullopt;
  return size;
}

// No store writes such a path twice, and no other store has it.
bool never_changes(std::string_view path) {
  return path.starts_with(kBackupCold) && !is_snapshot_path(path);
}

Result<void> verify_cold_file(std::string_view path, std::string_view content) {
  const Result<void> whole = ChecksummedFile::verify(content);
  if (whole) return {};
  return fail(Code::unavailable, "the store's cold file {}: {}; put it back from an earlier backup",
              path.substr(kBackupCold.size()), whole.error().message);
}

class BackupWriter {
 public:
  BackupWriter(const FileTree& place, const BackupSource& source, const CopyProgress& progress)
      : place_(place), source_(source), progress_(progress) {}

  Result<BackupContents> run() {
    for (const auto& [path, bytes] : source_.listing.files) {
      HS_TRY(check_backup_path(path));
      total_ += bytes;
    }
    HS_TRY(take_over());
    for (const FileTree::Entry& file : source_.listing.files) HS_TRY(copy(file));
    // Last, so that it has what was written meanwhile.
    if (source_.listing.has_rows) HS_TRY(copy_rows());
    HS_TRY(put(std::string(kBackupContents), contents_.encode()));
    HS_TRY(remover_.remove(std::string(kBackupUnfinished)));
    return contents_;
  }

 private:
  // What an earlier attempt left may hold what has since been erased.
  Result<void> take_over() {
    HS_LET(const auto size, size_if_there(place_, kBackupUnfinished));
    std::string intent = attempt_;
    std::set<std::string_view> kept;
    for (const auto& [path, bytes] : source_.listing.files) {
      if (path.starts_with(kBackupCold)) intent += path + '\n';
      if (never_changes(path)) kept.insert(path);
    }
    if (size) HS_TRY(remove_earlier_files(*size, kept));
    resumes_ = size.has_value();
    return place_.put(std::string(kBackupUnfinished), intent);
  }

  Result<void> remove_earlier_files(std::uint64_t size, const std::set<std::string_view>& kept) {
    HS_LET(const std::string earlier, place_.read(kBackupUnfinished, 0, size));
    for (const std::string_view path : absl::StrSplit(earlier, '\n')) {
      if (check_backup_path(path) && !kept.contains(path))
        HS_TRY(remover_.remove(std::string(path)));
    }
    for (const std::string_view folder : {kBackupWarm, kBackupRows, kBackupModels}) {
      HS_LET(const auto files, place_.files_in(folder.substr(0, folder.size() - 1)));
      for (const FileTree::Entry& file : files) {
        HS_TRY(remover_.remove(fmt::format("{}{}", folder, file.name)));
      }
    }
    return {};
  }

  Result<void> copy(const FileTree::Entry& file) {
    const auto& [path, bytes] = file;
    HS_LET(const auto earlier,
           resumes_&& never_changes(path) ? size_if_there(place_, path) : std::nullopt);
    if (earlier == bytes) {
      HS_LET(const std::string content, place_.read(path, 0, bytes));
      if (ChecksummedFile::verify(content)) {
        contents_.files.push_back({path, bytes, sha256(content)});
        progress_(done_ += bytes, total_);
        return {};
      }
    }
    const bool in_pieces = path.starts_with(kBackupWarm);
    std::string content;
    for (std::uint64_t offset = 0; offset == 0 || offset < bytes; offset += kPieceBytes) {
      HS_LET(const std::string piece, source_.read(path, offset));
      if (piece.size() != std::min(bytes - offset, kPieceBytes)) {
        return fail(Code::unavailable, "a piece of {} came with the wrong length", path);
      }
      content += piece;
      progress_(done_ += piece.size(), total_);
      if (!in_pieces && content.size() < bytes) continue;
      if (never_changes(path)) HS_TRY(verify_cold_file(path, content));
      HS_TRY(add(in_pieces ? fmt::format("{}.{}", path, offset / kPieceBytes) : path, content));
      content.clear();
    }
    return {};
  }

  Result<void> copy_rows() {
    for (std::uint64_t number = 0;; ++number) {
      HS_LET(const std::string piece, source_.read_rows(number));
      if (piece.empty()) return {};
      HS_TRY(add(fmt::format("{}{}", kBackupRows, number), piece));
      progress_(done_ += piece.size(), total_ += piece.size());
    }
  }

  Result<void> add(std::string path, std::string_view content) {
    HS_TRY(put(path, content));
    kill_point();
    contents_.files.push_back({std::move(path), content.size(), sha256(content)});
    return {};
  }

  Result<void> put(const std::string& path, std::string_view content) const {
    HS_LET(const std::string writing, place_.read(kBackupUnfinished, 0, attempt_.size()));
    if (writing == attempt_) return place_.put(path, content);
    return fail(Code::unavailable, "another backup has taken over {}", place_.root());
  }

  const FileTree& place_;
  const BackupSource& source_;
  const CopyProgress& progress_;
  ColdStorage remover_{place_.root(), 0};
  std::string attempt_ = fmt::format("attempt {:016x}\n", random_id());
  BackupContents contents_{source_.listing.data_format, source_.listing.taken};
  bool resumes_ = false;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace

Result<void> check_unused(const FileTree& place) {
  HS_LET(const auto found, place.any_file());
  if (!found) return {};
  HS_LET(const auto unfinished, size_if_there(place, kBackupUnfinished));
  HS_LET(const auto contents, size_if_there(place, kBackupContents));
  if (unfinished && !contents) return {};
  return fail(Code::invalid_input, "a backup needs a new or empty place, but {} exists", *found);
}

Result<BackupContents> write_backup(const FileTree& place, const BackupSource& source,
                                    const CopyProgress& progress) {
  return BackupWriter(place, source, progress).run();
}

}  // namespace hotspring
