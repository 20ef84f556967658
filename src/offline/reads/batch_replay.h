#pragma once

#include <deque>
#include <functional>

#include "offline/reads/row_batch.h"
#include "offline/reads/row_group.h"

namespace hotspring {

// Takes a batch's rows through the levels that have been answered, a group at a time. Nothing is
// kept between levels but the rows and the answers, since the evaluator finds the same targets
// each time. For one thread at a time.
class BatchReplay {
 public:
  // Names a row of a batch in its error.
  using Blame = std::function<Error(const RowBatch&, std::size_t row, std::string_view payload,
                                    const Error&)>;
  using GroupSink = std::function<Result<void>(const RowGroup&)>;

  // What the replays of one BulkRead share. An answer is a value for each of its visit's stored
  // steps, and any EntityNeeds::past_limit; and with `finds_changes`, then a count and the times at
  // which those may change.
  struct Job {
    EntityScan& scan;
    const ReadPlan& reads;
    std::deque<LevelReads> levels;
    std::deque<AnswerPages> answers;  // by level
    std::size_t page_memory = 0;      // for each level of each thread
    bool finds_changes = false;
    bool skips_past_limits = false;  // then a row that may pass limits.rows is its own group
    Blame blame;
  };

  BatchReplay(Job& job, std::size_t thread);

  // Asks the scan the rows' questions of a level. Those before it must have been answered.
  Result<void> ask(RowBatch& batch, std::size_t level);
  // Gives the rows' values. With `consumes`, the batch cannot be read again.
  Result<void> read(RowBatch& batch, bool consumes, const GroupSink& sink);

 private:
  // Runs each group through `level`, or until it is skipped, and then calls `done`.
  Result<void> replay(const RowBatch& batch, std::size_t level,
                      const std::function<Result<void>(bool skipped)>& done);
  Result<void> give_row(Unpacker& in, std::size_t row);
  Result<void> take_answers(std::size_t level);
  Result<void> read_plain(const RowBatch& batch, const GroupSink& sink);
  void copy_values(bool skipped);
  void start_cursors(const RowBatch& batch, std::size_t levels, bool consumes);

  Job& job_;
  std::size_t thread_;
  Evaluator evaluator_;
  std::vector<AnswerPages::Cursor> cursors_;  // by level
  RowGroup group_;
  std::vector<std::size_t> past_distinct_;  // rows of the group
};

}  // namespace hotspring
