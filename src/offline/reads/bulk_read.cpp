#include "offline/reads/bulk_read.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/threads/thread_pool.h"
#include "offline/reads/computed_events.h"

namespace hotspring {
namespace {

// A guess at its longest answer. Longer ones only take more passes.
std::size_t likely_answer_bytes(const ReadPlan& reads, const LevelReads& level) {
  std::size_t longest = 0;
  for (const std::size_t visit : level.visits()) {
    std::size_t bytes = 16;
    for (const std::size_t step : reads.visits[visit].stored) {
      const FieldType type = reads.steps[step].type;
      bytes += type.list || type.kind == Kind::map ? 256 : type.is_number() ? 10 : 32;
    }
    longest = std::max(longest, bytes);
  }
  return longest;
}

// Few enough to stay in a core's cache, and in its memory if each visits all that it may.
std::size_t rows_in_group(const Plan& plan, const ReadPlan& reads, const Resources& resources) {
  constexpr std::size_t kMostRows = 512;
  constexpr std::size_t kTargetBytes = 256;
  if (!reads.fans_out) return kMostRows;
  const std::size_t fit = resources.thread_memory() / 4 / kTargetBytes;
  return std::clamp<std::size_t>(fit / std::max<std::size_t>(plan.definitions.limits.rows, 1), 1,
                                 kMostRows);
}

}  // namespace

BulkRead::BulkRead(EntityScan& scan, const ReadPlan& reads, Options options)
    : options_(std::move(options)),
      job_{.scan = scan,
           .reads = reads,
           .levels = plan_levels(scan.plan(), reads, options_.visibility, scan.resources().threads,
                                 options_.skips_past_limits),
           .page_memory = scan.resources().thread_memory() / 2 / reads.levels.size(),
           .finds_changes = options_.finds_changes,
           .skips_past_limits = options_.skips_past_limits,
           .blame = options_.blame},
      group_rows_(options_.skips_past_limits && may_pass_fan_out(scan.plan(), reads)
                      ? 1
                      : rows_in_group(scan.plan(), reads, scan.resources())),
      open_(scan.resources().threads) {
  for (const LevelReads& level : job_.levels) {
    scan.plan_questions(level.wants());
    job_.answers.emplace_back(job_.page_memory, likely_answer_bytes(reads, level));
  }
  while (replays_.size() < open_.size()) replays_.emplace_back(job_, replays_.size());
}

RowBatch& BulkRead::new_batch() {
  const std::scoped_lock lock(mutex_);
  return batches_.emplace_back(job_.scan.spill(), batches_.size(), group_rows_);
}

Result<void> BulkRead::add(std::size_t thread, const RowTimes& times, std::span<const Datum> inputs,
                           std::string_view payload) {
  constexpr std::size_t kBatchRows = 65'536;
  RowBatch*& batch = open_[thread];
  if (batch != nullptr && batch->size() == kBatchRows) {
    HS_TRY(std::exchange(batch, nullptr)->close(thread));
  }
  if (batch == nullptr) batch = &new_batch();
  return batch->add(thread, times, inputs, payload);
}

Result<void> BulkRead::for_each_batch(
    std::string_view doing,
    const std::function<Result<void>(BatchReplay&, std::size_t thread, RowBatch&)>& work) {
  ThreadPool pool(replays_.size());
  for (RowBatch& batch : batches_) {
    HS_TRY(job_.scan.resources().report("{}: {}%", doing, 100 * batch.number() / batches_.size()));
    HS_TRY(pool.submit([&](std::size_t thread) { return work(replays_[thread], thread, batch); }));
  }
  return pool.finish();
}

Result<void> BulkRead::run(EventSource& stored) {
  for (std::size_t level = 0; level < job_.levels.size(); ++level) {
    const Result<void> asked =
        for_each_batch("finding keys", [&](BatchReplay& replay, std::size_t /*thread*/,
                                           RowBatch& batch) { return replay.ask(batch, level); });
    if (!asked && level == 0 && asked.error().code == Code::limit_exceeded) {
      return fail(Code::invalid_input, "{}", asked.error().message);
    }
    HS_TRY(asked);
    if (!job_.scan.is_loaded() && !batches_.empty()) HS_TRY(load(stored));
    job_.answers[level].open(job_.scan.spill(), job_.scan.resources());
    HS_TRY(job_.scan.visit(std::bind_front(&BulkRead::answer, this, level)));
    HS_TRY(job_.answers[level].close());
  }
  return {};
}

Result<void> BulkRead::load(EventSource& stored) {
  Time earliest = kNever;
  Time latest = kDawn;
  ComputedEvents::Cuts cuts{kNever, kDawn};
  for (const RowBatch& batch : batches_) {
    earliest = std::min(earliest, batch.earliest_);
    latest = std::max(latest, batch.latest_);
    cuts.first = std::min(cuts.first, batch.first_cut_);
    cuts.last = std::max(cuts.last, job_.finds_changes ? batch.last_until_ : batch.last_cut_);
  }
  ComputedEvents events(job_.scan.plan(), stored, job_.scan.spill(), options_.visibility, cuts);
  return job_.scan.load(events, earliest, latest);
}

Result<void> BulkRead::answer(std::size_t level, std::size_t thread, const ScannedEntity& entity) {
  if (options_.watch) HS_TRY(options_.watch(thread, entity));
  LevelReads& reads = job_.levels[level];
  const EntityNeeds& needs = reads.needs(entity.asker);
  absl::flat_hash_map<std::uint64_t, std::vector<Time>> changes;  // by question
  if (job_.finds_changes) {
    thread_local LateChanges late;
    late.assign(entity, needs);
    late.find_changes(entity, [&](const Question& question, std::span<const Time> times) {
      changes[question.row].assign_range(times);
    });
  }
  const auto put = [&](std::span<const Question> questions,
                       std::span<const FeatureValues> values) -> Result<void> {
    for (std::size_t i = 0; i < questions.size(); ++i) {
      const auto found = changes.empty() ? changes.end() : changes.find(questions[i].row);
      const auto times = found == changes.end() ? std::span<const Time>{} : found->second;
      std::size_t most = Packer::kLongestVarint + times.size_bytes();
      for (const std::size_t slot : needs.outputs) most += Packer::most_bytes(values[slot][i]);
      HS_TRY(job_.answers[level].add(thread, questions[i].row, most, [&](Packer& out) {
        for (const std::size_t slot : needs.outputs) out.datum(values[slot][i]);
        if (job_.finds_changes) out.varint(times.size());
        for (const Time time : times) out.time(time);
      }));
    }
    return {};
  };
  return reads.answer(thread, entity, std::ref(put));
}

Result<void> BulkRead::read_all(
    bool consumes, const std::function<Result<void>(std::size_t thread, const RowGroup&)>& sink) {
  return for_each_batch("gathering values", [&](BatchReplay& replay, std::size_t thread,
                                                RowBatch& batch) {
    return replay.read(batch, consumes, [&](const RowGroup& group) { return sink(thread, group); });
  });
}

}  // namespace hotspring
