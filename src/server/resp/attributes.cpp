#include "server/resp/attributes.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "server/resp/values.h"

namespace hotspring::resp {

std::span<const Attribute> attribute_named(const Reading& reading, std::string_view name) {
  return std::ranges::equal_range(reading.attributes(), name, {}, &Attribute::name);
}

std::span<const Attribute> attributes_of(const Target& target) {
  return target.field.empty() ? target.reading->attributes()
                              : attribute_named(*target.reading, target.field);
}

bool is_declared(const Target& target, std::string_view name) {
  return index_named(target.owner.entity->attributes, name).has_value();
}

Datum value_to_write(const Target& target, std::string_view name, std::string_view text) {
  return is_declared(target, name) ? Datum::string(text) : typed(text);
}

Result<void> check_writable(const Call& call, const Target& target) {
  if (target.field.empty()) return {};
  return call.edit->check(target.slot, target.field, Datum{});
}

Result<void> remove_attributes(const Call& call, const Target& target) {
  std::vector<std::string> names;
  for (const Attribute& attribute : attributes_of(target)) names.emplace_back(attribute.name);
  for (const std::string_view name : target.reading->unseen()) {
    if (target.field.empty() || name == target.field) names.emplace_back(name);
  }
  // The last go first, so that none of the others has to move.
  for (const std::string& name : names | std::views::reverse) {
    // One whose name a pending feature has taken can no longer be written.
    if (!call.edit->check(target.slot, name, Datum{})) continue;
    HS_TRY(call.edit->set(target.slot, name, Datum{}));
  }
  return {};
}

Result<Time> parse_expiry(const Call& call, std::string_view number, TimeUnit unit,
                          std::int64_t least) {
  HS_LET(const std::int64_t count, integer_argument(number));
  // Any time that has passed will do for one that is further back.
  const std::int64_t bounded = std::clamp<std::int64_t>(count, 0, to_micros(kNever) / unit.micros);
  const Time origin = unit.from_now ? call.target().reading->at() : Time{};
  const Time expires = origin + Duration{bounded * unit.micros};
  if (count < least || !is_writable(expires)) {
    return fail(Code::invalid_input, "invalid expire time in '{}' command",
                absl::AsciiStrToLower(call.args.front()));
  }
  return expires;
}

}  // namespace hotspring::resp
