#pragma once

#include <rocksdb/db.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "base/result.h"

namespace hotspring::rocks {

// Left to itself, RocksDB refuses every write after an I/O error until it is opened again. This has
// it go on as soon as the disk works. Reads are not affected. Safe to call from many threads.
class Resumer final : public rocksdb::EventListener {
 public:
  // Call once the database is open.
  void watch(rocksdb::DB& db) { watched_ = &db; }

  // Call before each change. Fails, with the cause, for as long as the disk does.
  Result<void> resume(rocksdb::DB& db);

  // Call once the database's background work is cancelled, and before it is closed.
  void finish();

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status error,
                            bool* automatic) override;

 private:
  static constexpr std::chrono::milliseconds kLeastPause{50};

  Result<void> attempt(rocksdb::DB& db);

  std::atomic<rocksdb::DB*> watched_ = nullptr;
  std::atomic<bool> ever_failed_ = false;
  std::mutex mutex_;  // for the rest
  Result<void> outcome_;
  std::future<rocksdb::Status> under_way_;
  std::chrono::steady_clock::time_point patient_until_;
  std::chrono::steady_clock::time_point next_attempt_;
  std::chrono::milliseconds pause_ = kLeastPause;
};

}  // namespace hotspring::rocks
