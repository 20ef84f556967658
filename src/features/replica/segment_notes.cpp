#include "features/replica/segment_notes.h"

#include <ranges>
#include <utility>

#include "base/bytes.h"
#include "base/hash.h"

namespace hotspring {
namespace {

// A row's key is a slot, the owner's version and the segment's partition.
constexpr const char* kSegmentNotes = "segments/notes";
constexpr std::size_t kNotesSavedAtOnce = 4'096;

// A thread uses the slot that it has cleared again, so that all its deletes leave one mark.
std::uint64_t& cleared_slot() {
  thread_local std::uint64_t slot = 0;
  return slot;
}

}  // namespace

SegmentNotes::SegmentNotes(Store& store) : store_(store), slot_(std::exchange(cleared_slot(), 0)) {
  if (slot_ == 0) slot_ = 1 + (random_id() / 2);
}

void SegmentNotes::add(const Partition& owner, std::span<const std::string> ids) {
  const std::string start = sortable(slot_) + sortable(owner.options.version) + owner.name;
  for (const std::string& id : ids) {
    unsaved_.push_back({Table::catalog, kSegmentNotes, start + id, ""});
  }
}

Result<void> SegmentNotes::save() {
  const std::vector<Mutation> rows = std::exchange(unsaved_, {});
  for (const auto some : std::span(rows) | std::views::chunk(kNotesSavedAtOnce)) {
    has_rows_ = true;
    HS_TRY(wait(store_.write(some, Durability::synced)));
  }
  return {};
}

Result<void> SegmentNotes::clear() {
  const Mutation all{.table = Table::catalog,
                     .partition = kSegmentNotes,
                     .clustering = sortable(slot_),
                     .until = sortable(slot_ + 1)};
  if (has_rows_) HS_TRY(wait(write_one(store_, all, Durability::buffered)));
  cleared_slot() = slot_;
  return {};
}

Result<std::vector<SegmentNotes::Note>> SegmentNotes::load(Store& store) {
  std::vector<Note> notes;
  HS_TRY(wait(scan_all(store, {Table::catalog, kSegmentNotes}, [&](Row& row) -> Result<void> {
    ByteReader key(row.clustering);
    key.sortable();
    const std::uint64_t version = key.sortable();
    if (!key.ok()) return damaged(Table::catalog);
    notes.push_back(
        {std::string(key.rest()), version, {Table::catalog, kSegmentNotes, row.clustering}});
    return {};
  })));
  return notes;
}

}  // namespace hotspring
