#include "features/replica/segment_store.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "base/stored_time.h"
#include "features/replica/segment_notes.h"

namespace hotspring {
namespace {

// An id is the version that its rewrite started from, then a random number. It follows the owner's
// name in the name of the segment's partition.
constexpr std::size_t kSegmentIdBytes = 16;

// Release 0.1.0 leaves no notes, and nor may a replica that was paused and then killed.
constexpr Duration kListSegmentsEvery = std::chrono::days{7};
constexpr const char* kSegmentsListed = "segments/listed";

}  // namespace

Result<std::string> SegmentStore::write(const Partition& owner, std::string events,
                                        SegmentNotes& notes) {
  std::string id = sortable(owner.options.version) + sortable(random_id());
  notes.add(owner, {&id, 1});
  HS_TRY(notes.save());
  const Mutation row{Table::segments, owner.name + id, "", std::move(events)};
  HS_TRY(wait(store_.write(std::span(&row, 1), Durability::synced)));
  return id;
}

Result<std::optional<std::string>> SegmentStore::read(const Partition& owner,
                                                      const Segment& segment) {
  return wait(read_one(store_, Table::segments, owner.name + segment.id, ""));
}

Result<void> SegmentStore::remove(const Partition& owner, std::span<const std::string> ids) {
  std::vector<Mutation> rows;
  for (const std::string& id : ids) rows.push_back({Table::segments, owner.name + id});
  return rows.empty() ? Result<void>{} : wait(store_.write(rows, Durability::buffered));
}

Result<SegmentStore::Opened> SegmentStore::open(Partition& partition,
                                                const std::function<bool(const Segment&)>& chosen) {
  std::vector<std::string> ids;
  for (const Segment& segment : partition.options.closed) {
    if (chosen(segment)) ids.push_back(segment.id);
  }
  std::vector<Block> blocks(ids.size());
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const Bytes known = recall(ids[i]);
    if (known) blocks[i].events = *known;
    if (!known) missing.push_back(i);
  }
  for (const auto some : missing | std::views::chunk(32)) {
    std::vector<Scan> scans;
    for (const std::size_t i : some) scans.push_back({Table::segments, partition.name + ids[i]});
    HS_LET(std::vector<Page> pages, wait(store_.scan(scans)));
    counters_.warm_queries.add(scans.size());
    for (auto [i, page] : std::views::zip(some, pages)) {
      if (page.rows.empty()) return Opened::gone;
      blocks[i].events = page.rows.front().value;
      remember(ids[i], std::make_shared<std::string>(std::move(page.rows.front().value)));
    }
  }
  partition.blocks.insert_range(partition.blocks.begin(), blocks | std::views::as_rvalue);
  partition.options.opened.append_range(ids);
  std::ranges::sort(ids);
  std::erase_if(partition.options.closed,
                [&](const Segment& each) { return std::ranges::binary_search(ids, each.id); });
  return missing.empty() ? Opened::from_memory : Opened::from_store;
}

Result<void> SegmentStore::remove_orphans(const ReadOwner& read_owner, Time wall) {
  HS_TRY(remove_noted_orphans(read_owner));
  HS_LET(const auto listed, wait(read_one(store_, Table::catalog, kSegmentsListed, "")));
  if (listed && std::chrono::abs(wall - leading_time(*listed)) < kListSegmentsEvery) return {};
  HS_TRY(remove_any_orphans(read_owner));
  Mutation done{Table::catalog, kSegmentsListed, "", ""};
  put_signed(*done.value, to_micros(wall));
  return wait(write_one(store_, std::move(done), Durability::buffered));
}

Result<void> SegmentStore::remove_noted_orphans(const ReadOwner& read_owner) {
  HS_LET(const std::vector<SegmentNotes::Note> notes, SegmentNotes::load(store_));
  Partition owner;
  for (const auto& [name, version, removal] : notes) {
    if (name.size() <= kSegmentIdBytes) return damaged(Table::catalog);
    const std::string id = name.substr(name.size() - kSegmentIdBytes);
    if (owner.name + id != name) {
      HS_LET(owner, read_owner(name.substr(0, name.size() - id.size())));
    }
    // That rewrite may yet be stored.
    if (owner.options.version == version) continue;
    if (!std::ranges::contains(owner.options.closed, id, &Segment::id)) {
      HS_TRY(remove(owner, {&id, 1}));
    }
    HS_TRY(wait(write_one(store_, removal, Durability::buffered)));
  }
  return {};
}

Result<void> SegmentStore::remove_any_orphans(const ReadOwner& read_owner) {
  constexpr std::size_t kMostRemembered = 100'000;
  absl::flat_hash_set<std::string> listed;  // saves reading an owner for each of its segments
  for (std::optional<std::string> after;;) {
    HS_LET(const auto names, wait(store_.partitions(Table::segments, after, 1'000)));
    if (names.empty()) return {};
    after = names.back();
    for (const std::string& name : names) {
      const std::string id = name.substr(name.size() - kSegmentIdBytes);
      if (listed.contains(id)) continue;
      HS_LET(const Partition owner, read_owner(name.substr(0, name.size() - id.size())));
      if (listed.size() > kMostRemembered) listed.clear();
      for (const Segment& segment : owner.options.closed) listed.insert(segment.id);
      const bool may_be_listed = ByteReader(id).sortable() == owner.options.version;
      if (!listed.contains(id) && !may_be_listed) HS_TRY(remove(owner, {&id, 1}));
    }
  }
}

SegmentStore::Bytes SegmentStore::recall(const std::string& id) {
  std::unique_lock lock(mutex_);
  if (const auto found = young_.find(id); found != young_.end()) return found->second;
  const auto found = old_.extract(id);
  lock.unlock();
  if (!found) return nullptr;
  remember(id, found.mapped());
  return found.mapped();
}

void SegmentStore::remember(const std::string& id, Bytes events) {
  const std::scoped_lock lock(mutex_);
  young_bytes_ += events->size();
  young_[id] = std::move(events);
  if (young_bytes_ < cache_bytes_ / 2) return;
  old_ = std::exchange(young_, {});
  young_bytes_ = 0;
}

}  // namespace hotspring
