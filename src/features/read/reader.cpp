#include "features/read/reader.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "features/hot/finalize.h"
#include "features/hot/finished_values.h"
#include "features/hot/hot_tier.h"
#include "features/hot/load.h"
#include "features/hot/shed.h"
#include "features/memory_budget.h"
#include "features/read/visit.h"
#include "features/tiers.h"

namespace hotspring {
namespace {

// Answering before the entity is shared also builds its tiles outside the hot tier's lock. The
// second attempt has the summarised events too, and the last sheds none.
Result<LoadedEntity> load_and_act(Tiers& tiers, const EntityVisit& visit, std::size_t budget) {
  const std::array<std::pair<Time, std::size_t>, 3> attempts{
      {{std::min(visit.at, tiers.clock.now()), budget}, {kDawn, budget}, {kDawn, SIZE_MAX}}};
  for (const auto& [earliest, room] : attempts) {
    HS_LET(LoadedEntity loaded, load_entity(tiers, visit, earliest, room));
    if (!visit.action(loaded.entity)) continue;
    shed(*visit.entity, loaded.entity, budget, {visit.at, tiers.clock.now(), visit.listing});
    return loaded;
  }
  return fail(Code::unavailable, "the entity's events did not suffice for this read");
}

Counter& reads_from(Counters& counters, Tier tier) {
  if (tier == Tier::hot) return counters.hot_reads;
  return tier == Tier::warm ? counters.warm_reads : counters.cold_reads;
}

}  // namespace

Reader::Reader(Plan plan, Tiers& tiers) : Reader(std::move(plan), tiers, std::nullopt, false) {}

Reader::Reader(Plan plan, Tiers& tiers, std::optional<std::size_t> hot_budget, bool needs_checks)
    : plan_(std::move(plan)),
      tiers_(tiers),
      hot_(std::make_unique<HotTier>(
          plan_, hot_budget.value_or(memory_budget(plan_.definitions.tiers).hot), tiers.counters,
          tiers.workers)),
      needs_checks_(needs_checks) {}

Reader::~Reader() = default;

Time Reader::now() const { return tiers_.clock.now(); }
Workers& Reader::workers() const { return tiers_.workers; }

bool Reader::read_hot(const EntityPlan& entity, std::string_view key, std::optional<Time> as_of,
                      Reading& out, const Asked& asked) {
  if (needs_checks_) return false;
  const Time now = tiers_.clock.now();
  const Time at = as_of.value_or(now);
  const auto show = [&](std::string_view finalized) { out.fill(entity, finalized, at); };
  const bool found = hot_->visit(entity, key, now, {at, show}, [&](HotEntity& held) {
    return read_values(entity, key, held, at, now, asked, tiers_.counters, out);
  });
  if (found) tiers_.counters.hot_reads.add();
  return found;
}

void Reader::prefetch(const EntityPlan& entity, std::span<const std::string_view> keys) {
  if (!needs_checks_) hot_->prefetch(entity, keys);
}

EntityVisit Reader::reading_visit(const EntityPlan& entity, std::string_view key,
                                  std::optional<Time> as_of, Reading& out,
                                  const Asked& asked) const {
  const Time now = tiers_.clock.now();
  const EntityVisit::Listing later{
      entity.timelines.size() - 1, as_of.value_or(now), {kNever, 0}, SIZE_MAX};
  return {.entity = &entity,
          .key = key,
          .at = as_of.value_or(now),
          .listing = out.wants_later_writes() ? std::optional(later) : std::nullopt,
          .action = [this, &entity, key, as_of, now, &out, asked](HotEntity& held) {
            return read_values(entity, key, held, as_of.value_or(now), now, asked, tiers_.counters,
                               out);
          }};
}

Task<Result<void>> Reader::read(const EntityPlan& entity, std::string key,
                                std::optional<Time> as_of, Reading& out) {
  EntityVisit visit = reading_visit(entity, key, as_of, out, {});
  co_await visit_all({&visit, 1});
  co_return visit.outcome.transform([&](Tier tier) { out.set_tier(tier); });
}

Task<std::span<EntityRead>> Reader::read_all(std::span<EntityRead> reads) {
  std::vector<EntityRead*> missed;
  std::vector<EntityVisit> visits;
  for (EntityRead& each : reads) {
    if (read_hot(*each.entity, each.key, each.as_of, *each.reading, each.asked)) continue;
    missed.push_back(&each);
    visits.push_back(reading_visit(*each.entity, each.key, each.as_of, *each.reading, each.asked));
  }
  co_await visit_all(visits);
  for (const auto& [each, visit] : std::views::zip(missed, visits)) {
    if (visit.outcome) {
      each->reading->set_tier(*visit.outcome);
    } else {
      each->reading = std::unexpected(visit.outcome.error());
    }
  }
  co_return reads;
}

Task<Result<void>> Reader::read_to_edit(std::span<EditRead> reads) {
  std::vector<EntityVisit> visits;
  visits.reserve(reads.size());
  for (EditRead& each : reads) {
    const Time now = tiers_.clock.now();
    const EntityVisit::Listing later{each.entity->timelines.size() - 1, now, {kNever, 0}, SIZE_MAX};
    const auto action = [this, &each, now](HotEntity& held) {
      std::optional<std::string> writes = encode_if_written_after(*each.entity, held, now);
      if (!writes) return false;
      each.all_writes = *std::move(writes);
      const Asked asked = [&each](const EntityPlan& entity, std::string_view key, Wanted& wanted) {
        each.asked(entity, key, wanted);
        wanted.another_attribute = true;
        // One of those writes may delete that other one.
        if (!each.all_writes.empty()) wanted.all_attributes = true;
      };
      return read_values(*each.entity, each.key, held, now, now, each.asked ? asked : each.asked,
                         tiers_.counters, each.reading);
    };
    if (!needs_checks_ && hot_->visit(*each.entity, each.key, now, action)) {
      tiers_.counters.hot_reads.add();
    } else {
      visits.push_back({each.entity, each.key, now, later, action});
    }
  }
  co_await visit_all(visits);
  for (const EntityVisit& visit : visits) HS_CO_TRY(visit.outcome);
  co_return {};
}

void Reader::read_nobody(const EntityPlan& entity, std::optional<Time> as_of, Reading& out) const {
  HotEntity nobody;
  nobody.timelines.resize(entity.timelines.size());
  const Time now = tiers_.clock.now();
  read_values(entity, "", nobody, as_of.value_or(now), now, {}, tiers_.counters, out);
}

Task<std::span<EntityVisit>> Reader::visit_all(std::span<EntityVisit> visits) {
  if (!visits.empty()) co_await run_visits(visits);
  for (const EntityVisit& visit : visits) {
    if (visit.outcome) reads_from(tiers_.counters, *visit.outcome).add();
  }
  co_return visits;
}

Task<std::span<EntityVisit>> Reader::run_visits(std::span<EntityVisit> visits) {
  for (EntityVisit& visit : visits) visit.outcome = co_await visit_local(visit);
  co_return visits;
}

Task<Result<Tier>> Reader::visit_local(const EntityVisit& visit) {
  const EntityPlan& entity = *visit.entity;
  for (bool claimed = false; !claimed; claimed = co_await hot_->claim_fill(entity, visit.key)) {
    if (co_await hot_->visit_patiently(entity, visit.key, tiers_.clock.now(), visit.action)) {
      co_return Tier::hot;
    }
  }
  co_await tiers_.workers.leave_event_loop();
  Result<LoadedEntity> loaded = load_and_act(tiers_, visit, hot_->budget());
  if (abandoned_) loaded = fail(Code::unavailable, "the definitions changed during this read");
  std::optional<HotEntity> filled;
  if (loaded && !loaded->is_for_one_read) filled = std::move(loaded->entity);
  hot_->finish_fill(entity, visit.key, std::move(filled), tiers_.clock.now());
  co_return loaded.transform([](const LoadedEntity& each) { return each.tier; });
}

}  // namespace hotspring
