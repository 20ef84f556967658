// How an entity enters the hot tier, or is lent for long work, without missing an event.
#include <algorithm>

#include "features/hot/shed.h"
#include "features/hot/tier/shard.h"

namespace hotspring {
namespace {

// Returns false if the entity must be read again.
bool add_missed(const EntityPlan& plan, std::string_view key, HotEntity& entity,
                std::span<const MissedEvents> missed, Time now) {
  std::vector<Event> events;
  return std::ranges::all_of(missed, [&](const MissedEvents& each) {
    if (each.entity != &plan || each.key != key) return true;
    events.clear();
    for_each_event(each.packed, [&](const Event& event) { events.push_back(event); });
    return add_events(plan, entity, each.timeline, events, now);
  });
}

}  // namespace

Task<bool> HotTier::visit_patiently(const EntityPlan& entity, std::string_view key, Time now,
                                    const std::function<bool(HotEntity&)>& action) {
  for (bool claimed = false; !claimed; claimed = co_await claim_fill(entity, key)) {
    const Visited visited = try_visit(entity, key, now, action, nullptr);
    if (visited != Visited::not_yet) co_return visited == Visited::yes;
    co_await workers_.leave_event_loop();
  }
  std::optional<HotEntity> borrowed = borrow(entity, key);
  const bool answered = borrowed && action(*borrowed);
  finish_fill(entity, key, std::move(borrowed), now);
  co_return answered;
}

// For the holder of its fill.
std::optional<HotEntity> HotTier::borrow(const EntityPlan& entity, std::string_view key) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  HotEntry* entry = shard.index.find(hash, shapes_[entity.index], key);
  if (entry == nullptr) return std::nullopt;
  entry->residency.note_read();
  Fill& fill = *shard.find_fill(hash);
  fill.missed.clear();
  fill.missed_events = 0;
  fill.borrowed = entry->residency;
  return take_out(shard, opened(entity, shard, *entry));
}

bool HotTier::try_claim_fill(const EntityPlan& entity, std::string_view key) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  return shard.fills.try_emplace(hash).second;
}

HotTier::Claim HotTier::claim_fill(const EntityPlan& entity, std::string_view key) {
  return {*this, hash_of(entity, key)};
}

bool HotTier::Claim::await_suspend(std::coroutine_handle<> waiter) {
  Shard& shard = tier.shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  const auto [fill, is_first] = shard.fills.try_emplace(hash);
  owned = is_first;
  if (!is_first) fill->second.waiters.push_back(waiter);
  return !is_first;
}

void HotTier::finish_fill(const EntityPlan& entity, std::string_view key,
                          std::optional<HotEntity> loaded, Time now) {
  // Versions that were loaded for a far time would not serve the present.
  if (loaded && !loaded->move_to(entity, now)) loaded.reset();
  if (loaded) shed(entity, *loaded, budget_, {std::min(loaded->finalized_from, now), now});
  take_in(entity, key, std::move(loaded), now);
}

void HotTier::take_in(const EntityPlan& entity, std::string_view key, std::optional<HotEntity> held,
                      Time now) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  std::unique_lock lock(shard.mutex);
  bool usable = held.has_value();
  // Each round is shorter than the last, unless the writers are quicker than this.
  constexpr int kMostRounds = 16;
  for (int round = 0; usable && round < kMostRounds; ++round) {
    Fill& open = *shard.find_fill(hash);
    if (open.missed_events <= kBriefEvents) break;
    const std::vector<MissedEvents> missed = std::exchange(open.missed, {});
    open.missed_events = 0;
    lock.unlock();
    usable = add_missed(entity, key, *held, missed, now);
    lock.lock();
  }
  const Fill fill = std::move(shard.fills.extract(hash).mapped());
  if (usable && !fill.discarded && !retired_ && add_missed(entity, key, *held, fill.missed, now)) {
    if (HotEntry* old = shard.index.at(hash)) remove(shard, *old);
    const Residency residency = fill.borrowed.value_or(Residency(rules_, now, held->newest()));
    held->is_shared = true;
    HotEntry& entry = shard.index.insert(
        HotEntry::make_open(shapes_[entity.index], key, residency, {*std::exchange(held, {})}));
    ++entities_;
    if (account(entity, shard, entry) && !fill.borrowed) {
      counters_.fills.add();
      if (fill.missed.empty()) try_pack(shard, entry);
    }
  }
  lock.unlock();
  for (const std::coroutine_handle<> waiter : fill.waiters) workers_.resume(waiter);
  evict_to_budget();
}

}  // namespace hotspring
