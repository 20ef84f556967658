#pragma once

#include <optional>

#include "definitions/definitions.h"
#include "events/erasures/erased_events.h"
#include "events/erasures/tombstone_store.h"
#include "events/journal.h"
#include "events/letters/letter_store.h"
#include "store/metadata/metadata_store.h"

namespace hotspring {

// The sequence that a restored store gives to all that its cold files hold.
inline constexpr std::uint64_t kRestoredSequence = 1;

// Puts a RowExport's pieces in a store that nothing is using. Each is durable once a synced write
// follows, and may have been put before. Timelines are left to replay_cold_files. Every call
// blocks.
class RowImport {
 public:
  // Spans from `written_since` on were still coming while the rows were read.
  RowImport(Store& backend, const Clock& clock, const TraceSettings& traces, Time written_since);

  // It must come first.
  Result<void> add_metadata(std::string_view piece);
  // In their order. `journaled` counts the journal's entries in the earlier pieces.
  Result<void> add(std::string_view piece, std::uint64_t& journaled);

 private:
  Store& store() { return shared_ ? *shared_ : backend_; }
  Result<void> write(std::span<const Mutation> rows);
  Result<void> add_tombstones(std::span<const Mutation> rows);
  Result<void> add_letters(std::span<const Mutation> rows);
  Result<void> add_entries(std::span<const Mutation> rows, std::uint64_t& journaled);
  Result<std::string> events_that_count(const JournalEntry& entry);
  Result<void> add_rows(std::vector<Mutation> rows);
  Result<void> index_decisions(std::span<const Mutation> rows);

  Store& backend_;
  const Clock& clock_;
  const TraceSettings& traces_;
  Time written_since_;
  std::optional<MetadataStore> shared_;
  ErasedEvents::Shared erased_;
};

}  // namespace hotspring
