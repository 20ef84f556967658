#include "features/hot/finished_values.h"

#include <ranges>

#include "features/hot/finalize.h"
#include "features/hot/named_attributes.h"

namespace hotspring {
namespace {

// With fewer events, all the features cost little more than a few, and serve every later read.
constexpr std::size_t kBusyEvents = 1'024;
// To copy a byte of finished values, and to render it, as Effort counts.
constexpr std::size_t kShownByteCost = 3;
// To show so many cached bytes is quicker than to choose among them.
constexpr std::size_t kShownWhole = 4 * kKiB;

bool is_busy(const HotTimeline& held) { return held.busy || held.recent.size() > kBusyEvents; }

// Adds what the wanted features are computed from.
void add_inputs(const EntityPlan& plan, Wanted& wanted) {
  const auto is_wanted = [&](std::size_t feature) -> bool { return wanted.features[feature]; };
  if (std::ranges::any_of(plan.linked, is_wanted)) wanted.add_stored(plan.linked_reads, plan);
  for (const DerivedPlan& derived : plan.derived | std::views::reverse) {
    if (!is_wanted(derived.feature)) continue;
    for (const auto& input : derived.inputs) {
      if (const auto* feature = std::get_if<std::size_t>(&input)) {
        wanted.features[*feature] = true;
      } else {
        wanted.attributes.emplace_back(std::get<std::string>(input));
      }
    }
  }
}

void find_wanted(const EntityPlan& plan, std::string_view key, const HotEntity& held,
                 const Asked& asked, Wanted& wanted) {
  const bool names = asked && has_many_attributes(held);
  const bool chooses = names || (asked && std::ranges::any_of(held.timelines, is_busy));
  wanted.features.assign(plan.features.size(), !chooses);
  wanted.attributes.clear();
  wanted.all_attributes = !names;
  wanted.another_attribute = false;
  if (!chooses) return;
  asked(plan, key, wanted);
  add_inputs(plan, wanted);
}

bool show(const EntityPlan& plan, HotEntity& held, std::string_view finalized, Time at,
          Reading& out) {
  if (held.puts_off(finalized.size() * kShownByteCost)) return false;
  out.fill(plan, finalized, at);
  if (!out.wants_later_writes()) return true;
  std::optional<std::string> writes = encode_if_written_after(plan, held, at);
  if (!writes) return false;
  if (!writes->empty()) out.show_later_writes(*std::move(writes));
  return true;
}

bool show_wanted(const EntityPlan& plan, HotEntity& held, std::string_view finalized, Time at,
                 const Wanted& wanted, Reading& out) {
  if (wanted.all_attributes) return show(plan, held, finalized, at, out);
  thread_local std::string named;
  return with_named_attributes(plan, held, finalized, at, wanted, named) &&
         show(plan, held, named, at, out);
}

void cache(HotEntity& held, const std::string& finalized, const std::vector<bool>& has, Time at,
           Time until) {
  held.finalized_from = at;
  // A long map would keep the reads that ask for less off the event loop, until the next event.
  const auto has_moving = [](const HotTimeline& each) {
    return each.busy && !each.busy->scopes.empty();
  };
  if (finalized.size() * kShownByteCost > Effort::kBrief &&
      std::ranges::any_of(held.timelines, has_moving)) {
    held.finalized_until = kDawn;
    return;
  }
  if (finalized.size() > held.finalized.capacity()) {
    std::string(finalized).swap(held.finalized);  // exact
  }
  held.finalized = finalized;
  held.finalized_until = until;
  if (!std::ranges::contains(has, false)) {
    held.finalized_only.reset();
  } else if (held.finalized_only) {
    *held.finalized_only = has;
  } else {
    held.finalized_only = std::make_unique<std::vector<bool>>(has);
  }
}

}  // namespace

bool read_values(const EntityPlan& plan, std::string_view key, HotEntity& held, Time at, Time now,
                 const Asked& asked, Counters& counters, Reading& out) {
  const bool is_cached = held.finalized_from <= at && at < held.finalized_until;
  if (is_cached && !held.finalized_only && held.finalized.size() <= kShownWhole) {
    return show(plan, held, held.finalized, at, out);
  }

  thread_local Wanted wanted;
  thread_local std::vector<bool> lacks;  // these two as Demand::wanted
  thread_local std::vector<bool> has;
  find_wanted(plan, key, held, asked, wanted);
  lacks = wanted.features;
  lacks.push_back(wanted.all_attributes);
  has = lacks;
  for (std::size_t i = 0; is_cached && i < has.size(); ++i) {
    if (held.finalized_only && !(*held.finalized_only)[i]) continue;
    has[i] = true;
    lacks[i] = false;
  }
  if (is_cached && !std::ranges::contains(lacks, true)) {
    return show_wanted(plan, held, held.finalized, at, wanted, out);
  }

  thread_local std::string finalized;
  Effort effort(held.is_shared);
  std::optional<Time> until = finalize_entity(plan, held, {at, now, &lacks}, effort, finalized);
  if (!until) return false;
  counters.values_computed.add();
  if (is_cached) {
    finalized.append(held.finalized, finalized_header_size(plan));
    until = std::min(*until, held.finalized_until);
  }
  // A read of several entities fixes its time first, so the present can be a moment ago.
  if (at == now || (at < now && (is_cached || held.finalized_until <= at))) {
    cache(held, finalized, has, at, *until);
  }
  if (!show_wanted(plan, held, finalized, at, wanted, out)) return false;
  out.set_effort(effort.spent());
  return true;
}

}  // namespace hotspring
