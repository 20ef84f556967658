#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "features/hot/hot_entity.h"

// A small entity as a run of bytes, which takes under half the memory of its trees. It can only
// show the values that it had finished; anything else needs it unpacked.
namespace hotspring {

inline constexpr std::size_t kMostPackedBytes = 4 * kKiB;

// Whether it is small, and has nothing that packing would lose.
bool can_pack(const HotEntity& entity);
void pack_entity(const HotEntity& entity, std::string& out);
// `plan` has the shape of the one that the entity was loaded by.
HotEntity unpack_entity(const EntityPlan& plan, std::string_view packed);

// All that finalize_entity would give at that time, if it has that. No attribute is written later.
inline std::optional<std::string_view> finished_values_at(std::string_view packed, Time at) {
  ByteReader reader(packed);
  const auto from = static_cast<std::int64_t>(reader.fixed());
  const auto until = static_cast<std::int64_t>(reader.fixed());
  if (to_micros(at) < from || to_micros(at) >= until) return std::nullopt;
  return reader.sized();
}

}  // namespace hotspring
