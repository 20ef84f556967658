#include "maintenance/sweep/agenda.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "maintenance/sweep/edited_partitions.h"

namespace hotspring {
namespace {

// Fewer than this wait for those of the next bucket.
constexpr std::size_t kWorthVisiting = 32'768;

// Its rows go by a round and a random number. So a delete that comes late takes no newer note.
std::string agenda_partition(std::size_t bucket) { return fmt::format("agenda/{}", bucket); }

TimelineSpec key_alone(TimelineSpec spec) {
  spec.fields.clear();
  spec.derived = derived_behind(spec.derived, spec.key);
  return spec;
}

class AgendaReader {
 public:
  AgendaReader(Store& store, std::size_t most, const AgendaSink& visit)
      : store_(store), most_(most), visit_(visit) {}

  Result<void> read_bucket(Scan scan, Page page) {
    if (page.rows.empty()) return {};
    scan.max_bytes = kMiB;
    while (true) {
      for (const Row& row : page.rows) {
        bytes_read_ += row.value.size();
        ByteReader reader(row.value);
        while (!reader.at_end()) names_.emplace(reader.sized());
        if (!reader.ok()) return damaged(Table::catalog);
      }
      if (!page.more) break;
      scan.from = key_after(page.rows.back().clustering);
      if (names_.size() >= most_) {
        read_.push_back({.table = scan.table, .partition = scan.partition, .until = scan.from});
        HS_TRY(flush());
      }
      HS_LET(page, wait(scan_page(store_, scan)));
    }
    read_.push_back({.table = scan.table, .partition = scan.partition, .until = scan.to});
    return names_.size() < std::min(most_, kWorthVisiting) ? Result<void>{} : flush();
  }

  Result<void> flush() {
    if (read_.empty()) return {};
    std::vector<std::string> names(names_.begin(), names_.end());
    names_ = {};
    std::ranges::sort(names);
    HS_TRY(visit_(std::move(names)));
    const std::vector<Mutation> done = std::exchange(read_, {});
    return wait(store_.write(done, Durability::buffered));
  }

  // Little else is written to that table, so a long agenda would stay on disk for long after.
  Result<void> free_disk() {
    if (store_.is_shared() || bytes_read_ < kMiB) return {};
    if (bytes_read_ < store_.bytes(Table::catalog) / 4) return {};
    return wait(store_.purge(Table::catalog));
  }

 private:
  Store& store_;
  std::size_t most_;
  const AgendaSink& visit_;
  absl::flat_hash_set<std::string> names_;
  std::vector<Mutation> read_;  // deletes the rows that they came from
  std::uint64_t bytes_read_ = 0;
};

}  // namespace

Result<AgendaNotes> AgendaNotes::open(Tiers& tiers) {
  HS_LET(SweepState state, SweepState::load(tiers.store));
  return AgendaNotes(tiers, std::move(state));
}

void AgendaNotes::add(std::string_view partition) {
  put_sized(buckets_.at(static_cast<unsigned char>(partition.back()) % kAgendaBuckets), partition);
  ++count_;
}

bool AgendaNotes::read_as(std::span<const TimelineSpec> timelines, std::string_view source,
                          std::span<const Field> fields) {
  feeds_.clear();
  for (const TimelineSpec& spec : timelines) {
    if (spec.source != source || !follows(spec.id)) continue;
    feeds_.emplace_back(spec.id, TimelineFeed(key_alone(spec), fields));
  }
  return !feeds_.empty();
}

void AgendaNotes::add_event(const Event& event) {
  for (auto& [timeline, feed] : feeds_) {
    if (feed.project(event) && seen_.insert(stable_hash(feed.key(), timeline)).second) {
      add(partition_name(timeline, feed.key()));
    }
  }
}

Result<void> AgendaNotes::add_file(std::span<const TimelineSpec> timelines, std::string_view source,
                                   const ColdFile& file, Time from, Time through) {
  std::vector<Field> fields;
  // Timelines may read one field in different types, while that changes.
  for (const TimelineSpec& spec : timelines) {
    fields = spec.key_inputs();
    if (!read_as({&spec, 1}, source, fields)) continue;
    HS_TRY(tiers_.cold.read_file(file, {.fields = fields, .from = from, .through = through},
                                 [&](const Event& event) -> Result<void> {
                                   add_event(event);
                                   return {};
                                 }));
  }
  if (count_ >= kWorthVisiting) HS_TRY(save());
  return {};
}

Result<std::uint64_t> AgendaNotes::save() {
  std::vector<Mutation> rows;
  const std::string clustering = sortable(state_.round) + sortable(random_id());
  for (std::size_t bucket = 0; bucket < kAgendaBuckets; ++bucket) {
    if (buckets_.at(bucket).empty()) continue;
    rows.push_back({Table::catalog, agenda_partition(bucket), clustering,
                    std::exchange(buckets_.at(bucket), {})});
  }
  seen_ = {};
  if (!rows.empty()) HS_TRY(wait(tiers_.backend.write(rows, Durability::buffered)));
  return std::exchange(count_, 0);
}

Result<void> note_for_sweep(Tiers& tiers, std::span<const std::string> partitions) {
  HS_TRY(list_edited_partitions(tiers.store, partitions));
  if (partitions.empty()) return {};
  HS_LET(AgendaNotes notes, AgendaNotes::open(tiers));
  for (const std::string& name : partitions) {
    if (notes.follows(timeline_of_partition(name))) notes.add(name);
  }
  HS_TRY(notes.save());
  return {};
}

Result<void> drain_agenda(Store& backend, std::uint64_t round, std::size_t most,
                          const AgendaSink& visit) {
  std::vector<Scan> scans;
  scans.reserve(kAgendaBuckets);
  for (std::size_t bucket = 0; bucket < kAgendaBuckets; ++bucket) {
    scans.push_back({.table = Table::catalog,
                     .partition = agenda_partition(bucket),
                     .to = sortable(round),
                     .max_rows = 16,
                     .max_bytes = 16 * kKiB});
  }
  HS_LET(std::vector<Page> pages, wait(backend.scan(scans)));
  AgendaReader reader(backend, most, visit);
  for (auto [scan, page] : std::views::zip(scans, pages)) {
    HS_TRY(reader.read_bucket(scan, std::move(page)));
  }
  HS_TRY(reader.flush());
  return reader.free_disk();
}

}  // namespace hotspring
