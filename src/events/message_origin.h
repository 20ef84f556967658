#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace hotspring {

// What every delivery of one broker's message has in common. It stands in for the id and the time
// of an event that lacks its own.
struct MessageOrigin {
  std::uint64_t id = 0;
  Time time = kNever;  // kNever if the message has none
  // The message's bytes if they are not its JSON, for a dead letter to keep.
  std::string_view encoded;

  // As the `options` of a dead letter. Any other options give nothing.
  std::string as_options() const;
  static std::optional<MessageOrigin> from_options(std::string_view options);
};

}  // namespace hotspring
