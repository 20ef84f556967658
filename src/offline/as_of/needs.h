#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/plan/plan.h"
#include "offline/scan/entity_scan.h"

namespace hotspring {

// What it takes to compute the values that one visit reads of its entities. They are kept by slot:
// first the entity's features, then `attributes`, and then `past_limit`.
struct EntityNeeds {
  // With `marks_limit`, to pass limits.distinct is no error.
  EntityNeeds(const Plan& whole, const ReadPlan& reads, const ReadPlan::Visit& visit,
              bool marks_limit = false);

  std::size_t slots() const { return features.size() + attributes.size() + (past_limit ? 1 : 0); }
  std::size_t slot_of(const std::variant<std::size_t, std::string>& input) const;

  const EntityPlan& plan;
  std::vector<std::size_t> outputs;  // the slot of each of the visit's stored steps
  std::vector<bool> features;        // those asked for, and those that they are derived from
  std::vector<std::string> attributes;
  std::vector<TimelineNeed> timelines;
  // If it marks the limit, and a feature can pass it: one more output, which is true where one did.
  std::optional<std::size_t> past_limit;
};

}  // namespace hotspring
