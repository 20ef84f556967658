#pragma once

#include <string>
#include <vector>

#include "base/result.h"

// Delta, Iceberg and Hudi keep rows that were deleted or replaced in their files, and only their
// logs say which count. So their files must not be read one by one.
namespace hotspring {

// Code::invalid_input, with a way to load the table, if the file or folder lies in one.
// Code::unavailable if the store fails, or hides the folder where such a table would start.
Result<void> check_outside_tables(const std::string& uri);

// What list_objects gives, for a user's file or folder. It fails in the same way if that is, holds
// or lies in such a table.
Result<std::vector<std::string>> list_input(const std::string& uri);

}  // namespace hotspring
