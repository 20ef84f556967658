#pragma once

#include <rocksdb/options.h>

#include <cstdint>
#include <filesystem>
#include <memory>

#include "base/result.h"

namespace hotspring::rocks {

// RocksDB takes a damaged or missing log for one that a power cut ended, and opens without the
// writes that follow. This file tells the two apart: it has a sequence number that was synced. It
// is never synced itself, since an older number only notices less. Safe to call from many threads.
class SyncedMark {
 public:
  explicit SyncedMark(int file) : file_(file) {}
  SyncedMark(const SyncedMark&) = delete;
  SyncedMark& operator=(const SyncedMark&) = delete;
  ~SyncedMark();

  // Every write up to `sequence` must be on disk.
  void record(std::uint64_t sequence) const;

 private:
  int file_;
};

// A failed write tears the log, and resuming then flushes one family after another. RocksDB refuses
// to open what a kill leaves in between, unless this note has told us to expect it.
Result<void> note_torn_log(const std::filesystem::path& folder);
// Call once every family is flushed.
Result<void> forget_torn_log(const std::filesystem::path& folder);

// Call before opening the database in `folder` with `options`, and `forget_torn_log` after. If it
// has lost writes that were synced, this fails and changes nothing, where opening would delete what
// is left of the logs.
Result<std::unique_ptr<SyncedMark>> prepare_recovery(const std::filesystem::path& folder,
                                                     rocksdb::DBOptions& options);

}  // namespace hotspring::rocks
