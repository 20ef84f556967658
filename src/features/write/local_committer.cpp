#include "features/write/local_committer.h"

#include <ranges>

#include "events/repairs/retracted.h"
#include "events/type_changes.h"
#include "features/write/apply.h"

namespace hotspring {
namespace {

// The journal entries of one group. Small batches of a source share one, since an entry costs far
// more than an event, and its events wait for memory together.
class GroupEntries {
 public:
  explicit GroupEntries(std::uint64_t after) : after_(after) {}

  void add(const Batch& batch) {
    if (!entries_.empty() && entries_.back().source == batch.source &&
        entries_.back().bytes + batch.events.size() <= kLargestShared) {
      entries_.back().bytes += batch.events.size();
      rows_.back().value->append(batch.events);
      return;
    }
    entries_.push_back({batch.source, batch.events.size()});
    rows_.push_back(append_to_journal(after_ + entries_.size(), batch));
  }

  std::span<const Mutation> rows() const { return rows_; }

  JournalEntry entry(std::size_t index) const {
    const auto [source, bytes] = entries_[index];
    const std::string_view row = *rows_[index].value;
    return {after_ + index + 1, source->name, source->stored_fields(),
            row.substr(row.size() - bytes)};
  }

 private:
  static constexpr std::size_t kLargestShared = 16 * kKiB;

  struct Entry {
    const SourceRules* source;
    std::size_t bytes;  // of its events, which end its row
  };

  std::uint64_t after_;
  std::vector<Entry> entries_;
  std::vector<Mutation> rows_;
};

}  // namespace

Result<std::unique_ptr<LocalCommitter>> LocalCommitter::recover(
    Tiers& tiers, LocalTier& warm, const std::shared_ptr<Reader>& reader) {
  std::unique_ptr<LocalCommitter> made(new LocalCommitter(tiers, warm, reader));
  HS_TRY(made->tombstones().empty());  // so that damage shows now
  HS_LET(made->stored_sources_, wait(load_stored_sources(tiers.store)));
  HS_TRY(made->apply_journal());
  made->start();
  return made;
}

Result<void> LocalCommitter::apply_journal() {
  if (!is_behind_) return {};
  const std::shared_ptr<Reader> current = reader();
  const auto replay = [&](const JournalEntry& entry) -> Result<void> {
    HS_TRY(warm_.make_room());
    return apply_entry(tiers(), warm_, *current, entry);
  };
  HS_TRY(warm_.read_journal(warm_.appended(), UINT64_MAX, replay, SIZE_MAX));
  is_behind_ = false;
  return {};
}

void LocalCommitter::commit_group(std::span<Work* const> group) {
  if (const Result<void> caught_up = apply_journal(); !caught_up) {
    for (Work* work : group) work->result = caught_up;
    return;
  }
  const std::shared_ptr<Reader> current = reader();
  std::vector<DeadLetter> letters;
  // After a failure the same numbers are used again, and so replace whatever it wrote.
  GroupEntries entries(warm_.appended());
  Durability durability = Durability::buffered;
  for (Work* work : group) {
    Submission& submission = work->submission;
    work->result = leave_out_erased(submission).and_then([&] {
      return describe_sources(current->plan(), submission);
    });
    if (!work->result) continue;
    if (submission.needs_sync) durability = Durability::synced;
    for (const Batch& batch : submission.batches) entries.add(batch);
    letters.append_range(submission.letters | std::views::as_rvalue);
  }
  const std::span<const Mutation> rows = entries.rows();
  // The journal's sync covers the letters.
  const Result<void> journaled =
      warm_.make_room()
          .and_then([&] {
            return dead_letters().keep(letters,
                                       rows.empty() ? Durability::synced : Durability::buffered);
          })
          .and_then([&] {
            return rows.empty() ? Result<void>{} : wait(tiers().store.write(rows, durability));
          });
  Result<void> done = journaled;
  for (std::size_t i = 0; done && i < rows.size(); ++i) {
    const JournalEntry entry = entries.entry(i);
    done = apply_entry(tiers(), warm_, *current, entry);
    if (done) count_applied(entry.events);
    // The table of versions may have some of it, so its number cannot be used again.
    is_behind_ = !done;
  }
  if (done) return;
  for (Work* work : group) work->result = done;
}

Result<void> LocalCommitter::leave_out_erased(Submission& submission) {
  HS_LET(const Tombstones erased, tombstones().find(submission, tiers().clock));
  HS_TRY(tiers().versions.leave_out_erased(submission, erased));
  erased.filter(submission);
  return leave_out_retracted(tiers().store, tiers().cold, submission);
}

Result<void> LocalCommitter::add_stored_fields(const Source& source) {
  const auto paused = pause();
  HS_LET(const StoredSources stored, wait(load_stored_sources(tiers().store)));
  const auto wider = widened(stored, source);
  if (!wider) return {};
  in_doubt_ = true;
  return wait(
      write_one(tiers().store, save_stored_source(source.name, *wider), Durability::synced));
}

// Records the fields of a source before its first events with them are stored.
Result<void> LocalCommitter::describe_sources(const Plan& plan, const Submission& submission) {
  if (in_doubt_) {
    HS_LET(stored_sources_, wait(load_stored_sources(tiers().store)));
    in_doubt_ = false;
  }
  // The events were typed by definitions that a reload may have replaced since.
  for (const Batch& batch : submission.batches) {
    HS_TRY(check_batch_fits(batch, stored_sources_));
    const Source& source = *batch.source;
    const auto wider = widened(stored_sources_, source);
    if (!wider) continue;
    const auto current = index_named(plan.sources, source.name);
    if (current && (has_other_types(source.fields, plan.sources[*current].fields) ||
                    !check_compatible({{source.name, *wider}}, plan.sources[*current]))) {
      return fail(Code::unavailable, "the definition of source '{}' has just changed", source.name);
    }
    HS_TRY(wait(
        write_one(tiers().store, save_stored_source(source.name, *wider), Durability::buffered)));
    stored_sources_[source.name] = *wider;
  }
  return {};
}

}  // namespace hotspring
