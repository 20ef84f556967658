#pragma once

#include <span>
#include <string>

#include "store/store.h"

// A repair leaves dead rows in an embedded store's files, under partitions that no search for the
// event finds any more. So those are listed until they are purged. Every call blocks.
namespace hotspring {

// It must come before they are edited. A shared store, which compacts when it chooses, lists none.
Result<void> list_edited_partitions(Store& store, std::span<const std::string> partitions);
// A row under each one's name. With `more`, they are in about every file.
Result<Page> load_edited_partitions(Store& store);
Result<void> forget_edited_partitions(Store& store);

}  // namespace hotspring
