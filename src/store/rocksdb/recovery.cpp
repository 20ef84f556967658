#include "store/rocksdb/recovery.h"

#include <fcntl.h>
#include <rocksdb/db.h>
#include <unistd.h>

#include <bit>

#include "base/files.h"

namespace hotspring::rocks {
namespace {

// Only the default family is opened, which is empty, so the logs are read but nothing is kept.
Result<std::uint64_t> last_recoverable(const std::filesystem::path& folder) {
  std::unique_ptr<rocksdb::DB> db;
  rocksdb::Options options;
  options.max_file_opening_threads = 1;
  options.stats_dump_period_sec = 0;
  const rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder.string(), &db);
  if (!status.ok()) return fail(Code::unavailable, "the warm store failed: {}", status.ToString());
  return db->GetLatestSequenceNumber();
}

// A process that was killed leaves writes that were never synced. RocksDB replays them, and syncs
// only its new log. If a power cut then took them, it would drop the new log for the gap.
Result<void> sync_logs(const std::filesystem::path& folder) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".log") HS_TRY(sync_path(entry.path()));
  }
  if (error) return cannot("list", folder, error.value());
  return {};
}

}  // namespace

SyncedMark::~SyncedMark() { ::close(file_); }

void SyncedMark::record(std::uint64_t sequence) const {
  // A write that is torn then leaves the old high bytes, and so never too high a number.
  static_assert(std::endian::native == std::endian::little);
  std::ignore = ::pwrite(file_, &sequence, sizeof sequence, 0);
}

Result<std::unique_ptr<SyncedMark>> prepare_recovery(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  if (error) return cannot("create", folder, error.value());
  const std::filesystem::path path = folder / "SYNCED";
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (file < 0) return cannot("open", path);
  auto mark = std::make_unique<SyncedMark>(file);
  std::uint64_t synced = 0;
  if (::pread(file, &synced, sizeof synced, 0) < 0) return cannot("read", path);
  if (synced > 0) {
    HS_LET(const std::uint64_t recoverable, last_recoverable(folder));
    if (recoverable < synced) {
      return fail(Code::unavailable,
                  "the warm store has lost acknowledged writes: a .log or MANIFEST file in '{}' is "
                  "damaged or missing; put it back, restore a backup, or delete '{}' to go on "
                  "without them",
                  folder.native(), path.native());
    }
  }
  HS_TRY(sync_logs(folder));
  return mark;
}

}  // namespace hotspring::rocks
