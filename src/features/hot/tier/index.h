#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <boost/intrusive/list.hpp>
#include <memory>
#include <string_view>

#include "features/hot/hot_entity.h"
#include "features/hot/residency.h"

namespace hotspring {

inline std::uint64_t entry_hash(std::uint64_t shape, std::string_view key) {
  return absl::HashOf(shape, key);
}

// An entity in the hot tier, packed or open. It is one block of memory: these members, the entity,
// and the key.
class HotEntry : public boost::intrusive::list_base_hook<
                     boost::intrusive::link_mode<boost::intrusive::normal_link>> {
 public:
  struct Open {
    HotEntity entity;
    std::size_t bytes = 0;  // as the tier last counted them
  };

  struct Free {
    void operator()(HotEntry* entry) const;
  };
  using Owner = std::unique_ptr<HotEntry, Free>;

  static Owner make_open(std::uint64_t shape, std::string_view key, const Residency& residency,
                         Open open);
  // With this one's key and history. `packed` is as pack_entity gave it.
  Owner with_packed(std::string_view packed) const;
  Owner with_open(Open open) const;

  bool is_packed() const { return is_packed_; }
  std::string_view packed() const { return {body(), body_size_}; }
  Open& open() { return *std::launder(reinterpret_cast<Open*>(this + 1)); }
  const Open& open() const { return *std::launder(reinterpret_cast<const Open*>(this + 1)); }
  std::string_view key() const { return {body() + body_size_, key_size_}; }
  std::uint64_t hash() const { return entry_hash(shape, key()); }

  // What it takes now, which takes a moment to add up.
  std::size_t measure() const;
  std::size_t counted() const { return is_packed_ ? measure() : open().bytes; }

  std::uint64_t shape;
  Residency residency;
  bool recently_read : 1 = true;
  bool recently_changed : 1 = true;  // or unpacked

 private:
  HotEntry(std::uint64_t of_shape, const Residency& its_residency)
      : shape(of_shape), residency(its_residency) {}

  // All but the body.
  static Owner allocate(std::uint64_t shape, std::string_view key, const Residency& residency,
                        std::size_t body_size);
  const char* body() const { return reinterpret_cast<const char*>(this + 1); }

  bool is_packed_ : 1 = true;
  std::uint16_t body_size_ = 0;
  std::uint32_t key_size_ = 0;
};

// Entries by hash, and in the order of their eviction. The hash is seeded anew in each process, and
// two entities with one hash only displace each other.
class HotIndex {
 public:
  using Queue = boost::intrusive::list<HotEntry, boost::intrusive::constant_time_size<false>>;

  HotEntry* at(std::uint64_t hash) const {
    const auto found = by_hash_.find(hash);
    return found != by_hash_.end() ? found->second.get() : nullptr;
  }
  HotEntry* find(std::uint64_t hash, std::uint64_t shape, std::string_view key) const {
    HotEntry* entry = at(hash);
    return entry != nullptr && entry->shape == shape && entry->key() == key ? entry : nullptr;
  }
  void prefetch(std::uint64_t hash) const { by_hash_.prefetch(hash); }

  // No other may have its hash. It goes to the back.
  HotEntry& insert(HotEntry::Owner entry);
  // Frees the one with that key, and takes its place.
  HotEntry& replace(HotEntry::Owner entry);
  void erase(HotEntry& entry);
  void send_to_back(HotEntry& entry);
  void swap(HotIndex& other) noexcept;

  std::size_t size() const { return by_hash_.size(); }
  // The next to be evicted first.
  Queue::iterator begin() { return queue_.begin(); }
  Queue::iterator end() { return queue_.end(); }

 private:
  absl::flat_hash_map<std::uint64_t, HotEntry::Owner> by_hash_;
  Queue queue_;
};

}  // namespace hotspring
