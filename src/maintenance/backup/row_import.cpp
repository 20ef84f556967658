#include "maintenance/backup/row_import.h"

#include <ranges>

#include "events/decisions/decision_table.h"
#include "events/erasure_record.h"
#include "events/kafka_positions.h"
#include "events/replica/epochs.h"
#include "maintenance/backup/row_piece.h"
#include "maintenance/backup/tables.h"
#include "maintenance/records/erased_marks.h"
#include "traces/spans/queue.h"

namespace hotspring {
namespace {

// Well within what a shared store takes for one partition at once.
constexpr std::size_t kImportedRows = 2'000;
constexpr std::size_t kImportedBytes = 2 * kMiB;
// Only the size of the indexer's rounds goes by it.
constexpr std::size_t kUsualSpanBytes = 64;

// Calls `write` with each run of rows.
Result<void> in_runs(std::span<const Mutation> rows,
                     const std::function<Result<void>(std::span<const Mutation>)>& write) {
  while (!rows.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0;
         count < std::min(rows.size(), kImportedRows) && bytes < kImportedBytes; ++count) {
      bytes += rows[count].clustering.size() + rows[count].value->size();
    }
    HS_TRY(write(rows.first(count)));
    rows = rows.subspan(count);
  }
  return {};
}

}  // namespace

RowImport::RowImport(Store& backend, const Clock& clock, const TraceSettings& traces,
                     Time written_since)
    : backend_(backend), clock_(clock), traces_(traces), written_since_(written_since) {
  if (backend.is_shared()) shared_.emplace(backend, clock);
}

Result<void> RowImport::write(std::span<const Mutation> rows) {
  return in_runs(rows, [&](std::span<const Mutation> run) {
    return wait(backend_.write(run, Durability::buffered));
  });
}

Result<void> RowImport::add_metadata(std::string_view piece) {
  HS_LET(std::vector<Mutation> rows, read_piece(piece));
  std::vector<ErasureRecord> erasures;
  for (const Mutation& row : rows) {
    if (row.table != Table::tombstones) continue;
    HS_LET(erasures.emplace_back(), decode_erasure({row.clustering, *row.value}));
  }
  erased_ = erased_events(erasures);
  if (shared_) {
    return in_runs(rows, [&](std::span<const Mutation> run) {
      return shared_->metadata_log().change([&] { return std::vector(std::from_range, run); });
    });
  }
  rows.push_back({Table::catalog, backup_tables::kCheckpoint, "", sortable(kRestoredSequence)});
  return write(rows);
}

Result<void> RowImport::add(std::string_view piece, std::uint64_t& journaled) {
  HS_LET(std::vector<Mutation> rows, read_piece(piece));
  if (rows.empty()) return {};
  // A piece has the rows of one step.
  const Mutation& first = rows.front();
  switch (first.table) {
    case Table::journal:
      return add_entries(rows, journaled);
    case Table::dead_letters:
      return add_letters(rows);
    case Table::tombstones:
      return add_tombstones(rows);
    default:
      if (first.table != Table::catalog || !first.partition.empty())
        return add_rows(std::move(rows));
      return wait(restore_kafka_positions(backend_, *first.value));
  }
}

Result<void> RowImport::add_tombstones(std::span<const Mutation> rows) {
  TombstoneMap stones;
  HS_TRY(read_tombstones(rows, stones));
  return TombstoneStore(store(), backend_).merge(std::move(stones));
}

Result<void> RowImport::add_letters(std::span<const Mutation> rows) {
  std::vector<DeadLetter> letters;
  for (const Mutation& row : rows) {
    HS_LET(letters.emplace_back(), decode_letter(*row.value));
  }
  return LetterStore(backend_).adopt(letters);
}

// A decision whose record came too late for the copy is left to be made again, as after a crash.
Result<std::string> RowImport::events_that_count(const JournalEntry& entry) {
  std::vector<Event> kept;
  std::vector<Event> erased;
  for_each_event(entry.events, [&](const Event& event) {
    (erased_ && erased_->contains(event.identity()) ? erased : kept).push_back(event);
  });
  HS_TRY(mark_erased_versions(backend_, entry.source, entry.fields, erased));
  if (entry.source.starts_with(kDecisionSourcePrefix)) {
    std::vector<Identity> outcomes;
    std::ranges::transform(kept, std::back_inserter(outcomes), &Event::identity);
    HS_LET(const auto records, DecisionTable(backend_, clock_).find_records(outcomes));
    std::set<Identity> recorded;
    for (const DecisionRecord& record : records) recorded.insert(record.event().identity());
    std::erase_if(kept, [&](const Event& event) { return !recorded.contains(event.identity()); });
  }
  std::string packed;
  for (const Event& event : kept) put_event(packed, event);
  return packed;
}

// On a shared store they are one round of a writer that has died, so a checkpoint applies them all.
Result<void> RowImport::add_entries(std::span<const Mutation> rows, std::uint64_t& journaled) {
  const std::uint64_t base = (shared_ ? epoch_start(Epochs{}.open) : 0) + kRestoredSequence + 1;
  const WriterLog log{.writer = base + journaled, .first = base + journaled};
  std::vector<Mutation> entries;
  for (const Mutation& row : rows) {
    HS_LET(const JournalEntry entry, read_entry(base + journaled++, *row.value));
    const SourceRules source{{.name = std::string(entry.source), .fields = entry.fields}};
    Batch batch{&source};
    HS_LET(batch.events, events_that_count(entry));
    if (batch.events.empty()) continue;
    Mutation& own = entries.emplace_back(append_to_journal(entry.sequence, batch));
    if (!shared_) continue;
    own.partition = log.partition();
    own.value->insert(0, sortable(log.first));
  }
  if (shared_ && !entries.empty()) {
    entries.push_back(
        {Table::journal, roll_of(epoch_of(log.first)), sortable(log.writer), sortable(log.first)});
  }
  return write(entries);
}

Result<void> RowImport::add_rows(std::vector<Mutation> rows) {
  std::vector<Mutation> queued;
  for (Mutation& row : rows) {
    row.ttl = backup_tables::ttl_of(row, traces_);
    // Calls and reports were read first, and may lack it.
    if (row.table == Table::spans && traces::block_time(row.partition) >= written_since_) {
      const traces::QueueEntry entry{{row.partition},
                                     1 + (row.value->size() / kUsualSpanBytes),
                                     traces::block_time(row.partition)};
      queued.push_back(traces::queue_row(entry, clock_.wall_time()));
    }
  }
  HS_TRY(write(queued));
  HS_TRY(write(rows));
  return rows.front().table == Table::decisions ? index_decisions(rows) : Result<void>{};
}

Result<void> RowImport::index_decisions(std::span<const Mutation> rows) {
  const DecisionTable table(backend_, clock_);
  for (const auto some : rows | std::views::chunk(kImportedRows)) {
    HS_LET(const std::vector<DecisionRecord> records, DecisionTable::records_among(some));
    if (!records.empty()) HS_TRY(table.index(addresses_of(records)));
  }
  return {};
}

}  // namespace hotspring
