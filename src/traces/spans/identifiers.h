#pragma once

#include <string_view>

namespace hotspring::traces {

bool is_digits(std::string_view text);

// Whether a segment of a path holds a number, a UUID, an e-mail address or a token, and so names
// one thing or person rather than a route.
bool is_identifier(std::string_view segment);

}  // namespace hotspring::traces
