#include "features/replica/shared_tier.h"

#include <ranges>

#include "base/hash.h"
#include "features/replica/compaction.h"
#include "features/replica/segment_notes.h"
#include "features/replica/timeline_rows.h"

// What maintenance does with shared timelines. What adds events to them is in add_blocks.cpp.
namespace hotspring {
namespace {

constexpr const char* kRetired = "retired";
constexpr std::size_t kPartitionsInRead = 64;
constexpr std::size_t kMostBusy = 10'000;

}  // namespace

SharedTier::SharedTier(Tiers& tiers, MetadataStore& store, HotCache* cache,
                       std::size_t segment_cache_bytes)
    : tiers_(tiers),
      store_(store),
      journal_(store,
               [this](std::uint64_t writer, const JournalEntry& entry) {
                 return apply(*view()->plan, writer, {&entry, 1});
               }),
      gate_(store.metadata_log(), cache),
      segments_(tiers.backend, segment_cache_bytes, tiers.counters) {}

void SharedTier::follow(std::shared_ptr<const Plan> plan) {
  view_.store(std::make_shared<View>(Epochs::load(store_.metadata_log()), std::move(plan)));
}

absl::flat_hash_set<std::string> SharedTier::take_busy() {
  const std::scoped_lock lock(busy_mutex_);
  return std::exchange(busy_, {});
}

void SharedTier::note_busy(const std::string& partition) {
  const std::scoped_lock lock(busy_mutex_);
  if (busy_.size() < kMostBusy) busy_.insert(partition);
}

Mutation SharedTier::retire(std::uint64_t timeline, Time wall) {
  return {Table::metadata_log, kRetired, sortable(timeline), sortable(to_micros(wall))};
}

bool SharedTier::has_retired_lately() const {
  const std::string lately =
      sortable(to_micros(tiers_.clock.wall_time() - std::chrono::minutes{10}));
  return std::ranges::any_of(store_.metadata_log().scan({Table::metadata_log, kRetired}),
                             [&](const Row& row) { return row.value > lately; });
}

bool SharedTier::is_retired(std::uint64_t timeline) const {
  return store_.metadata_log().get(Table::metadata_log, kRetired, sortable(timeline)).has_value();
}

std::uint64_t SharedTier::appended() const {
  const auto extents = load_extents(store_.metadata_log(), 0, UINT64_MAX);
  return std::max<std::uint64_t>(applied_,
                                 extents.empty() ? 0 : epoch_end(extents.rbegin()->first));
}

Result<Partition> SharedTier::read(std::uint64_t timeline, std::string_view key) {
  return read_named(partition_name(timeline, key));
}

Result<Partition> SharedTier::read_named(const std::string& name) {
  HS_LET(std::vector<Partition> one, read_stored({&name, 1}));
  return std::move(one.front());
}

Result<std::vector<Partition>> SharedTier::read_stored(std::span<const std::string> names) {
  std::uint64_t queries = 0;
  HS_LET(const auto packed,
         read_packed(store_, names.first(std::min(names.size(), kPartitionsInRead)), queries));
  std::vector<Partition> partitions;
  for (const auto& [name, rows] : std::views::zip(names, packed)) {
    HS_LET(partitions.emplace_back(), unpack_partition(name, rows));
  }
  return partitions;
}

Result<bool> SharedTier::open(Partition& partition,
                              const std::function<bool(const Segment&)>& chosen) {
  HS_LET(const auto opened, segments_.open(partition, chosen));
  return opened != SegmentStore::Opened::gone;
}

Result<std::vector<std::string>> SharedTier::rewrite(std::span<const Rewrite> rewrites) {
  return replace(rewrites, true);
}

Result<void> SharedTier::merge_blocks(std::span<const Rewrite> rewrites) {
  HS_TRY(replace(rewrites, false));
  return {};
}

Result<std::vector<std::string>> SharedTier::replace(std::span<const Rewrite> rewrites,
                                                     bool changes_events) {
  std::vector<std::string> lost;
  std::vector<const Partition*> uncached;
  std::vector<const Partition*> owners;
  std::vector<Compacted> made;
  std::vector<ConditionalPut> puts;
  SegmentNotes notes(tiers_.backend);
  for (const Rewrite& each : rewrites) {
    HS_LET(auto compacted, compact(segments_, notes, each, view()->epochs.archived));
    if (!compacted) {
      lost.push_back(each.partition.name);
      continue;
    }
    owners.push_back(&each.partition);
    notes.add(each.partition, compacted->replaced);
    // Without segments, loading it again is quick, and makes its key smaller.
    if (changes_events || compacted->next.options.closed.empty()) uncached.push_back(owners.back());
    puts.push_back(rewrite_rows(each.partition, std::exchange(compacted->next, {})));
    made.push_back(*std::move(compacted));
  }
  if (puts.empty()) return notes.clear().transform([&] { return lost; });
  HS_TRY(notes.save());
  HS_LET(const auto outcomes, wait(store_.put_if(puts, Durability::synced)));

  HS_TRY(store_.metadata_log().refresh());
  HS_LET(const CacheGate::Use use, gate_.for_writing());
  if (use.cache != nullptr && !uncached.empty()) {
    std::vector<CacheKey> keys;
    keys.reserve(uncached.size());
    for (const Partition* owner : uncached) keys.push_back(use.key(owner->name));
    HS_TRY(use.cache->drop(keys));
  }
  for (const auto& [owner, ids, outcome] : std::views::zip(owners, made, outcomes)) {
    HS_TRY(segments_.remove(*owner, outcome.applied ? ids.replaced : ids.written));
    if (!outcome.applied) lost.push_back(owner->name);
  }
  HS_TRY(notes.clear());
  return lost;
}

Result<void> SharedTier::remove_leftovers() {
  HS_TRY(journal_.remove_latecomers());
  return segments_.remove_orphans([this](const std::string& name) { return read_named(name); },
                                  tiers_.clock.wall_time());
}

std::vector<Metric> SharedTier::metrics() const {
  const auto counter = [](const char* name, const char* help, const Counter& count) {
    return Metric{name, help, Metric::Type::counter, {}, static_cast<double>(count.value())};
  };
  const Counters& counted = tiers_.counters;
  return {counter("hotspring_warm_queries_total",
                  "Queries that reads made of the shared warm store.", counted.warm_queries),
          counter("hotspring_hot_failures_total", "Calls to the shared hot tier that failed.",
                  counted.cache_failures),
          counter("hotspring_timelines_sealed_total", "Busy timelines whose blocks were merged.",
                  counted.timelines_compacted)};
}

}  // namespace hotspring
