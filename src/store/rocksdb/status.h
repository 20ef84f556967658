#pragma once

#include <rocksdb/status.h>

#include "base/result.h"

namespace hotspring::rocks {

inline Result<void> checked(const rocksdb::Status& status) {
  if (status.ok()) return {};
  // RocksDB blames that, which we never use, when a file fails to open and then opens.
  if (status.ToString().contains("Direct I/O is not supported")) {
    return fail(Code::unavailable, "the warm store failed to open CURRENT once; check the disk");
  }
  return fail(Code::unavailable, "the warm store failed: {}", status.ToString());
}

}  // namespace hotspring::rocks
