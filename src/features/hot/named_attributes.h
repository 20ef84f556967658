#pragma once

#include <string>

#include "features/hot/hot_entity.h"
#include "features/read/asked.h"

// An entity may have any number of attributes, as a Redis hash has fields. A read that names a few
// looks those up in the tiles, and so costs the same however many there are.
namespace hotspring {

// About 150 or more. With fewer, to finalize and cache them all serves later reads better.
bool has_many_attributes(const HotEntity& entity);

// Copies `finalized`, which finalize_entity gave for `at`, with only the wanted attributes in place
// of any that it has. Returns false if that needs events which are not held, or is put off.
bool with_named_attributes(const EntityPlan& plan, HotEntity& entity, std::string_view finalized,
                           Time at, const Wanted& wanted, std::string& out);

}  // namespace hotspring
