#pragma once

#include "maintenance/job.h"

namespace hotspring {

// Erases the archived decisions about entities that have been erased since, by their tombstones
// alone. No stored event need lead to one: its own may have been retracted, or lost a conflict.
Result<void> erase_covered_decisions(Job& job);

}  // namespace hotspring
