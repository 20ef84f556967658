#include "offline/scan/entity_scan.h"

#include <algorithm>
#include <ranges>

#include "base/threads/thread_pool.h"
#include "features/write/timeline_feed.h"
#include "offline/scan/bucket.h"
#include "offline/scan/row_cutter.h"

namespace hotspring {
namespace {

// A hash's lowest bits choose its bucket, the next its bit among the asked, and the rest its pass.
constexpr unsigned kBucketBits = 8;
constexpr unsigned kAskedBits = 20;  // few enough to stay in a core's cache
constexpr std::size_t kScanBuckets = std::size_t{1} << kBucketBits;
constexpr std::size_t kAskedWords = (std::size_t{1} << kAskedBits) / 64;

// The memory that grouping takes, for each byte of records.
constexpr std::size_t kGroupingCost = 3;

std::size_t asked_word(std::size_t hash) {
  return ((hash >> kBucketBits) % (std::size_t{1} << kAskedBits)) / 64;
}
std::uint64_t asked_bit(std::size_t hash) {
  return std::uint64_t{1} << ((hash >> kBucketBits) % 64);
}

// Views the records of the entities that belong to one of the passes over a bucket.
template <RecordKind kKind>
Result<void> view_share(const Shuffle& shuffle, std::size_t bucket, std::size_t pass,
                        std::size_t passes, Shuffle::View& out) {
  if (passes == 1) return shuffle.view(bucket, out);
  out.buffer.clear();
  HS_TRY(shuffle.read(bucket, [&](std::string_view run) -> Result<void> {
    for_each_record<kKind>(run, [&](EntityName name, Unpacker /*body*/, std::string_view record) {
      if ((name.hash() >> (kBucketBits + kAskedBits)) % passes == pass) out.buffer.append(record);
    });
    return {};
  }));
  out.runs.assign(1, out.buffer);
  return {};
}

void add_need(std::vector<TimelineNeed>& needs, const TimelineNeed& more) {
  const auto held = std::ranges::find(needs, more.timeline, &TimelineNeed::timeline);
  if (held == needs.end()) return needs.push_back(more);
  for (const Field& field : more.fields) {
    if (!index_named(held->fields, field.name)) held->fields.push_back(field);
  }
  held->lookback =
      held->lookback && more.lookback ? std::max(held->lookback, more.lookback) : std::nullopt;
}

// A TimelineFeed with a short way for the usual timeline: one whose key is a text or an integer,
// and whose fields are stored as it wants them.
class TimelineCutter {
 public:
  TimelineCutter(const TimelineSpec& spec, std::span<const Field> from) : feed_(spec, from) {
    const auto key = RowCutter::make(from, spec.key);
    if (!spec.derived.empty() || !key || spec.key.size() != 1) return;
    const FieldType type = spec.key.front().type;
    if (type != FieldType{Kind::string} && type != FieldType{Kind::int64}) return;
    key_slot_ = key->slots().front();
    fields_ = RowCutter::make(from, spec.fields);
  }

  // Calls `add(key, event)` unless the key is null.
  template <class Add>
  Result<void> cut(const Event& whole, const SplitRow& cells, const Add& add) {
    if (!fields_) return feed_.project(whole) ? add(feed_.key(), feed_.event()) : Result<void>{};
    const Datum key = cells.value(key_slot_);
    if (key.is_null()) return {};
    const Event event{whole.time, whole.id, whole.arrived, fields_->cut(cells)};
    if (key.kind() == Kind::string) return add(key.bytes(), event);
    const fmt::format_int digits(key.as_int64());
    return add({digits.data(), digits.size()}, event);
  }

 private:
  TimelineFeed feed_;
  std::optional<RowCutter> fields_;
  std::size_t key_slot_ = 0;
};

}  // namespace

void want_version_columns(const Plan& plan, WantedEvents& wanted) {
  const auto source = index_named(plan.definitions.sources, wanted.source);
  if (!source || are_versions(wanted.fields)) return;
  if (const auto& versioning = plan.definitions.sources[*source].versioning) {
    wanted.fields.append_range(version_columns(*versioning));
  }
}

// Turns whole events into records, for each timeline that they feed.
class EntityScan::Loader {
 public:
  Loader(EntityScan& scan, Time earliest, Time latest)
      : scan_(scan), threads_(scan.resources_.threads) {
    const bool was_asked_anything =
        std::ranges::any_of(scan.asked_, [](const auto& word) { return word.load() != 0; });
    const auto start_of = [&](const TimelineNeed& need) {
      return need.lookback && earliest != kDawn ? earliest - *need.lookback : kDawn;
    };
    for_each_need([&](const EntityPlan& entity, const TimelineNeed& need) {
      const TimelineSpec& spec = entity.timelines[need.timeline].spec;
      WantedEvents& source = want_fields(wanted_, spec.source, need.fields);
      source.from = std::min(source.from, start_of(need));
      source.through = latest;
      want_version_columns(scan.plan_, source);
    });
    for_each_need([&](const EntityPlan& entity, const TimelineNeed& need) {
      const TimelineSpec& spec = entity.timelines[need.timeline].spec;
      const auto source = std::ranges::find(wanted_, spec.source, &WantedEvents::source);
      const bool filtered = was_asked_anything && !scan.is_wanted_after(0, entity.index);
      for (PerThread& own : threads_) {
        own.projectors.resize(wanted_.size());
        own.projectors[source - wanted_.begin()].push_back(
            {{spec, source->fields}, entity.index, need.timeline, start_of(need), filtered});
      }
    });
    for (PerThread& own : threads_) {
      for (const WantedEvents& source : wanted_) own.cells.emplace_back(source.fields.size());
    }
  }

  std::span<const WantedEvents> wanted() const { return wanted_; }

  Result<void> add(const EventSource::Origin& origin, const Event& whole) {
    PerThread& own = threads_[origin.thread];
    ++own.events;
    if (whole.time > wanted_[origin.wanted].through) return {};
    SplitRow& cells = own.cells[origin.wanted];
    cells.assign(whole.row);
    for (Projector& projector : own.projectors[origin.wanted]) {
      if (whole.time < projector.from) continue;
      const auto keep = [&](std::string_view key, const Event& event) -> Result<void> {
        const EntityName name{projector.type, key};
        const std::size_t hash = name.hash();
        if (projector.filtered && !passes(projector, hash)) return {};
        return scan_.events_->add(
            origin.thread, hash % kScanBuckets, kRecordOverhead + key.size() + event.row.size(),
            [&](Packer& out) {
              pack_delivery(out, name, projector.timeline, event, origin.rank, origin.lifetime);
            });
      };
      HS_TRY(projector.cutter.cut(whole, cells, keep));
    }
    return {};
  }

  std::uint64_t events() const {
    std::uint64_t total = 0;
    for (const PerThread& each : threads_) total += each.events;
    return total;
  }

 private:
  struct alignas(64) Projector {
    TimelineCutter cutter;
    std::size_t type;
    std::size_t timeline;
    Time from;
    bool filtered;           // all its entities that will be asked about have been
    std::size_t passed = 0;  // events, since the last that did not
  };

  // Each has its own cache line.
  struct alignas(64) PerThread {
    std::vector<std::vector<Projector>> projectors;  // by wanted source
    std::vector<SplitRow> cells;                     // likewise
    std::uint64_t events = 0;
  };

  template <class Visit>
  void for_each_need(const Visit& visit) const {
    for (const EntityPlan& entity : scan_.plan_.entities) {
      for (const TimelineNeed& need : scan_.needs_[entity.index]) visit(entity, need);
    }
  }

  // Mostly every entity is asked about, and to keep another's event does no harm. So after a long
  // run of events that pass, only a few are looked up, until one fails.
  bool passes(Projector& projector, std::size_t hash) const {
    constexpr std::size_t kLongRun = 1024;
    constexpr std::size_t kLookedUpEvery = 32;
    ++projector.passed;
    if (projector.passed > kLongRun && projector.passed % kLookedUpEvery != 0) return true;
    const std::uint64_t word = scan_.asked_[asked_word(hash)].load(std::memory_order_relaxed);
    if ((word & asked_bit(hash)) == 0) projector.passed = 0;
    return projector.passed != 0;
  }

  EntityScan& scan_;
  std::vector<WantedEvents> wanted_;
  std::vector<PerThread> threads_;
};

// One round's pass over the buckets. The first keeps, in order, the events that later ones want.
class EntityScan::RoundVisit {
 public:
  RoundVisit(EntityScan& scan, const Visitor& visitor)
      : scan_(scan),
        visitor_(visitor),
        round_(scan.rounds_[scan.round_]),
        is_last_(scan.round_ + 1 == scan.rounds_.size()),
        takes_(scan.plan_.entities.size()),
        keeps_(takes_.size()) {
    using enum BucketGrouper::Takes;
    for (const std::size_t type : round_.types) takes_[type] = round_.has_questions ? asked : all;
    if (scan.round_ == 0 && !is_last_) {
      sorted_ = std::make_unique<Shuffle>(scan.spill_, kScanBuckets, scan.resources_);
      for (std::size_t type = 0; type < takes_.size(); ++type) {
        keeps_[type] = scan.is_wanted_after(0, type);
        if (keeps_[type]) takes_[type] = all;
      }
    }
    desks_.resize(scan.resources_.threads, {BucketGrouper(scan.plan_, takes_, askers())});
  }

  Result<void> run() {
    ThreadPool pool(desks_.size());
    for (std::size_t bucket = 0; bucket < kScanBuckets; ++bucket) {
      const bool only_asked = round_.has_questions && !sorted_;
      if ((only_asked ? scan_.questions_.bytes(bucket) : bytes(bucket)) == 0) continue;
      const std::size_t done = (scan_.round_ * kScanBuckets) + bucket;
      HS_TRY(scan_.resources_.report("computing features: {}%",
                                     100 * done / (scan_.rounds_.size() * kScanBuckets)));
      HS_TRY(pool.submit([this, bucket](std::size_t thread) { return visit(thread, bucket); }));
    }
    HS_TRY(pool.finish());
    if (sorted_) HS_TRY(sorted_->close());
    if (sorted_ || is_last_) scan_.events_ = std::move(sorted_);
    return {};
  }

 private:
  struct alignas(64) Desk {
    BucketGrouper grouper;
    Shuffle::View questions;
    Shuffle::View deliveries;
    ScannedEntity entity;
  };

  std::size_t askers() const { return round_.has_questions ? round_.types.size() : 0; }

  std::uint64_t bytes(std::size_t bucket) const {
    return scan_.questions_.bytes(bucket) + scan_.events_->bytes(bucket);
  }

  Result<void> visit(std::size_t thread, std::size_t bucket) {
    auto& [grouper, questions, deliveries, entity] = desks_[thread];
    const std::size_t passes =
        1 + (bytes(bucket) * kGroupingCost / scan_.resources_.thread_memory());
    for (std::size_t pass = 0; pass < passes; ++pass) {
      HS_TRY(view_share<RecordKind::question>(scan_.questions_, bucket, pass, passes, questions));
      HS_TRY(view_share<RecordKind::delivery>(*scan_.events_, bucket, pass, passes, deliveries));
      grouper.group(questions.runs, deliveries.runs);
      for (std::size_t i = 0; i < grouper.size(); ++i) {
        grouper.fill_events(i, entity);
        if (keeps_[entity.plan->index]) {
          HS_TRY(pack_events(entity, [&](std::size_t most_bytes, const auto& write) {
            return sorted_->add(thread, bucket, most_bytes, write);
          }));
        }
        if (!round_.has_questions && std::ranges::contains(round_.types, entity.plan->index)) {
          HS_TRY(visitor_(thread, entity));
        }
        for (std::size_t asker = 0; asker < askers(); ++asker) {
          if (grouper.fill_questions(i, asker, entity)) HS_TRY(visitor_(thread, entity));
        }
      }
    }
    scan_.questions_.clear(bucket);
    if (sorted_ || is_last_) scan_.events_->clear(bucket);
    return {};
  }

  EntityScan& scan_;
  const Visitor& visitor_;
  const Round& round_;
  bool is_last_;
  // By type of entity.
  std::vector<BucketGrouper::Takes> takes_;
  std::vector<bool> keeps_;
  std::unique_ptr<Shuffle> sorted_;
  std::vector<Desk> desks_;  // by thread
};

EntityScan::EntityScan(const Plan& plan, Spill& spill, const Resources& resources)
    : plan_(plan),
      spill_(spill),
      resources_(resources),
      needs_(plan.entities.size()),
      questions_(spill, kScanBuckets, resources),
      events_(std::make_unique<Shuffle>(spill, kScanBuckets, resources)),
      asked_(kAskedWords * resources.threads) {}

EntityScan::Want EntityScan::every_timeline(const EntityPlan& entity) {
  Want want{&entity};
  for (std::size_t i = 0; i < entity.timelines.size(); ++i) {
    want.timelines.push_back({i, fields_fed(entity.timelines[i].spec)});
  }
  return want;
}

void EntityScan::plan_questions(std::span<const Want> askers) { plan_round(askers, true); }
void EntityScan::plan_every_entity(std::span<const Want> wants) { plan_round(wants, false); }

void EntityScan::plan_round(std::span<const Want> wants, bool has_questions) {
  Round& round = rounds_.emplace_back(Round{.has_questions = has_questions});
  for (const auto& [entity, timelines] : wants) {
    round.types.push_back(entity->index);
    for (const TimelineNeed& need : timelines) add_need(needs_[entity->index], need);
  }
}

bool EntityScan::is_wanted_after(std::size_t round, std::size_t type) const {
  return std::ranges::any_of(rounds_ | std::views::drop(round + 1), [&](const Round& later) {
    return std::ranges::contains(later.types, type);
  });
}

Result<void> EntityScan::ask(std::size_t thread, std::size_t asker, std::string_view key,
                             const AskedQuestion& asked) {
  const EntityName name{rounds_[round_].types[asker], key};
  const std::size_t hash = name.hash();
  // Each thread has words of its own, until load gathers them in the first's.
  std::atomic<std::uint64_t>& word = asked_[(thread * kAskedWords) + asked_word(hash)];
  word.store(word.load(std::memory_order_relaxed) | asked_bit(hash), std::memory_order_relaxed);
  return questions_.add(thread, hash % kScanBuckets, kRecordOverhead + key.size(),
                        [&](Packer& out) { pack_question(out, name, asker, asked); });
}

Result<void> EntityScan::load(EventSource& source, Time earliest, Time latest) {
  loaded_ = true;
  for (std::size_t i = kAskedWords; i < asked_.size(); ++i) {
    if (const std::uint64_t word = asked_[i]; word != 0) asked_[i % kAskedWords] |= word;
  }
  Loader loader(*this, earliest, latest);
  if (loader.wanted().empty()) return {};
  HS_TRY(source.read(loader.wanted(), resources_,
                     [&](const EventSource::Origin& origin, const Event& event) {
                       return loader.add(origin, event);
                     }));
  events_read_ = loader.events();
  return {};
}

Result<void> EntityScan::add_records(std::size_t thread, RecordKind kind, std::string_view run) {
  Shuffle& shuffle = kind == RecordKind::question ? questions_ : *events_;
  Result<void> added;
  const auto add = [&](EntityName name, Unpacker /*body*/, std::string_view record) {
    if (added) added = shuffle.add(thread, name.hash() % kScanBuckets, record);
  };
  if (kind == RecordKind::question) {
    for_each_record<RecordKind::question>(run, add);
  } else {
    for_each_record<RecordKind::delivery>(run, add);
  }
  return added;
}

Result<void> EntityScan::visit(const Visitor& visitor) {
  HS_TRY(RoundVisit(*this, visitor).run());
  ++round_;
  return {};
}

}  // namespace hotspring
