#include "decisions/backtest/replayed_events.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <tuple>

#include "events/versions/resolve.h"

namespace hotspring {
namespace {

// A shuffled record starts with one of these. Each further one is another source of decisions.
enum ReplayedPart : std::uint8_t { kListedId, kListedHeader, kDelivery, kOwnOutcomes };

struct RankedEvent {
  Event event;
  std::uint64_t rank;
};

struct PastDecision {
  std::uint64_t part;
  Identity identity;
  Identity decided;
  Datum outcome;
};

WantedEvents wanted_decisions(std::string source, const BacktestPlan& plan, Time from) {
  WantedEvents wanted{std::move(source), plan.id, from, kNever};
  for (const std::string_view name : {kOutcomeColumn, kEventTimeColumn, kEventIdColumn}) {
    wanted.fields.push_back(decision_columns()[*index_named(decision_columns(), name)]);
  }
  return wanted;
}

}  // namespace

// Makes the events of one id at a time. For one thread.
class alignas(64) ReplayedEvents::Matcher {
 public:
  // `fields` are those of the deliveries.
  Matcher(ReplayedEvents& owner, const WantedEvents& wanted, std::span<const Field> fields)
      : owner_(owner),
        plan_(owner.plan_),
        wanted_(wanted),
        sees_own_(
            std::ranges::contains(plan_.seen_decisions, decision_source(plan_.decision->name))),
        columns_(fields),
        resolver_(fields) {
    if (!plan_.label) return;
    for (const Field& field : plan_.label->fields())
      labelled_.push_back(index_named(fields, field.name));
  }

  Result<void> match(std::size_t thread, std::span<const std::string_view> records,
                     const EventSource::Sink& sink) {
    const bool surely_listed = take(records);
    given_ = false;
    HS_TRY(plan_.source->versioning ? give_record(thread, sink) : give_events(thread, sink));
    if (surely_listed || (is_listed_ && given_)) ++owner_.listed_;
    if (surely_listed && !given_) ++owner_.unmatched_;
    return {};
  }

 private:
  // Gives whether the id is listed by more than what may be a header.
  bool take(std::span<const std::string_view> records) {
    bool surely_listed = is_listed_ = false;
    deliveries_.clear();
    decisions_.clear();
    for (const std::string_view record : records) {
      Unpacker in(record.data());
      const std::uint64_t part = in.varint();
      if (part < kDelivery) {
        is_listed_ = true;
        surely_listed = surely_listed || part == kListedId;
        continue;
      }
      const std::uint64_t rank = in.varint();
      Event event{in.time(), in.fixed()};
      event.arrived = event.time + Duration{in.signed_varint()};
      event.row = {in.next(), record.data() + record.size()};
      if (part == kDelivery) {
        deliveries_.push_back({event, rank});
        continue;
      }
      read_row(event.row, cells_);
      const auto own = std::span(cells_).subspan(plan_.id.size());
      decisions_.push_back({part,
                            event.identity(),
                            {own[1].as_time(), static_cast<std::uint64_t>(own[2].as_int64())},
                            own[0]});
    }
    if (deliveries_.size() > 1) {
      std::ranges::stable_sort(deliveries_, {}, [](const RankedEvent& each) {
        return std::tuple(each.event.arrived, each.rank);
      });
    }
    if (decisions_.size() > 1) {
      std::ranges::sort(decisions_, {}, [](const PastDecision& each) {
        return std::tuple(each.part, each.identity);
      });
    }
    return surely_listed;
  }

  // An id that comes with several times names several events.
  Result<void> give_events(std::size_t thread, const EventSource::Sink& sink) {
    const auto time_of = [](const RankedEvent& each) { return each.event.time; };
    if (deliveries_.size() > 1) std::ranges::stable_sort(deliveries_, {}, time_of);
    for (std::size_t i = 0; i < deliveries_.size(); ++i) {
      const Event& event = deliveries_[i].event;
      if (i > 0 && event.time == deliveries_[i - 1].event.time) continue;
      HS_TRY(give(thread, event, event.time, {}, sink));
    }
    return {};
  }

  Result<void> give_record(std::size_t thread, const EventSource::Sink& sink) {
    versions_.clear();
    for (const RankedEvent& each : deliveries_) versions_.push_back(columns_.read(each.event));
    sort_deliveries(versions_);
    const std::span<const ResolvedVersion> resolved = resolver_.resolve(versions_);
    const ResolvedVersion* const chosen = choose_version(resolved);
    if (chosen == nullptr) return {};
    const Time changed = owner_.as_known_ ? chosen->version().changed : chosen->effect.from;
    return give(thread, chosen->event, std::max(chosen->event.time, changed), newest(resolved),
                sink);
  }

  // As known, the first is the first to arrive. Otherwise one that was corrected never was.
  const ResolvedVersion* choose_version(std::span<const ResolvedVersion> resolved) const {
    const bool as_known = owner_.as_known_;
    const PastDecision* const recorded = recorded_for({});
    const ResolvedVersion* first = nullptr;
    for (const ResolvedVersion& each : resolved) {
      const bool is_recorded = recorded != nullptr && recorded->decided.second == each.event.id;
      if (is_recorded && (as_known || each.is_ever_seen())) return &each;
      if (as_known ? each.version().deleted : !each.is_ever_seen()) continue;
      if (first == nullptr || (as_known && each.event.arrived < first->event.arrived))
        first = &each;
    }
    return first;
  }

  // A deletion need not have the fields, so its nulls leave the values before it.
  Datum newest(std::span<const ResolvedVersion> resolved) {
    if (labelled_.empty()) return {};
    std::vector<Datum> values(labelled_.size());
    for (const ResolvedVersion& each : resolved) {
      read_row(each.event.row, cells_);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const Datum value = labelled_[i] ? cells_[*labelled_[i]] : Datum{};
        if (!value.is_null() || !each.version().deleted) values[i] = value;
      }
    }
    newest_.clear();
    for (const Datum value : values) put_datum(newest_, value);
    return Datum::list(newest_);
  }

  bool is_of(const PastDecision& decision, Identity event) const {
    return plan_.source->versioning || decision.decided == event;
  }

  const PastDecision* recorded_for(Identity event) const {
    for (const PastDecision& each : decisions_) {
      if (each.part == kOwnOutcomes && is_of(each, event)) return &each;
    }
    return nullptr;
  }

  // No decision comes before its event, so a read can only meet one at its very time. A recorded
  // decision that is repeated saw what other decisions had made of the event.
  Datum own_decision(Identity event, Time at, bool is_repeated) const {
    for (const PastDecision& each : decisions_) {
      const bool is_hidden = each.part == kOwnOutcomes ? sees_own_ : !is_repeated;
      if (is_hidden && each.identity.first == at && is_of(each, event)) {
        return Datum::int64(static_cast<std::int64_t>(each.identity.second));
      }
    }
    return {};
  }

  Result<void> give(std::size_t thread, const Event& event, Time at, Datum labelled,
                    const EventSource::Sink& sink) {
    if (event.time < wanted_.from || event.time > wanted_.through) return {};
    given_ = true;
    const PastDecision* const recorded = recorded_for(event.identity());
    const bool is_repeated = owner_.as_known_ && recorded != nullptr;
    if (owner_.as_known_) at = std::max(at, is_repeated ? recorded->identity.first : event.arrived);
    const std::array facts{Datum::timestamp(at), own_decision(event.identity(), at, is_repeated),
                           recorded != nullptr ? recorded->outcome : Datum{},
                           Datum::boolean(is_listed_), labelled};
    std::size_t most = event.row.size();
    for (const Datum fact : facts) most += Packer::most_bytes(fact);
    if (row_.size() < most) row_.resize(most);
    Packer row(row_.data());
    for (const Datum fact : facts) row.datum(fact);
    row.bytes(event.row);
    return sink({.thread = thread, .lifetime = {.known_until = at + Duration{1}}},
                {event.time, event.id, at, {row_.data(), row.end()}});
  }

  ReplayedEvents& owner_;
  const BacktestPlan& plan_;
  const WantedEvents& wanted_;
  bool sees_own_;
  VersionColumns columns_;
  VersionResolver resolver_;
  // For each of the label's fields, its place in a delivery. A join has none.
  std::vector<std::optional<std::size_t>> labelled_;

  bool is_listed_ = false;
  bool given_ = false;
  std::vector<RankedEvent> deliveries_;
  std::vector<PastDecision> decisions_;
  std::vector<Version> versions_;
  std::vector<Datum> cells_;
  std::string newest_;
  std::string row_;
};

std::vector<Field> ReplayedEvents::fact_fields() {
  return {{"hs_read_at", {Kind::timestamp}},
          {"hs_own_decision", {Kind::int64}},
          {"hs_recorded", {Kind::string}},
          {"hs_listed", {Kind::boolean}},
          {"hs_newest", {Kind::string, true}}};
}

Result<void> ReplayedEvents::list(std::string_view id, bool may_be_header) {
  const char part = static_cast<char>(may_be_header ? kListedHeader : kListedId);
  return by_id_.add(0, id, {&part, 1});
}

Result<void> ReplayedEvents::read(EventSource& stored, const WantedEvents& wanted,
                                  const EventSource::Sink& sink) {
  WantedEvents events = wanted;
  events.fields.erase(events.fields.begin(), events.fields.begin() + kFacts);
  if (const auto& versioning = plan_.source->versioning) {
    events.fields.append_range(version_columns(*versioning));
    events.from = kDawn;
    events.through = kNever;
  }
  const std::string own = decision_source(plan_.decision->name);
  std::vector sources{events, wanted_decisions(own, plan_, events.from)};
  for (const std::string& other : plan_.seen_decisions) {
    if (other != own) sources.push_back(wanted_decisions(other, plan_, events.from));
  }
  HS_TRY(gather(stored, sources));

  std::vector<Matcher> matchers(resources_.threads, Matcher(*this, wanted, events.fields));
  return by_id_.visit("ordering events", [&](std::size_t thread, std::string_view /*id*/,
                                             std::span<const std::string_view> records) {
    return matchers[thread].match(thread, records, sink);
  });
}

// The first source has the events, and the others decisions.
Result<void> ReplayedEvents::gather(EventSource& stored, std::span<const WantedEvents> sources) {
  const WantedEvents& events = sources.front();
  return stored.read(
      sources, resources_,
      [&](const EventSource::Origin& origin, const Event& event) -> Result<void> {
        ByteReader row(event.row);
        for (std::size_t part = 0; part < plan_.id.size(); ++part) read_datum(row);
        const std::string_view id(event.row.data(), row.rest().data());
        if (origin.wanted != 0) read_datum(row);
        const Time time = origin.wanted == 0 ? event.time : read_datum(row).as_time();
        if (time < events.from || time > events.through) return {};

        thread_local std::string record;
        record.resize(std::max(record.size(), (5 * Packer::kLongestVarint) + event.row.size()));
        Packer out(record.data());
        out.varint(kDelivery + origin.wanted);
        out.varint(origin.rank);
        out.time(event.time);
        out.fixed(event.id);
        out.signed_varint((event.arrived - event.time).count());
        out.bytes(event.row);
        return by_id_.add(origin.thread, id, {record.data(), out.end()});
      });
}

}  // namespace hotspring
