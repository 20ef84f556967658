#pragma once

#include <algorithm>
#include <vector>

#include "server/resp/command.h"

namespace hotspring::resp {

// Calls `visit` with each field that a command names of one of its keys. Returns false instead if
// it may see them all.
template <class Visit>
bool for_each_named_field(const Command& command, Args args, const Target& target,
                          const Visit& visit) {
  if (target.field.empty()) return command.for_each_field(args, visit);
  visit(target.field);
  return true;
}

// For Asked: adds what the command sees or changes of one of its keys. `keep` gives a name as it
// lasts until the read.
template <class Keep>
void want_fields(const Command& command, Args args, const Target& target, const Keep& keep,
                 Wanted& wanted) {
  const bool sees_features = std::ranges::contains(read_commands(), command.name, &Command::name);
  const auto want = [&](std::string_view name) {
    const auto feature = index_named(target.owner.entity->features, name);
    if (!feature) wanted.attributes.emplace_back(keep(name));
    if (feature && sees_features) wanted.features[*feature] = true;
  };
  if (for_each_named_field(command, args, target, want)) return;
  wanted.all_attributes = true;
  if (sees_features) wanted.add_all_features();
}

}  // namespace hotspring::resp
