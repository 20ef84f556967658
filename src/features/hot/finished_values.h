#pragma once

#include "features/counters.h"
#include "features/hot/hot_entity.h"
#include "features/read/asked.h"
#include "features/read/reading.h"

namespace hotspring {

// Fills `out` with the entity's values at `at`: from those that it has cached, and by computing
// those that it lacks. Returns false if finalize_entity gives nothing, or the work is put off.
bool read_values(const EntityPlan& plan, std::string_view key, HotEntity& held, Time at, Time now,
                 const Asked& asked, Counters& counters, Reading& out);

}  // namespace hotspring
