#pragma once

#include <span>

#include "maintenance/job.h"

// An erased record keeps a mark, so that its versions stay out under any key. A backup may have
// read the marks before an erasure whose record it has, so a restore derives those again from the
// erased events. Each call is durable once a synced write follows, may be repeated, and blocks.
namespace hotspring {

// For erased `events` of the source, with rows of `fields`. It passes over any that are no
// versions.
Result<void> mark_erased_versions(Store& store, std::string_view source,
                                  std::span<const Field> fields, std::span<const Event> events);

// For those of the unfinished erasures that are in cold files. The table of versions must be whole.
Result<void> mark_erased_archives(Job& job);

}  // namespace hotspring
