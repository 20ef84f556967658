#include "features/hot/tier/index.h"

#include <algorithm>

namespace hotspring {

static_assert(alignof(HotEntry::Open) <= alignof(HotEntry));

void HotEntry::Free::operator()(HotEntry* entry) const {
  if (!entry->is_packed()) std::destroy_at(&entry->open());
  std::destroy_at(entry);
  ::operator delete(entry);
}

HotEntry::Owner HotEntry::allocate(std::uint64_t shape, std::string_view key,
                                   const Residency& residency, std::size_t body_size) {
  auto* block = static_cast<char*>(::operator new(sizeof(HotEntry) + body_size + key.size()));
  std::ranges::copy(key, block + sizeof(HotEntry) + body_size);
  Owner made(new (block) HotEntry(shape, residency));
  made->body_size_ = static_cast<std::uint16_t>(body_size);
  made->key_size_ = static_cast<std::uint32_t>(key.size());
  return made;
}

HotEntry::Owner HotEntry::make_open(std::uint64_t shape, std::string_view key,
                                    const Residency& residency, Open open) {
  Owner made = allocate(shape, key, residency, sizeof open);
  new (made.get() + 1) Open(std::move(open));
  made->is_packed_ = false;
  return made;
}

HotEntry::Owner HotEntry::with_packed(std::string_view packed) const {
  Owner made = allocate(shape, key(), residency, packed.size());
  std::ranges::copy(packed, reinterpret_cast<char*>(made.get() + 1));
  made->recently_read = recently_read;
  return made;
}

HotEntry::Owner HotEntry::with_open(Open open) const {
  Owner made = make_open(shape, key(), residency, std::move(open));
  made->recently_read = recently_read;
  return made;
}

std::size_t HotEntry::measure() const {
  constexpr std::size_t kInIndex = 24;
  std::size_t bytes = kInIndex + sizeof *this + body_size_ + key_size_;
  if (!is_packed_) bytes += open().entity.bytes();
  return bytes + (bytes / 8);  // allocators round sizes up
}

HotEntry& HotIndex::insert(HotEntry::Owner entry) {
  HotEntry& added = *entry;
  by_hash_.emplace(added.hash(), std::move(entry));
  queue_.push_back(added);
  return added;
}

HotEntry& HotIndex::replace(HotEntry::Owner entry) {
  HotEntry::Owner& held = by_hash_.at(entry->hash());
  queue_.insert(queue_.erase(queue_.iterator_to(*held)), *entry);
  held = std::move(entry);
  return *held;
}

void HotIndex::erase(HotEntry& entry) {
  queue_.erase(queue_.iterator_to(entry));
  by_hash_.erase(entry.hash());
}

void HotIndex::send_to_back(HotEntry& entry) {
  queue_.erase(queue_.iterator_to(entry));
  queue_.push_back(entry);
}

void HotIndex::swap(HotIndex& other) noexcept {
  by_hash_.swap(other.by_hash_);
  queue_.swap(other.queue_);
}

}  // namespace hotspring
