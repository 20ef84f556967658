#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <coroutine>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/threads/task.h"
#include "base/threads/workers.h"
#include "features/counters.h"
#include "features/hot/hot_entity.h"

namespace hotspring {

class HotEntry;

// Entities in this process's memory, within a budget. It is only a cache, but what it holds is
// complete: an entity enters by a fill, and from the moment that is claimed it gets every event.
// Long work on an entity takes it out in the same way, so that no other entity's reads wait, nor
// any write. A small entity is kept packed while nothing changes it. Safe to call from many
// threads; no call waits for I/O.
class HotTier {
 public:
  HotTier(const Plan& plan, std::size_t budget, Counters& counters, Workers& workers);
  ~HotTier();

  // Calls `action` under a lock if the entity is here, and gives its result; else false. It is
  // false too while the entity has work that was put off.
  bool visit(const EntityPlan& entity, std::string_view key, Time now,
             absl::FunctionRef<bool(HotEntity&)> action) {
    return try_visit(entity, key, now, action, nullptr) == Visited::yes;
  }
  // Spares a packed entity the unpacking: if it has all its values for `at`, and no attribute that
  // is written later, `show` gets them in place of the action, as finalize_entity gave them.
  struct Shortcut {
    Time at;
    absl::FunctionRef<void(std::string_view)> show;
  };
  bool visit(const EntityPlan& entity, std::string_view key, Time now, const Shortcut& shortcut,
             absl::FunctionRef<bool(HotEntity&)> action) {
    return try_visit(entity, key, now, action, &shortcut) == Visited::yes;
  }
  // As visit, but for work that was put off it leaves the event loop, and calls `action` again with
  // no lock.
  Task<bool> visit_patiently(const EntityPlan& entity, std::string_view key, Time now,
                             const std::function<bool(HotEntity&)>& action);

  // Starts to bring these entities into the processor's cache, for `visit` or else for `add` to a
  // timeline. Each is a chain of cache misses, which a few dozen can wait for together.
  void prefetch(const EntityPlan& entity, std::span<const std::string_view> keys,
                std::optional<std::size_t> timeline = std::nullopt);

  // Call it after the events are visible in the warm tier. A read sees all of them or none.
  void add(const EntityPlan& entity, std::string_view key, std::size_t timeline,
           std::span<const Event> events, Time now);

  struct Claim {
    HotTier& tier;
    std::uint64_t hash;
    bool owned = false;

    static bool await_ready() { return false; }
    bool await_suspend(std::coroutine_handle<> waiter);
    bool await_resume() const { return owned; }
  };

  // Awaiting it gives true if the caller is now to load the entity and call finish_fill. Otherwise
  // it has waited for another caller's fill.
  Claim claim_fill(const EntityPlan& entity, std::string_view key);
  // The same without waiting: false if another fill is under way.
  bool try_claim_fill(const EntityPlan& entity, std::string_view key);
  // `loaded` is nothing if the load failed. A large one takes long.
  void finish_fill(const EntityPlan& entity, std::string_view key, std::optional<HotEntity> loaded,
                   Time now);

  // Each also discards the fills under way.
  void drop(const EntityPlan& entity, std::string_view key);
  void clear();

  // Takes all of `earlier`'s entities at once, and leaves it answering nothing and taking nothing
  // in. Call it while no event is being added, and before this tier is used.
  void inherit(HotTier& earlier);
  // Removes the inherited entities that this plan computes otherwise. They get no events here, so
  // they must be gone before another tier inherits.
  void drop_outdated();

  // Removes the entities that the rules say should leave, and gives their number. Packs those that
  // have not changed since the last call.
  std::size_t demote(Time now);

  std::size_t entities() const { return entities_.load(); }
  std::size_t bytes() const { return bytes_.load(); }
  std::size_t budget() const { return budget_; }

 private:
  struct Shard;

  enum class Visited : std::uint8_t { yes, no, not_yet };

  Visited try_visit(const EntityPlan& entity, std::string_view key, Time now,
                    absl::FunctionRef<bool(HotEntity&)> action, const Shortcut* shortcut);
  std::optional<HotEntity> borrow(const EntityPlan& entity, std::string_view key);
  void take_in(const EntityPlan& entity, std::string_view key, std::optional<HotEntity> held,
               Time now);
  void dispose(HotEntity entity, std::size_t bytes);

  std::uint64_t hash_of(const EntityPlan& entity, std::string_view key) const;
  Shard& shard_of(std::uint64_t hash);
  void try_pack(Shard& shard, HotEntry& entry);
  HotEntry& opened(const EntityPlan& entity, Shard& shard, HotEntry& entry);
  bool account(const EntityPlan& entity, Shard& shard, HotEntry& entry);
  HotEntity take_out(Shard& shard, HotEntry& entry);
  void remove(Shard& shard, HotEntry& entry);
  void erase(Shard& shard, HotEntry& entry);
  bool demote_if_due(Shard& shard, HotEntry& entry, Time now);
  void evict_to_budget();

  TierSettings rules_;
  std::vector<std::uint64_t> shapes_;  // by entity
  std::size_t budget_;
  Counters& counters_;
  Workers& workers_;
  std::vector<Shard> shards_;
  std::atomic<bool> retired_ = false;
  // Writes to these would otherwise slow every core's reads of the members above.
  alignas(64) std::atomic<std::size_t> bytes_ = 0;
  std::atomic<std::size_t> entities_ = 0;
  std::atomic<std::size_t> eviction_turn_ = 0;
};

}  // namespace hotspring
