#include "maintenance/backup/tables.h"

#include <algorithm>

#include "events/first_arrivals.h"
#include "events/versions/record_rows.h"
#include "traces/context.h"

namespace hotspring::backup_tables {
namespace {

// What is queued comes before what the indexer makes of it, and that before the spans themselves.
constexpr std::array kFirstTables{Table::catalog,        Table::span_queue, Table::reports,
                                  Table::recent_reports, Table::call_index, Table::calls};
constexpr std::array kLastTables{Table::first_arrivals};

constexpr std::array kUncopiedTables{
    // These have one form for every store: see row_export.cpp.
    Table::journal, Table::dead_letters, Table::tombstones, Table::cold_files, Table::file_lists,
    // A restore derives these again.
    Table::timelines, Table::segments, Table::decision_index,
    // These are about the processes that use a store.
    Table::metadata_log, Table::locks};

constexpr auto kAgreedPartitions =
    std::to_array<std::string_view>({"catalog", "sources", "type_changes", "revisions", "joins"});
// Of the catalog, up to any slash. They are about one store's timelines, processes or consumers.
constexpr auto kOwnPartitions =
    std::to_array<std::string_view>({kCheckpoint, "backfills", "agenda", "census", "members",
                                     "leases", "parts", "kafka", "segments"});

}  // namespace

std::vector<Table> before_journal() {
  std::vector<Table> tables(std::from_range, kFirstTables);
  for (std::size_t i = 0; i < kTableNames.size(); ++i) {
    const auto table = static_cast<Table>(i);
    if (!std::ranges::contains(kFirstTables, table) && !std::ranges::contains(kLastTables, table) &&
        !std::ranges::contains(kUncopiedTables, table)) {
      tables.push_back(table);
    }
  }
  return tables;
}

std::vector<Table> after_journal() { return {std::from_range, kLastTables}; }

Scan decision_notes() { return {Table::decisions, "unfinished"}; }

std::optional<Scan> rows_to_copy(Table table, std::string partition) {
  if (table == Table::catalog) {
    const std::string_view kind = std::string_view(partition).substr(0, partition.find('/'));
    if (std::ranges::contains(kOwnPartitions, kind)) return std::nullopt;
    if (std::ranges::contains(kAgreedPartitions, kind)) return std::nullopt;
  }
  // A record's deliveries are derived again, under the new store's sequences.
  if (table == Table::versions && partition.size() == record_partition("", "").size()) {
    const std::string mark = StoredRecord{.erased = ErasedVersions{}}.save_erased().clustering;
    return Scan{table, std::move(partition), mark, key_after(mark)};
  }
  return Scan{table, std::move(partition)};
}

bool is_copied(const Scan& scan, const Row& row) {
  return scan.table != Table::catalog || row.clustering != "lease";
}

std::span<const std::string_view> agreed_partitions() { return kAgreedPartitions; }

Duration ttl_of(const Mutation& row, const TraceSettings& traces) {
  // A row may be about a day that begins a day from now.
  constexpr Duration kMargin = traces::kMostAhead + std::chrono::days{1} + traces::kGrace;
  switch (row.table) {
    case Table::first_arrivals:
      return first_arrival_ttl(row.partition, *row.value);
    case Table::spans:
    case Table::span_search:
    case Table::trace_index:
    case Table::value_index:
    case Table::calls:
    case Table::call_index:
    case Table::call_changes:
      return traces.keep + kMargin;
    case Table::recent_reports:
      return std::max({traces.keep, traces.keep_minutes, traces.keep_hours}) + kMargin;
    default:
      return {};
  }
}

}  // namespace hotspring::backup_tables
