#pragma once

#include <string>

#include "definitions/definitions.h"

namespace hotspring {

// A backup's definitions: the schema, and the settings that say what is kept, and for how long. So
// a store that is restored by them deletes only what its original would. They hold no credentials.
std::string definitions_file(const Definitions& definitions);

}  // namespace hotspring
