#pragma once

#include <mutex>

#include "features/hot/hot_tier.h"
#include "features/hot/tier/index.h"

// What the files of HotTier share.
namespace hotspring {

inline constexpr std::size_t kShardBits = 8;
// More than these are not added or freed under a lock.
inline constexpr std::size_t kBriefEvents = 512;
inline constexpr std::size_t kBriefBytes = 256 * kKiB;

// Events that came while their entity was being loaded or was borrowed, and that it may lack.
struct MissedEvents {
  const EntityPlan* entity;
  std::string key;
  std::size_t timeline;
  std::string packed;
};

struct Fill {
  std::vector<MissedEvents> missed;
  std::size_t missed_events = 0;
  std::vector<std::coroutine_handle<>> waiters;
  std::optional<Residency> borrowed;  // that of the entity, if it was here
  bool discarded = false;
};

struct alignas(64) HotTier::Shard {
  std::mutex mutex;
  HotIndex index;
  absl::flat_hash_map<std::uint64_t, Fill> fills;  // by the same hash

  Fill* find_fill(std::uint64_t hash) {
    if (fills.empty()) return nullptr;
    const auto found = fills.find(hash);
    return found == fills.end() ? nullptr : &found->second;
  }
};

inline std::uint64_t HotTier::hash_of(const EntityPlan& entity, std::string_view key) const {
  return entry_hash(shapes_[entity.index], key);
}

inline HotTier::Shard& HotTier::shard_of(std::uint64_t hash) {
  return shards_[hash >> (64 - kShardBits)];
}

// Returns false if the entity must be read again.
bool add_events(const EntityPlan& plan, HotEntity& entity, std::size_t timeline,
                std::span<const Event> events, Time now);

}  // namespace hotspring
