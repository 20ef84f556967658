#pragma once

#include <rocksdb/status.h>

#include "base/result.h"

namespace hotspring::rocks {

inline Result<void> checked(const rocksdb::Status& status) {
  if (status.ok()) return {};
  return fail(Code::unavailable, "the warm store failed: {}", status.ToString());
}

}  // namespace hotspring::rocks
