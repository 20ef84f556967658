// What the hot tier's entities take, and which of them are packed or leave.
#include "features/hot/shed.h"
#include "features/hot/tier/packed_entity.h"
#include "features/hot/tier/shard.h"

namespace hotspring {
namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): it goes with the coroutine
Detached free_on(Workers& workers, [[maybe_unused]] HotEntity entity) { co_await workers.enter(); }

}  // namespace

std::size_t HotTier::demote(Time now) {
  std::size_t demoted = 0;
  std::vector<std::uint64_t> quiet;
  for (Shard& shard : shards_) {
    std::unique_lock lock(shard.mutex);
    for (auto next = shard.index.begin(); next != shard.index.end();) {
      HotEntry& entry = *next++;
      if (demote_if_due(shard, entry, now)) {
        ++demoted;
      } else if (!entry.is_packed()) {
        if (!entry.recently_changed && entry.counted() <= 2 * kMostPackedBytes) {
          quiet.push_back(entry.hash());
        }
        entry.recently_changed = false;
      }
    }
    lock.unlock();
    // One at a time, so that no read waits for them all.
    for (; !quiet.empty(); quiet.pop_back()) {
      const std::scoped_lock brief(shard.mutex);
      HotEntry* entry = shard.index.at(quiet.back());
      if (entry != nullptr && !entry->is_packed()) try_pack(shard, *entry);
    }
  }
  return demoted;
}

bool HotTier::demote_if_due(Shard& shard, HotEntry& entry, Time now) {
  const auto reason = entry.residency.reason_to_leave(rules_, now);
  if (reason == nullptr) return false;
  (counters_.*reason).add();
  remove(shard, entry);
  return true;
}

// The entry is open, and may be freed.
void HotTier::try_pack(Shard& shard, HotEntry& entry) {
  if (!can_pack(entry.open().entity)) return;
  thread_local std::string packed;
  packed.clear();
  pack_entity(entry.open().entity, packed);
  if (packed.size() > kMostPackedBytes) return;
  const std::size_t before = entry.counted();
  bytes_ += shard.index.replace(entry.with_packed(packed)).counted() - before;
}

// Gives the entry, or an open one in its place, whose new size is yet to be accounted for.
HotEntry& HotTier::opened(const EntityPlan& entity, Shard& shard, HotEntry& entry) {
  if (!entry.is_packed()) return entry;
  HotEntity unpacked = unpack_entity(entity, entry.packed());
  unpacked.is_shared = true;
  unpacked.resized = true;
  return shard.index.replace(entry.with_open({std::move(unpacked), entry.counted()}));
}

// For an open entry. Returns false if it has removed it, for which most of the others would have
// had to go.
bool HotTier::account(const EntityPlan& entity, Shard& shard, HotEntry& entry) {
  const std::size_t bytes = entry.measure();
  if (bytes > budget_ - (budget_ / 4)) {
    dispose(take_out(shard, entry), bytes);
    return false;
  }
  auto& [held, counted] = entry.open();
  if (bytes != counted) bytes_ += bytes - std::exchange(counted, bytes);
  held.resized = false;
  entry.recently_changed = true;
  // The next read does it.
  if (bytes > budget_ / 32 && must_shed(entity, held, budget_)) held.is_slow = true;
  return true;
}

// For an open entry.
HotEntity HotTier::take_out(Shard& shard, HotEntry& entry) {
  HotEntity taken = std::move(entry.open().entity);
  taken.is_shared = false;
  taken.is_slow = false;
  erase(shard, entry);
  return taken;
}

void HotTier::remove(Shard& shard, HotEntry& entry) {
  if (entry.is_packed()) return erase(shard, entry);
  const std::size_t bytes = entry.counted();
  dispose(take_out(shard, entry), bytes);
}

void HotTier::erase(Shard& shard, HotEntry& entry) {
  bytes_ -= entry.counted();
  --entities_;
  shard.index.erase(entry);
}

void HotTier::dispose(HotEntity entity, std::size_t bytes) {
  if (bytes >= kBriefBytes) free_on(workers_, std::move(entity));
}

// Second chance: an entity that was read since its last turn goes to the back instead.
void HotTier::evict_to_budget() {
  while (bytes_.load(std::memory_order_relaxed) > budget_) {
    Shard& shard = shards_[eviction_turn_++ % shards_.size()];
    const std::scoped_lock lock(shard.mutex);
    if (shard.index.size() == 0) continue;
    HotEntry& next = *shard.index.begin();
    if (next.recently_read) {
      next.recently_read = false;
      shard.index.send_to_back(next);
    } else {
      remove(shard, next);
      counters_.demoted_for_memory.add();
    }
  }
}

}  // namespace hotspring
