#pragma once

#include <memory>

#include "base/threads/workers.h"
#include "definitions/definitions.h"
#include "store/store.h"

namespace hotspring::cli {

// The shared warm store of `settings`, or null if nothing has used it. It never creates one.
Result<std::unique_ptr<Store>> open_used_store(const Definitions& settings, Workers& workers);

}  // namespace hotspring::cli
