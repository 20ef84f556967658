#include "offline/reads/batch_replay.h"

#include <algorithm>

namespace hotspring {

BatchReplay::BatchReplay(Job& job, std::size_t thread)
    : job_(job), thread_(thread), evaluator_(job.scan.plan(), job.reads) {
  for (AnswerPages& answers : job.answers) cursors_.emplace_back(answers, job.page_memory);
  group_.values.resize(job.reads.outputs.size());
}

void BatchReplay::start_cursors(const RowBatch& batch, std::size_t levels, bool consumes) {
  for (std::size_t i = 0; i < levels; ++i) cursors_[i].start(batch.questions_[i], consumes);
}

Result<void> BatchReplay::ask(RowBatch& batch, std::size_t level) {
  constexpr std::uint64_t kNullKeysTogether = 4096;
  batch.questions_.resize(job_.levels.size());
  start_cursors(batch, level, false);
  const LevelReads& reads = job_.levels[level];
  AnswerPages& answers = job_.answers[level];
  std::string buffer;
  HS_TRY(replay(batch, level, [&](bool skipped) -> Result<void> {
    for (std::size_t asker = 0; asker < reads.visits().size() && !skipped; ++asker) {
      for (const Evaluator::Target& target : evaluator_.targets(reads.visits()[asker])) {
        const std::uint64_t number = answers.next_number(batch.questions_[level]);
        HS_TRY(job_.scan.ask(thread_, asker, key_to_ask(target, number / kNullKeysTogether, buffer),
                             reads.question(target, group_.times[target.row], number)));
      }
    }
    return {};
  }));
  if (job_.reads.is_plain && !batch.has_payloads_) batch.lane_.clear();
  return {};
}

Result<void> BatchReplay::read(RowBatch& batch, bool consumes, const GroupSink& sink) {
  start_cursors(batch, cursors_.size(), consumes);
  if (job_.reads.is_plain && !batch.has_payloads_) {
    HS_TRY(read_plain(batch, sink));
  } else {
    HS_TRY(replay(batch, cursors_.size(), [&](bool skipped) {
      copy_values(skipped);
      return sink(group_);
    }));
  }
  for (AnswerPages::Cursor& cursor : cursors_) cursor.finish();
  if (consumes) batch.lane_.clear();
  return {};
}

Result<void> BatchReplay::replay(const RowBatch& batch, std::size_t level,
                                 const std::function<Result<void>(bool skipped)>& done) {
  auto size = batch.groups_.begin();
  std::size_t first = 0;  // of the group, in the batch
  std::size_t row = 0;    // in the group
  const auto blamed = [&](std::size_t failed, const Error& error) {
    const std::string_view payload =
        batch.has_payloads_ ? group_.payloads[failed] : std::string_view{};
    return std::unexpected(job_.blame(batch, first + failed, payload, error));
  };
  return batch.lane_.read([&](std::string_view run) -> Result<void> {
    for (Unpacker in(run.data()); in.next() != run.data() + run.size();) {
      if (row == 0) {
        evaluator_.start(group_.size = *size);
        group_.times.resize(*size);
        past_distinct_.clear();
        group_.payloads.resize(batch.has_payloads_ ? *size : 0);
        group_.changes.assign(job_.finds_changes ? *size : 0, {});
      }
      if (const Result<void> given = give_row(in, row); !given) return blamed(row, given.error());
      if (++row < *size) continue;
      Result<void> ran = evaluator_.run(0);
      for (std::size_t each = 0; each < level && ran; ++each) {
        HS_TRY(take_answers(each));
        ran = evaluator_.run(each + 1);
      }
      if (!ran && !job_.skips_past_limits) return blamed(evaluator_.failed_row(), ran.error());
      HS_TRY(done(!ran));
      first += *size++;
      row = 0;
    }
    return {};
  });
}

Result<void> BatchReplay::give_row(Unpacker& in, std::size_t row) {
  const RowTimes& times = group_.times[row] = RowBatch::unpack_times(in);
  evaluator_.set_time(row, times.at, times.request);
  const std::string_view payload = in.sized();
  if (!group_.payloads.empty()) group_.payloads[row] = payload;
  for (std::size_t input = 0; input < job_.reads.inputs.size(); ++input) {
    HS_TRY(evaluator_.give(input, row, in.datum()));
  }
  return {};
}

Result<void> BatchReplay::take_answers(std::size_t level) {
  const LevelReads& reads = job_.levels[level];
  for (std::size_t asker = 0; asker < reads.visits().size(); ++asker) {
    const std::size_t visit = reads.visits()[asker];
    const bool has_marks = reads.needs(asker).past_limit.has_value();
    const std::span<const std::size_t> steps = job_.reads.visits[visit].stored;
    const std::span<const Evaluator::Target> targets = evaluator_.targets(visit);
    for (std::size_t target = 0; target < targets.size(); ++target) {
      HS_LET(Unpacker answer, cursors_[level].next());
      for (const std::size_t step : steps) evaluator_.answer(step, target, answer.datum());
      if (has_marks && answer.datum().is_true()) past_distinct_.push_back(targets[target].row);
      if (!job_.finds_changes) continue;
      for (std::uint64_t count = answer.varint(); count > 0; --count) {
        group_.changes[targets[target].row].push_back(answer.time());
      }
    }
  }
  return {};
}

void BatchReplay::copy_values(bool skipped) {
  for (std::size_t output = 0; output < group_.values.size(); ++output) {
    FeatureValues& values = group_.values[output];
    values.reset(group_.size);
    for (std::size_t row = 0; row < group_.size; ++row) {
      values[row] = skipped ? Datum{} : evaluator_.value(output, row);
    }
    for (const std::size_t row : past_distinct_) values[row] = {};
  }
  for (std::vector<Time>& changes : group_.changes) {
    std::ranges::sort(changes);
    changes.erase(std::ranges::unique(changes).begin(), changes.end());
  }
}

// Each visit has one answer for each row, and each of its values is an output.
Result<void> BatchReplay::read_plain(const RowBatch& batch, const GroupSink& sink) {
  const ReadPlan& reads = job_.reads;
  std::vector<std::vector<FeatureValues*>> columns;  // by asker, then by stored step
  for (const LevelReads& level : job_.levels) {
    for (const std::size_t visit : level.visits()) {
      columns.emplace_back();
      for (const std::size_t step : reads.visits[visit].stored) {
        const auto output = std::ranges::find(reads.outputs, step) - reads.outputs.begin();
        columns.back().push_back(&group_.values[output]);
      }
    }
  }
  group_.payloads.clear();
  for (const std::size_t size : batch.groups_) {
    group_.size = size;
    for (FeatureValues& values : group_.values) values.reset(size);
    for (const std::vector<FeatureValues*>& of_visit : columns) {
      for (std::size_t row = 0; row < size; ++row) {
        HS_LET(Unpacker answer, cursors_.front().next());
        for (FeatureValues* const values : of_visit) values->set(row, answer.datum());
      }
    }
    HS_TRY(sink(group_));
  }
  return {};
}

}  // namespace hotspring
