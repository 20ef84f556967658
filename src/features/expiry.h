#pragma once

#include <string_view>

#include "events/manifest.h"
#include "features/attributes.h"

namespace hotspring {

// Attributes are current values, however old their writes are, so `cold.keep` spares them.
inline bool can_expire(std::string_view source) { return !is_attribute_source(source); }

// The time before which the source's events have expired.
inline Time horizon_of(std::string_view source, const Manifest& manifest) {
  return can_expire(source) ? manifest.horizon : kDawn;
}

}  // namespace hotspring
