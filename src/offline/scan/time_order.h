#pragma once

#include <span>

#include "base/time.h"

namespace hotspring {

struct TimedRecord {
  Time at;
  const char* body = nullptr;
};

// A stable sort by time, which is quickest for records that are a few sorted runs.
void order_by_time(std::span<TimedRecord> records);

}  // namespace hotspring
