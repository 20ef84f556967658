#pragma once

#include "features/hot/hold.h"
#include "features/read/visit.h"

namespace hotspring {

// Brings the visit's entity from the other tiers, as LoadedEntity::hold does each timeline. One
// that is large for a hot tier of `budget` bytes is shed as it comes, and so never whole in memory.
// It blocks.
Result<LoadedEntity> load_entity(Tiers& tiers, const EntityVisit& visit, Time earliest,
                                 std::size_t budget);

}  // namespace hotspring
