#include "decisions/backtest/backtest.h"

#include <arrow/util/thread_pool.h>

#include "base/json_object.h"
#include "base/render.h"
#include "decisions/backtest/label_file.h"
#include "decisions/backtest/outcome_file.h"
#include "decisions/backtest/replayed_events.h"
#include "offline/reads/source_joiner.h"

namespace hotspring {
namespace {

// What waits with a row for its values: its label, its recorded outcome, and then its id's fields.
struct Carried {
  bool positive;
  Datum recorded;
  std::string_view id;

  static Carried read(std::string_view payload) {
    ByteReader reader(payload);
    return {reader.byte() != 0, read_datum(reader), reader.rest()};
  }
};

Error blame_event(const RowBatch& /*batch*/, std::size_t /*row*/, std::string_view payload,
                  const Error& error) {
  return {error.code, fmt::format("the event with the id {}: {}",
                                  excerpt(Datum::list(Carried::read(payload).id)), error.message)};
}

// A BulkRead whose rows are the events, and whose values the rules then judge.
class BacktestJob {
 public:
  BacktestJob(const Plan& whole, const BacktestPlan& plan, EventSource& stored,
              const BacktestRequest& request, const Resources& resources)
      : plan_(plan),
        request_(request),
        spill_(resources.spill_memory(), resources.threads),
        setting_{whole, stored, spill_, resources, request.as_known, {kDawn, kNever}},
        scan_(whole, spill_, resources),
        read_(scan_, plan.reads,
              {.visibility = {.as_known = request.as_known}, .blame = blame_event}),
        events_(plan, request.as_known, spill_, resources),
        wanted_{plan.source->name, ReplayedEvents::fact_fields(), request.from,
                request.to - Duration{1}},
        desks_(resources.threads,
               {plan.label, {*plan.decision, plan.label || !request.labels.empty()}}) {
    wanted_.fields.append_range(plan.fields);
    deriver_ = Deriver(derived_behind(plan.source->derived, plan.inputs), wanted_.fields);
    for (const Field& input : plan.inputs) input_slots_.push_back(deriver_.slot_of(input));
    if (!plan.label) return;
    for (const Field& field : plan.label->fields()) {
      label_slots_.push_back(*index_named(wanted_.fields, field.name));
    }
  }

  Result<BacktestReport> run() {
    if (!request_.out.empty()) {
      HS_LET(out_, OutcomeFile::create(request_.out, plan_, request_.escape_formulas,
                                       setting_.resources));
    }
    std::vector<std::string> warnings;
    if (!request_.labels.empty()) {
      HS_LET(warnings,
             read_label_file(request_.labels, *plan_.source, setting_.plan.definitions.zone,
                             std::bind_front(&ReplayedEvents::list, &events_)));
    }
    HS_TRY(read_events(wanted_, std::bind_front(&BacktestJob::add_row, this)));
    HS_TRY(read_.run(setting_.stored));
    HS_TRY(read_.read_all(true, std::bind_front(&BacktestJob::judge, this)));
    if (out_) {
      HS_TRY(out_->publish());
      warnings.append_range(out_->warnings());
    }

    if (events_.unmatched() != 0) {
      warnings.push_back(fmt::format("{} of the {} ids in --labels are of no event in the range",
                                     events_.unmatched(), events_.listed()));
    }
    BacktestTally tally = desks_.front().tally;
    for (const Desk& desk : std::span(desks_).subspan(1)) tally.merge(desk.tally);
    return BacktestReport{std::move(tally), std::move(warnings)};
  }

 private:
  // Each has its own cache line.
  struct alignas(64) Desk {
    std::optional<EventCondition> label;
    BacktestTally tally;
    Verdict verdict;
    std::vector<Datum> cells;
    std::vector<Datum> picked;
    Scratch scratch;
    std::string payload;
  };

  // A join that is a key, or that the label reads, is computed anew, as a view's would be.
  Result<void> read_events(const WantedEvents& wanted, const EventSource::Sink& sink) {
    const std::optional<JoinStep> step = last_join_step(setting_.plan, wanted);
    if (!step) return events_.read(setting_.stored, wanted, sink);
    SourceJoiner joiner(setting_, *step, wanted.fields);
    HS_TRY(read_events(step->before, std::bind_front(&SourceJoiner::add, &joiner)));
    return joiner.give(sink);
  }

  bool is_positive(Desk& desk) const {
    if (desk.cells[ReplayedEvents::kListed].is_true()) return true;
    if (!desk.label) return false;
    desk.picked.clear();
    ByteReader newest(desk.cells[ReplayedEvents::kNewest].bytes());
    for (const std::size_t slot : label_slots_) {
      Datum value = desk.cells[slot];
      if (!newest.at_end()) {
        const Datum later = read_datum(newest);
        if (!is_join_column(wanted_.fields[slot].name)) value = later;
      }
      desk.picked.push_back(value);
    }
    return desk.label->holds(desk.picked);
  }

  Result<void> add_row(const EventSource::Origin& origin, const Event& event) {
    Desk& desk = desks_[origin.thread];
    std::vector<Datum>& cells = desk.cells;
    read_row(event.row, cells);
    cells.resize(wanted_.fields.size());
    desk.payload.assign(1, is_positive(desk) ? '\1' : '\0');
    put_datum(desk.payload, cells[ReplayedEvents::kRecorded]);
    for (const Datum part : std::span(cells).subspan(ReplayedEvents::kFacts, plan_.id.size())) {
      put_datum(desk.payload, part);
    }

    if (!desk.scratch.empty()) desk.scratch.clear();
    deriver_.derive(cells, desk.scratch);
    desk.picked.clear();
    for (const std::size_t slot : input_slots_) desk.picked.push_back(cells[slot]);
    RowTimes times{cells[ReplayedEvents::kReadAt].as_time(), event.time};
    times.cut.hidden = static_cast<std::uint64_t>(cells[ReplayedEvents::kOwnDecision].as_int64());
    return read_.add(origin.thread, times, desk.picked, desk.payload);
  }

  Result<void> judge(std::size_t thread, const RowGroup& group) {
    Desk& desk = desks_[thread];
    for (std::size_t row = 0; row < group.size; ++row) {
      desk.verdict.judge(*plan_.decision,
                         [&](std::size_t rule) { return group.values[rule][row]; });
      const Carried carried = Carried::read(group.payloads[row]);
      desk.tally.add(desk.verdict, carried.positive, carried.recorded);
      if (out_) HS_TRY(out_->add(thread, carried.id, desk.verdict));
      if (request_.on_values) HS_TRY(give_values(group, row));
    }
    return {};
  }

  Result<void> give_values(const RowGroup& group, std::size_t row) const {
    JsonObject values;
    std::size_t output = plan_.decision->rules.size();
    for (const Reference& value : plan_.decision->values) {
      values.value(value.text(), group.values[output++][row]);
    }
    return request_.on_values(group.times[row].at, values.close());
  }

  const BacktestPlan& plan_;
  const BacktestRequest& request_;
  Spill spill_;
  SourceJoiner::Setting setting_;
  EntityScan scan_;
  BulkRead read_;
  ReplayedEvents events_;
  WantedEvents wanted_;
  std::vector<Desk> desks_;  // by thread
  Deriver deriver_;
  // Where a row of the wanted fields has the read's inputs, and the label's.
  std::vector<std::size_t> input_slots_;
  std::vector<std::size_t> label_slots_;
  std::unique_ptr<OutcomeFile> out_;
};

}  // namespace

Result<BacktestReport> run_backtest(const Plan& plan, EventSource& stored,
                                    const BacktestRequest& request, const Resources& resources) {
  if (request.from > request.to) {
    return fail(Code::invalid_input, "--from ({}) is after --to ({})", format_time(request.from),
                format_time(request.to));
  }
  HS_LET(const BacktestPlan planned,
         BacktestPlan::make(plan, request.decision, request.label, request.on_values != nullptr));
  std::ignore = arrow::SetCpuThreadPoolCapacity(static_cast<int>(resources.threads));
  return BacktestJob(plan, planned, stored, request, resources).run();
}

}  // namespace hotspring
