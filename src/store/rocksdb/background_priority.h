#pragma once

#include <rocksdb/listener.h>
#include <sys/resource.h>
#include <unistd.h>

namespace hotspring::rocks {

// A flush takes a core for up to a tenth of a second. As the equal of the serving threads it would
// delay every request meanwhile, so it gets their idle time, and a tenth of a busy core. Should it
// fall behind, RocksDB makes the writers wait, which frees the core.
class BackgroundPriority final : public rocksdb::EventListener {
 public:
  void OnFlushBegin(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*job*/) override { lower(); }
  void OnCompactionBegin(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& /*job*/) override {
    lower();
  }

 private:
  // Both are called on RocksDB's own threads, and on Linux this sets the priority of one thread.
  static void lower() { ::setpriority(PRIO_PROCESS, ::gettid(), 10); }
};

}  // namespace hotspring::rocks
