#include "events/message_origin.h"

#include "base/bytes.h"
#include "base/stored_time.h"

namespace hotspring {
namespace {

constexpr std::string_view kOriginTag = "message:";

}  // namespace

std::string MessageOrigin::as_options() const {
  std::string options(kOriginTag);
  put_fixed(options, id);
  put_signed(options, to_micros(time));
  return options;
}

std::optional<MessageOrigin> MessageOrigin::from_options(std::string_view options) {
  if (!options.starts_with(kOriginTag)) return std::nullopt;
  ByteReader reader(options.substr(kOriginTag.size()));
  return MessageOrigin{reader.fixed(), read_time(reader)};
}

}  // namespace hotspring
