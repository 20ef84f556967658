#include "features/read/asked.h"

#include "features/plan/plan.h"

namespace hotspring {

void Wanted::add_stored(const ReadPlan& reads, const EntityPlan& entity) {
  for (const ReadPlan::Step& step : reads.steps) {
    const auto* stored = std::get_if<ReadPlan::Stored>(&step.rule);
    if (stored == nullptr || reads.visits[step.visit].entity != entity.index) continue;
    if (const auto* feature = std::get_if<std::size_t>(&stored->name)) {
      features[*feature] = true;
    } else {
      attributes.emplace_back(std::get<std::string>(stored->name));
    }
  }
}

}  // namespace hotspring
