#pragma once

#include "features/replica/segment_store.h"
#include "features/warm/warm_tier.h"

namespace hotspring {

// A rewrite that is ready to be stored, with its new segments written.
struct Compacted {
  Partition next;
  std::vector<std::string> written;   // ids of segments, to delete if it is not stored
  std::vector<std::string> replaced;  // and if it is
};

// Merges the rewrite's events into the partition's segments, holding one of those at a time. Gives
// nothing if the partition was rewritten since it was read. The journal has been archived through
// `archived`. It blocks.
Result<std::optional<Compacted>> compact(SegmentStore& segments, SegmentNotes& notes,
                                         const Rewrite& rewrite, std::uint64_t archived);

}  // namespace hotspring
