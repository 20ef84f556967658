#include "offline/reads/join_step.h"

#include <algorithm>
#include <ranges>

#include "features/plan/read_planner.h"
#include "offline/reads/level_reads.h"
#include "offline/reads/stored_needs.h"

namespace hotspring {
namespace {

bool may_pass_limit(const Plan& plan, const ReadPlan& reads) {
  return may_pass_fan_out(plan, reads) ||
         std::ranges::any_of(reads.visits, [&](const ReadPlan::Visit& visit) {
           return !visit.stored.empty() && EntityNeeds(plan, reads, visit, true).past_limit;
         });
}

// A row that passes a limit has only nulls, but one join's limit is not its neighbours'. So where
// that can happen, each join is a step of its own.
JoinStage wanted_part(const Plan& plan, const Source& source, const JoinStage& stage,
                      std::span<const Field> wanted) {
  const bool one_by_one = may_pass_limit(plan, stage.reads);
  JoinStage part;
  ReadPlanner planner(plan);
  for (const Join& join : source.joins) {
    const std::string& column = join.column.name;
    if (!index_named(stage.columns, column) || !index_named(wanted, column)) continue;
    planner.add_join(source, join);
    part.columns.push_back(join.column);
    if (one_by_one) break;
  }
  part.reads = planner.take();
  return part;
}

void add_stored(std::vector<WantedEvents>& stored, const Plan& plan, const WantedEvents& wanted) {
  const std::optional<JoinStep> step = last_join_step(plan, wanted);
  if (!step) {
    want_fields(stored, wanted.source, wanted.fields);
    return;
  }
  add_stored(stored, plan, step->before);
  for (const WantedEvents& looked_up : events_of_read(plan, step->reads)) {
    add_stored(stored, plan, looked_up);
  }
}

}  // namespace

std::optional<JoinStep> last_join_step(const Plan& plan, const WantedEvents& wanted) {
  const auto source = index_named(plan.definitions.sources, wanted.source);
  if (!source || !plan.has_joins) return std::nullopt;
  for (const JoinStage& stage : plan.joins[*source] | std::views::reverse) {
    const auto is_of_stage = [&](const Field& field) {
      return index_named(stage.columns, field.name).has_value();
    };
    if (std::ranges::none_of(wanted.fields, is_of_stage)) continue;
    JoinStep step{wanted_part(plan, plan.definitions.sources[*source], stage, wanted.fields),
                  wanted};
    std::vector<Field>& fields = step.before.fields;
    std::erase_if(fields, [&](const Field& field) {
      return index_named(step.columns, field.name).has_value();
    });
    for (const Field& input : step.reads.inputs) {
      if (!index_named(fields, input.name)) fields.push_back(input);
    }
    return step;
  }
  return std::nullopt;
}

std::vector<WantedEvents> stored_behind_joins(const Plan& plan,
                                              std::span<const WantedEvents> wanted) {
  std::vector<WantedEvents> stored;
  for (const WantedEvents& each : wanted) add_stored(stored, plan, each);
  return stored;
}

}  // namespace hotspring
