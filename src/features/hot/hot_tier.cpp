#include "features/hot/hot_tier.h"

#include <algorithm>

#include "features/hot/shape.h"
#include "features/hot/tier/packed_entity.h"
#include "features/hot/tier/shard.h"

namespace hotspring {
namespace {

void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t kLine = 64;
  const auto* bytes = static_cast<const char*>(start);
  for (std::size_t i = 0; i < size; i += kLine) __builtin_prefetch(bytes + i);
  if (size > 0) __builtin_prefetch(bytes + size - 1);
}

}  // namespace

bool add_events(const EntityPlan& plan, HotEntity& entity, std::size_t timeline,
                std::span<const Event> events, Time now) {
  // Or the versions that take effect between two reads could be too many to move.
  if (HotTimeline& held = entity.timelines[timeline]; held.versions) {
    held.move_to(plan.timelines[timeline], now, true);
  }
  return std::ranges::all_of(events, [&](const Event& event) {
    return entity.add(plan.timelines[timeline], timeline, event);
  });
}

HotTier::HotTier(const Plan& plan, std::size_t budget, Counters& counters, Workers& workers)
    : rules_(plan.definitions.tiers),
      budget_(budget),
      counters_(counters),
      workers_(workers),
      shards_(std::size_t{1} << kShardBits) {
  std::ranges::transform(plan.entities, std::back_inserter(shapes_), shape_of);
}

HotTier::~HotTier() = default;

HotTier::Visited HotTier::try_visit(const EntityPlan& entity, std::string_view key, Time now,
                                    absl::FunctionRef<bool(HotEntity&)> action,
                                    const Shortcut* shortcut) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  std::unique_lock lock(shard.mutex);
  HotEntry* entry = shard.index.find(hash, shapes_[entity.index], key);
  if (entry == nullptr) {
    const Fill* fill = shard.find_fill(hash);
    return fill != nullptr && fill->borrowed ? Visited::not_yet : Visited::no;
  }
  if (retired_ || demote_if_due(shard, *entry, now)) return Visited::no;
  if (!entry->is_packed() && entry->open().entity.is_slow) return Visited::not_yet;
  entry->residency.note_read();
  entry->recently_read = true;
  if (entry->is_packed()) {
    if (const auto values = shortcut != nullptr ? finished_values_at(entry->packed(), shortcut->at)
                                                : std::nullopt) {
      shortcut->show(*values);
      return Visited::yes;
    }
    entry = &opened(entity, shard, *entry);
  }
  HotEntity& held = entry->open().entity;
  Visited visited = Visited::yes;
  if (!action(held)) visited = held.is_slow ? Visited::not_yet : Visited::no;
  if (held.resized) {
    account(entity, shard, *entry);
    lock.unlock();
    evict_to_budget();
  }
  return visited;
}

void HotTier::prefetch(const EntityPlan& entity, std::span<const std::string_view> keys,
                       std::optional<std::size_t> timeline) {
  if (entities() == 0) return;
  thread_local std::vector<std::uint64_t> hashes;
  hashes.clear();
  for (const std::string_view key : keys) {
    Shard& shard = shard_of(hashes.emplace_back(hash_of(entity, key)));
    const std::scoped_lock lock(shard.mutex);
    shard.index.prefetch(hashes.back());
  }
  // Each pass follows one more pointer, and forgets the entities that have nothing behind it.
  const auto pass = [&](auto follow) {
    std::erase_if(hashes, [&](std::uint64_t hash) {
      Shard& shard = shard_of(hash);
      const std::scoped_lock lock(shard.mutex);
      const HotEntry* entry = shard.index.at(hash);
      return entry == nullptr || !follow(*entry);
    });
  };
  // A packed entry's finished values mostly end within as many bytes, but its key comes last.
  static constexpr std::size_t kVector = 32;
  static constexpr std::size_t kOpenBytes = sizeof(HotEntry) + sizeof(HotEntry::Open) + kVector;
  static constexpr std::size_t kMost = 512;
  pass([](const HotEntry& entry) {
    prefetch_bytes(&entry, kOpenBytes);
    return true;
  });
  const auto root = [&](const HotEntry& entry) {
    return !entry.is_packed() && entry.shape == shapes_[entity.index]
               ? entry.open().entity.timelines[*timeline].recent.root()
               : nullptr;
  };
  pass([&](const HotEntry& entry) {
    if (entry.is_packed()) {
      // memcmp loads a whole vector, however short the key.
      prefetch_bytes(entry.key().data(), std::clamp(entry.key().size(), kVector, kMost));
      const std::size_t size = entry.packed().size();
      prefetch_bytes(entry.packed().data(), timeline ? size : std::min(size, kMost / 2));
    } else if (!timeline) {
      const std::string& finalized = entry.open().entity.finalized;
      prefetch_bytes(finalized.data(), std::min(finalized.size(), kMost));
    } else if (const auto* node = root(entry)) {
      prefetch_bytes(node, sizeof *node);
      return true;
    }
    return false;
  });
  pass([&](const HotEntry& entry) {
    const auto* node = root(entry);
    if (node != nullptr && !node->packed.empty()) prefetch_bytes(&node->packed.back(), 64);
    return false;
  });
}

void HotTier::add(const EntityPlan& entity, std::string_view key, std::size_t timeline,
                  std::span<const Event> events, Time now) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  std::unique_lock lock(shard.mutex);
  Fill* const fill = shard.find_fill(hash);
  if (fill != nullptr) {
    MissedEvents& missed = fill->missed.emplace_back(&entity, std::string(key), timeline);
    for (const Event& event : events) put_event(missed.packed, event);
    fill->missed_events += events.size();
    if (fill->borrowed) fill->borrowed->note_event(now);
  }
  HotEntry* entry = shard.index.find(hash, shapes_[entity.index], key);
  if (entry == nullptr) return;
  entry = &opened(entity, shard, *entry);
  entry->residency.note_event(now);
  if (events.size() > kBriefEvents && fill == nullptr) {
    shard.fills[hash].borrowed = entry->residency;
    std::optional<HotEntity> borrowed = take_out(shard, *entry);
    lock.unlock();
    if (!add_events(entity, *borrowed, timeline, events, now)) {
      dispose(*std::exchange(borrowed, {}), kBriefBytes);
    }
    return take_in(entity, key, std::move(borrowed), now);
  }
  if (!add_events(entity, entry->open().entity, timeline, events, now)) {
    return remove(shard, *entry);
  }
  account(entity, shard, *entry);
  lock.unlock();
  evict_to_budget();
}

void HotTier::drop(const EntityPlan& entity, std::string_view key) {
  const std::uint64_t hash = hash_of(entity, key);
  Shard& shard = shard_of(hash);
  const std::scoped_lock lock(shard.mutex);
  if (Fill* fill = shard.find_fill(hash)) fill->discarded = true;
  if (HotEntry* entry = shard.index.find(hash, shapes_[entity.index], key)) remove(shard, *entry);
}

void HotTier::clear() {
  for (Shard& shard : shards_) {
    HotIndex removed;  // freed after the lock is released
    const std::scoped_lock lock(shard.mutex);
    for (auto& [hash, fill] : shard.fills) fill.discarded = true;
    for (const HotEntry& entry : shard.index) bytes_ -= entry.counted();
    entities_ -= shard.index.size();
    removed.swap(shard.index);
  }
}

void HotTier::inherit(HotTier& earlier) {
  earlier.retired_ = true;
  for (std::size_t i = 0; i < shards_.size(); ++i) {
    Shard& theirs = earlier.shards_[i];
    const std::scoped_lock lock(theirs.mutex);
    shards_[i].index.swap(theirs.index);
  }
  bytes_ = earlier.bytes_.exchange(0);
  entities_ = earlier.entities_.exchange(0);
}

void HotTier::drop_outdated() {
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    for (auto next = shard.index.begin(); next != shard.index.end();) {
      HotEntry& entry = *next++;
      if (!std::ranges::contains(shapes_, entry.shape)) remove(shard, entry);
    }
  }
  evict_to_budget();
}

}  // namespace hotspring
