#pragma once

#include <filesystem>
#include <string>

#include "base/result.h"

namespace hotspring::rocks {

// Reads one of the files that hold_files gave, and fails with its name if it is damaged. The logs
// among those hold only what was written after that call began. It blocks.
Result<void> verify_file(const std::filesystem::path& folder, const std::string& name);

}  // namespace hotspring::rocks
