#include "decisions/live/decider.h"

#include <algorithm>

#include "base/log.h"
#include "base/threads/sleep.h"
#include "events/versions/version.h"

namespace hotspring {
namespace {

constexpr Duration kLongestWaitForLocks = std::chrono::seconds{15};
constexpr Duration kFinishEvery = std::chrono::seconds{15};

// Empty if the row has none.
std::string id_in(const SourceRules& source, std::span<const Datum> row) {
  std::string id;
  const auto is_null = [&](std::size_t field) { return row[field].is_null(); };
  if (!std::ranges::all_of(source.id, is_null)) spell_record(row, source.id, id);
  return id;
}

std::unexpected<Error> not_one_row() {
  return fail(Code::invalid_input, "a decision takes one row, as a JSON object");
}

void add_counter(std::vector<Metric>& all, const char* name, const char* help,
                 std::vector<std::pair<std::string, std::string>> labels, std::uint64_t count) {
  all.push_back({name, help, Metric::Type::counter, std::move(labels), static_cast<double>(count)});
}

}  // namespace

std::shared_ptr<const Generation> Decider::generation_of(const std::shared_ptr<Reader>& reader) {
  const std::scoped_lock lock(mutex_);
  if (reader_.lock() != reader) {
    const auto earlier = std::exchange(generation_, std::make_shared<Generation>(reader->plan()));
    // A replica gets a new reader at each change of the catalog, mostly with the same definitions.
    generation_->is_saved = earlier && earlier->is_saved && earlier->hash == generation_->hash;
    reader_ = reader;
  }
  return generation_;
}

Result<std::optional<Decider::Refusal>> Decider::read_delivery(const std::string& name,
                                                               std::string_view row,
                                                               Delivery& delivery) {
  delivery.reader = parts_.committer.reader();
  delivery.generation = generation_of(delivery.reader);
  const Plan& plan = delivery.reader->plan();
  HS_LET(const SourceRules* const outcomes, find_outcomes(plan, name));
  HS_LET(const SourceRules* const source, plan.source(outcomes->decided));
  Intake intake = parts_.ingest.make_intake(plan);
  bool has_row = false;
  const auto add = [&](const Record& record) -> Result<void> {
    if (std::exchange(has_row, true)) return not_one_row();
    HS_LET(const bool is_accepted, intake.add(*source, record));
    if (is_accepted || !record.problem.empty()) return {};
    // It may have been decided under other definitions, or while it was not yet too old.
    RowTyper typer;
    typer.type_loosely(*source, record, plan.definitions.zone);
    delivery.id = id_in(*source, typer.values());
    return {};
  };
  HS_TRY(read_body(row, Format::json, Ingest::read_options(plan, *source, intake), add));
  Submission submission = intake.take();
  if (submission.accepted + submission.rejected == 0) return not_one_row();

  std::optional<Refusal> refusal;
  if (submission.accepted == 0) {
    refusal = Refusal{{Code::invalid_input, intake.last_reason()}, std::move(submission)};
  } else {
    delivery.event = std::move(submission.batches.front().events);
    thread_local std::vector<Datum> values;
    ByteReader event(delivery.event);
    read_row(read_event(event).row, values);
    delivery.id = id_in(*source, values);
    const Result<Recorder>& recorder = delivery.generation->recorders.find(name)->second;
    if (recorder) delivery.recorder = &*recorder;
    if (!recorder) refusal = Refusal{recorder.error()};
  }
  if (!delivery.id.empty()) delivery.row.key = decision_key(outcomes->name, delivery.id);
  return refusal;
}

Task<Result<void>> Decider::run(Delivery& delivery) {
  std::vector<std::uint64_t> id(1, stable_hash(delivery.row.key));
  const KeyLocks::Guard id_guard = co_await ids_.acquire(std::move(id));
  KeyLocks::Guard entity_guard;
  auto deadline = parts_.tiers.clock.steady_time() + kLongestWaitForLocks;
  while (true) {
    co_await queue_.run(delivery);
    if (delivery.fate == Delivery::Fate::failed) co_return std::unexpected(delivery.error);
    const bool needs_locks = delivery.fate == Delivery::Fate::unlocked;
    const bool is_busy = delivery.fate == Delivery::Fate::busy;
    if (!needs_locks && !is_busy) co_return {};
    if (is_busy && parts_.tiers.clock.steady_time() > deadline) {
      co_return fail(Code::unavailable, "other replicas keep deciding for the same entity");
    }
    if (!needs_locks) continue;
    std::vector<std::uint64_t> hashes;
    hashes.reserve(delivery.locks.size());
    for (const std::string& name : delivery.locks) hashes.push_back(stable_hash(name));
    entity_guard.reset();
    entity_guard = co_await entities_.acquire(std::move(hashes));
    // Its turn in this process has only now come.
    deadline = parts_.tiers.clock.steady_time() + kLongestWaitForLocks;
  }
}

Task<Error> Decider::refuse(Refusal refusal) const {
  const Result<void> kept = co_await parts_.committer.commit(refusal.letters);
  if (!kept) co_return kept.error();
  parts_.tiers.counters.events_rejected.add(refusal.letters.rejected);
  co_return std::move(refusal.error);
}

Task<Result<DecisionRecord>> Decider::decide(std::string name, std::string_view row) {
  while (true) {
    Delivery delivery{.fate = Delivery::Fate::undecided};
    HS_CO_LET(std::optional<Refusal> refusal, read_delivery(name, row, delivery));
    if (!delivery.row.key.empty()) HS_CO_TRY(co_await run(delivery));
    if (delivery.fate == Delivery::Fate::outdated) continue;
    if (delivery.fate == Delivery::Fate::undecided) {
      co_return std::unexpected(co_await refuse(*std::move(refusal)));
    }
    if (delivery.fate == Delivery::Fate::decided) {
      const std::scoped_lock lock(mutex_);
      made_[name].add(delivery.row.record->columns());
    }
    co_return *std::move(delivery.row.record);
  }
}

Result<std::optional<std::string>> Decider::definitions(std::string_view hash) {
  const auto generation = generation_of(parts_.committer.reader());
  if (generation->hash == hash) return generation->definitions;
  if (hash.size() != generation->hash.size()) return std::nullopt;
  return DecisionTable(parts_.tiers.backend, parts_.tiers.clock).load_definitions(hash);
}

Result<void> Decider::finish_interrupted(Duration age) {
  const auto reader = parts_.committer.reader();
  const auto is_declared = [](const Source& source) { return source.decided.empty(); };
  if (std::ranges::all_of(reader->plan().definitions.sources, is_declared)) return {};
  return publisher_.finish_noted(age);
}

void Decider::try_to_finish_interrupted() {
  if (const Result<void> done = finish_interrupted(kFinishEvery); !done) {
    log(Level::warning, "cannot finish the decisions that a crash may have interrupted",
        {{"error", Datum::string(done.error().message)}});
  }
}

void Decider::start_background() {
  if (background_.joinable()) return;
  background_ = std::jthread([this](const std::stop_token& stop) {
    while (sleep_unless_stopped(stop, kFinishEvery)) try_to_finish_interrupted();
  });
}

std::vector<Metric> Decider::metrics() const {
  std::unique_lock lock(mutex_);
  std::map<std::string, DecisionTotals> made = made_;
  lock.unlock();
  // A series that starts at zero has a rate from its first decision on.
  const auto reader = parts_.committer.reader();
  for (const Decision& decision : reader->plan().definitions.decisions) {
    DecisionTotals& totals = made[decision.name];
    totals.outcomes.try_emplace(decision.fallback);
    for (const Rule& rule : decision.rules) {
      totals.rules.try_emplace(rule.name);
      if (!rule.shadow) totals.outcomes.try_emplace(rule.outcome);
    }
  }
  std::vector<Metric> all;
  for (const auto& [name, totals] : made) {
    for (const auto& [outcome, count] : totals.outcomes) {
      add_counter(all, "hotspring_decisions_total", "Decisions made, without repeats.",
                  {{"decision", name}, {"outcome", outcome}}, count);
    }
    for (const auto& [rule, counts] : totals.rules) {
      const std::vector<std::pair<std::string, std::string>> labels{{"decision", name},
                                                                    {"rule", rule}};
      add_counter(all, "hotspring_rule_hits_total", "Decisions in which a rule held.", labels,
                  counts.hits);
      add_counter(all, "hotspring_rule_decided_total", "Decisions whose outcome a rule gave.",
                  labels, counts.decided);
      add_counter(all, "hotspring_rule_unknown_total", "Decisions in which a rule was null.",
                  labels, counts.unknown);
    }
  }
  return all;
}

}  // namespace hotspring
