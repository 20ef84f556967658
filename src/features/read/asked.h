#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace hotspring {

struct EntityPlan;
struct ReadPlan;

// What a read will look at, of one entity.
struct Wanted {
  std::vector<bool> features;
  std::vector<std::string_view> attributes;  // they outlive the read, and may repeat
  bool all_attributes = false;
  // If the attributes expire together, also one more that is set. So an edit can tell whether it
  // has deleted the last.
  bool another_attribute = false;

  void add_all_features() { features.assign(features.size(), true); }
  // What the plan's visits read of that entity.
  void add_stored(const ReadPlan& reads, const EntityPlan& entity);
};

// Adds to `wanted`. Only a busy entity, or one with many attributes, calls it, and its reading may
// then lack whatever those do not need. An empty one asks for all.
using Asked = std::function<void(const EntityPlan& entity, std::string_view key, Wanted& wanted)>;

}  // namespace hotspring
