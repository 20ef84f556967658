#include "features/read/planned_read.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace hotspring {
namespace {

// About a third of a millisecond.
constexpr std::size_t kMostEntitiesOnLoop = 512;
constexpr std::size_t kMostEffortOnLoop = 500'000;
constexpr std::chrono::microseconds kMostModelTimeOnLoop{300};
// Their readings are in memory together.
constexpr std::size_t kMostMissedAtOnce = 2048;
constexpr std::size_t kPrefetchedAtOnce = 32;

}  // namespace

Asked asked_by(const ReadPlan& reads) {
  return [&reads](const EntityPlan& entity, std::string_view /*key*/, Wanted& wanted) {
    wanted.add_stored(reads, entity);
  };
}

PlannedRead::PlannedRead(Reader& reader, const ReadPlan& reads)
    : reader_(reader),
      reads_(reads),
      evaluator_(reader.plan(), reads),
      asked_(asked_by(reads)),
      event_times_(reads.visits.size()) {}

void PlannedRead::start(std::size_t rows, Known known) {
  evaluator_.start(rows);
  known_ = std::move(known);
  level_ = 0;
  level_has_run_ = false;
  entities_read_ = 0;
  effort_ = 0;
  missed_.clear();
  failed_row_.reset();
  tier_ = Tier::hot;
}

const EntityPlan& PlannedRead::entity_of(std::size_t visit) const {
  return reader_.plan().entities[reads_.visits[visit].entity];
}

bool PlannedRead::has_worked_long() const { return effort_ > kMostEffortOnLoop && on_event_loop(); }

Result<bool> PlannedRead::try_now() {
  HS_TRY(advance());
  return done();
}

Task<Result<void>> PlannedRead::finish() {
  HS_CO_TRY(advance());
  while (!done()) {
    if (missed_.empty() || has_worked_long()) co_await reader_.workers().leave_event_loop();
    for (std::size_t first = 0; first < missed_.size(); first += kMostMissedAtOnce) {
      const std::size_t count = std::min(kMostMissedAtOnce, missed_.size() - first);
      HS_CO_TRY(co_await read_missed(std::span(missed_).subspan(first, count)));
    }
    missed_.clear();
    HS_CO_TRY(advance());
  }
  co_return {};
}

Result<void> PlannedRead::advance() {
  for (; !done() && missed_.empty(); ++level_, level_has_run_ = false) {
    const std::vector<std::size_t>& visits = reads_.levels[level_].visits;
    if (!level_has_run_) {
      if (evaluator_.model_time(level_) > kMostModelTimeOnLoop && on_event_loop()) break;
      level_has_run_ = true;
      if (Result<void> ran = evaluator_.run(level_); !ran) {
        if (ran.error().code != Code::unavailable) failed_row_ = evaluator_.failed_row();
        return ran;
      }
      for (const std::size_t visit : visits) entities_read_ += evaluator_.targets(visit).size();
    }
    if (entities_read_ > kMostEntitiesOnLoop && on_event_loop()) break;
    for (const std::size_t visit : visits) HS_TRY(read_hot(visit));
  }
  return {};
}

void PlannedRead::prefetch(const EntityPlan& entity, std::span<const Evaluator::Target> targets) {
  keys_.clear();
  for (const Evaluator::Target& target : targets) {
    if (target.key && (keys_.empty() || *target.key != keys_.back())) keys_.push_back(*target.key);
  }
  if (keys_.size() > 1) reader_.prefetch(entity, keys_);
}

Result<void> PlannedRead::read_hot(std::size_t visit) {
  const ReadPlan::Visit& planned = reads_.visits[visit];
  const EntityPlan& entity = entity_of(visit);
  const std::span<const Evaluator::Target> targets = evaluator_.targets(visit);
  if (planned.own) event_times_[visit].resize(targets.size() * entity.timelines.size());
  const bool may_be_known = known_ && planned.moment == ReadPlan::Moment::read;
  reading_.want_later_writes(wants_later_writes_ && planned.moment == ReadPlan::Moment::read);
  bool last_was_taken = false;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (i % kPrefetchedAtOnce == 0 && targets.size() > 1) {
      prefetch(entity, targets.subspan(i, std::min(kPrefetchedAtOnce, targets.size() - i)));
    }
    const auto& [key, at, row] = targets[i];
    if (last_was_taken && key == targets[i - 1].key && at == targets[i - 1].at) {
      take_as_before(visit, i);
      continue;
    }
    const Reading* const known = may_be_known && key ? known_(entity, *key, at) : nullptr;
    if (!key) reader_.read_nobody(entity, at, reading_);
    last_was_taken = known != nullptr || !key ||
                     (!has_worked_long() && reader_.read_hot(entity, *key, at, reading_, asked_));
    if (last_was_taken) {
      if (known == nullptr) effort_ += reading_.effort();
      HS_TRY(take(visit, i, known != nullptr ? *known : reading_));
    } else {
      missed_.push_back({visit, i});
    }
  }
  return {};
}

Task<Result<void>> PlannedRead::read_missed(std::span<const Missed> missed) {
  std::vector<EntityRead> reads;
  std::vector<std::size_t> places;
  places.reserve(missed.size());
  absl::flat_hash_map<std::tuple<std::size_t, std::string_view, std::int64_t>, std::size_t> found;
  for (const Missed& each : missed) {
    const Evaluator::Target& target = evaluator_.targets(each.visit)[each.target];
    const EntityPlan& entity = entity_of(each.visit);
    const auto [place, is_new] =
        found.try_emplace({entity.index, *target.key, to_micros(target.at)}, reads.size());
    if (is_new) reads.push_back({&entity, std::string(*target.key), target.at, {}, asked_});
    if (wants_later_writes_ && reads_.visits[each.visit].moment == ReadPlan::Moment::read) {
      reads[place->second].reading->want_later_writes(true);
    }
    places.push_back(place->second);
  }
  co_await reader_.read_all(reads);
  for (std::size_t i = 0; i < missed.size(); ++i) {
    const Result<Reading>& reading = reads[places[i]].reading;
    if (!reading) co_return std::unexpected(reading.error());
    HS_CO_TRY(take(missed[i].visit, missed[i].target, *reading));
  }
  co_return {};
}

Result<void> PlannedRead::take(std::size_t visit, std::size_t target, const Reading& reading) {
  const ReadPlan::Visit& planned = reads_.visits[visit];
  for (const std::size_t step : planned.stored) {
    const auto& name = std::get<ReadPlan::Stored>(reads_.steps[step].rule).name;
    if (const auto* feature = std::get_if<std::size_t>(&name)) {
      HS_LET(const Datum value, reading.feature(*feature));
      evaluator_.answer(step, target, value);
    } else {
      evaluator_.answer(step, target, reading.attribute(std::get<std::string>(name)));
    }
  }
  tier_ = std::max(tier_, reading.tier());
  const std::size_t timelines = planned.own ? reading.entity().timelines.size() : 0;
  for (std::size_t i = 0; i < timelines; ++i) {
    event_times_[visit][(target * timelines) + i] = reading.event_time(i);
  }
  return {};
}

void PlannedRead::take_as_before(std::size_t visit, std::size_t target) {
  evaluator_.answer_as(visit, target, target - 1);
  const std::size_t timelines = reads_.visits[visit].own ? entity_of(visit).timelines.size() : 0;
  std::vector<Time>& times = event_times_[visit];
  for (std::size_t i = target * timelines; i < (target + 1) * timelines; ++i) {
    times[i] = times[i - timelines];
  }
}

Time PlannedRead::event_time(const EntityPlan& entity, std::size_t timeline,
                             std::size_t row) const {
  const auto visit = std::ranges::find_if(reads_.visits, [&](const ReadPlan::Visit& each) {
    return each.own && each.entity == entity.index;
  });
  return event_times_[visit - reads_.visits.begin()][(row * entity.timelines.size()) + timeline];
}

}  // namespace hotspring
