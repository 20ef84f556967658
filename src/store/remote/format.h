#pragma once

#include <absl/strings/numbers.h>

#include <string_view>

#include "base/result.h"

namespace hotspring::remote {

// Refuses a keyspace or a table, as `noun` says, that a newer release has written.
inline Result<void> check_format_version(std::string_view noun, std::string_view name,
                                         std::string_view stored, unsigned newest) {
  if (unsigned version = 0; absl::SimpleAtoi(stored, &version) && version <= newest) return {};
  return fail(Code::invalid_definition,
              "the {} '{}' has format version {}, and this program reads up to {}: upgrade it",
              noun, name, stored, newest);
}

}  // namespace hotspring::remote
