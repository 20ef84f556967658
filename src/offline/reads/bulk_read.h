#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "offline/reads/batch_replay.h"

namespace hotspring {

// Runs a ReadPlan for any number of rows, each at its own times, and gives what online reads would,
// within a memory budget. Each level is one round of the scan: the rows' questions are shuffled to
// their entities' events, and the answers back to the rows. Add the rows, run it, and read them.
class BulkRead {
 public:
  struct Options {
    Visibility visibility;
    BatchReplay::Blame blame;
    // Fills RowGroup::changes. The plan must not be plain.
    bool finds_changes = false;
    // A row that passes limits.rows or limits.distinct has only nulls, and is no error. The rows
    // must have payloads.
    bool skips_past_limits = false;
    // Sees each entity that is asked about, from many threads.
    EntityScan::Visitor watch;
  };

  // Plans its rounds, so those that share a scan must run in the order in which they were made.
  // `scan` and `reads` must outlive it.
  BulkRead(EntityScan& scan, const ReadPlan& reads, Options options);

  // They are numbered from 0. Safe to call from many threads.
  RowBatch& new_batch();
  // For rows whose order does not matter. Safe to call from many threads, each with its own number.
  Result<void> add(std::size_t thread, const RowTimes& times, std::span<const Datum> inputs,
                   std::string_view payload);

  // Loads the scan from the stored events, unless it is loaded. A mistake in a row's inputs is
  // Code::invalid_input, and is found before that.
  Result<void> run(EventSource& stored);

  // Gives a batch's rows in order. With `consumes`, it cannot be read again. Safe to call from many
  // threads, each with its own number and batch.
  Result<void> read(std::size_t thread, std::size_t batch, bool consumes,
                    const BatchReplay::GroupSink& sink) {
    return replays_[thread].read(batches_[batch], consumes, sink);
  }
  // The same for every batch, from many threads.
  Result<void> read_all(
      bool consumes, const std::function<Result<void>(std::size_t thread, const RowGroup&)>& sink);

 private:
  Result<void> for_each_batch(
      std::string_view doing,
      const std::function<Result<void>(BatchReplay&, std::size_t thread, RowBatch&)>& work);
  Result<void> load(EventSource& stored);
  Result<void> answer(std::size_t level, std::size_t thread, const ScannedEntity& entity);

  Options options_;
  BatchReplay::Job job_;
  std::size_t group_rows_;
  std::mutex mutex_;  // for adding batches
  std::deque<RowBatch> batches_;
  std::vector<RowBatch*> open_;      // by thread, for `add`
  std::deque<BatchReplay> replays_;  // by thread
};

}  // namespace hotspring
