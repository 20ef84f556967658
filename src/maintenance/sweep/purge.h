#pragma once

#include "events/erasure_record.h"
#include "features/tiers.h"

// Takes deleted rows of timelines out of an embedded store's files. Every call blocks.
namespace hotspring {

Result<void> purge_all_timelines(Tiers& tiers);
// Only the erasures' partitions and the edited ones, if no other can have had their events.
Result<void> purge_erased_timelines(Tiers& tiers, std::span<const ErasureRecord> erasures);

}  // namespace hotspring
