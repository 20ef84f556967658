#include "offline/scan/bucket.h"

#include <algorithm>
#include <numeric>

#include "base/delivery.h"

namespace hotspring {
namespace {

// The name as one word, or 0 if it is too long. A record has a time after its key, so the word can
// be read whole.
std::uint64_t short_name(EntityName name) {
  constexpr std::size_t kMostTypes = 31;
  const std::size_t size = name.key.size();
  if (size >= sizeof(std::uint64_t) || name.type >= kMostTypes) return 0;
  const std::uint64_t key = Unpacker(name.key.data()).fixed() & ((1ULL << (8 * size)) - 1);
  return (key << 8) | ((name.type + 1) << 3) | size;
}

// Deliveries come in the order in which they count.
void keep_unless_repeat(const RankedDelivery& delivery, std::vector<Event>& events,
                        std::vector<Lifetime>& lifetimes) {
  const Event& event = delivery.event;
  // One that comes when the last is no longer known is that event with other values.
  if (!events.empty() && events.back().identity() == event.identity() &&
      (lifetimes.empty() || event.arrived < lifetimes.back().known_until)) {
    return;
  }
  if (delivery.lifetime != nullptr || !lifetimes.empty()) {
    lifetimes.resize(events.size());
    lifetimes.push_back(delivery.read_lifetime());
  }
  events.push_back(event);
}

}  // namespace

BucketGrouper::BucketGrouper(const Plan& plan, std::span<const Takes> takes, std::size_t askers)
    : plan_(&plan), takes_(takes), askers_(askers) {
  for (const EntityPlan& entity : plan.entities) {
    if (takes[entity.index] == Takes::none) continue;
    streams_ = std::max(streams_, askers + entity.timelines.size());
  }
}

std::uint32_t BucketGrouper::number_of(EntityName name, bool adds) {
  const auto look_up = [&](auto& numbers, const auto& key) {
    if (const auto found = numbers.find(key); found != numbers.end()) return found->second;
    if (!adds) return kUnknown;
    const auto number = static_cast<std::uint32_t>(names_.size());
    numbers.emplace(key, number);
    names_.push_back(name);
    ends_.resize(names_.size() * streams_);
    return number;
  };
  const std::uint64_t word = short_name(name);
  return word != 0 ? look_up(short_numbers_, word) : look_up(numbers_, name);
}

void BucketGrouper::place(std::size_t entity, std::size_t stream, Unpacker body) {
  const std::size_t slot = (entity * streams_) + stream;
  ++ends_[slot];
  unsorted_.emplace_back(slot, body.next());
}

void BucketGrouper::group(Runs questions, Runs deliveries) {
  numbers_.clear();
  short_numbers_.clear();
  names_.clear();
  unsorted_.clear();
  ends_.clear();
  for (const std::string_view run : questions) {
    for_each_record<RecordKind::question>(
        run, [&](EntityName name, Unpacker body, std::string_view /*record*/) {
          place(number_of(name, true), stream_at(body), body);
        });
  }
  for (const std::string_view run : deliveries) {
    for_each_record<RecordKind::delivery>(
        run, [&](EntityName name, Unpacker body, std::string_view /*record*/) {
          if (takes_[name.type] == Takes::none) return;
          const std::uint32_t entity = number_of(name, takes_[name.type] == Takes::all);
          if (entity != kUnknown) place(entity, askers_ + stream_at(body), body);
        });
  }
  // The counts become starts, and filling each stream moves its start to its end.
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  bodies_.resize(unsorted_.size());
  for (const auto& [slot, body] : unsorted_) bodies_[ends_[slot]++] = body;
}

// A stream's records lie all over the bucket, so they are fetched well before they are read.
std::span<const TimedRecord> BucketGrouper::stream(std::size_t entity, std::size_t number) {
  constexpr std::size_t kAhead = 16;
  constexpr std::size_t kUsualBody = 32;
  const std::size_t slot = (entity * streams_) + number;
  const std::size_t start = slot == 0 ? 0 : ends_[slot - 1];
  const std::size_t count = ends_[slot] - start;
  if (timed_.size() < count) timed_.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* const later = bodies_[std::min(start + i + kAhead, bodies_.size() - 1)];
    __builtin_prefetch(later);
    __builtin_prefetch(later + kUsualBody);
    const char* const body = bodies_[start + i];
    timed_[i] = {time_at(Unpacker(body)), body};
  }
  const std::span records = std::span(timed_).first(count);
  order_by_time(records);
  return records;
}

void BucketGrouper::fill_events(std::size_t entity, ScannedEntity& out) {
  out.plan = &plan_->entities[names_[entity].type];
  out.key = names_[entity].key;
  out.timelines.resize(out.plan->timelines.size());
  out.lifetimes.resize(out.timelines.size());
  for (std::size_t i = 0; i < out.timelines.size(); ++i) {
    fill_timeline(stream(entity, askers_ + i), out.timelines[i], out.lifetimes[i]);
  }
}

bool BucketGrouper::fill_questions(std::size_t entity, std::size_t asker, ScannedEntity& out) {
  const std::span<const TimedRecord> records = stream(entity, asker);
  out.asker = asker;
  out.questions.resize(records.size());
  out.cuts.clear();
  for (std::size_t i = 0; i < records.size(); ++i) {
    Unpacker body(records[i].body);
    const auto [question, cut] = unpack_question(body);
    out.questions[i] = question;
    if (out.cuts.empty() && cut == ArrivalCut{question.at}) continue;
    while (out.cuts.size() < i) out.cuts.push_back({records[out.cuts.size()].at});
    out.cuts.push_back(cut);
  }
  return !records.empty();
}

// Ranks stand for the order in which deliveries were stored.
void BucketGrouper::fill_timeline(std::span<const TimedRecord> records, std::vector<Event>& events,
                                  std::vector<Lifetime>& lifetimes) {
  events.clear();
  lifetimes.clear();
  for (std::size_t i = 0; i < records.size(); ++i) {
    Unpacker body(records[i].body);
    const RankedDelivery delivery = unpack_delivery(body);
    const bool is_last = i + 1 == records.size() || records[i + 1].at != records[i].at;
    if (is_last && ties_.empty()) {
      keep_unless_repeat(delivery, events, lifetimes);
      continue;
    }
    ties_.push_back(delivery);
    if (!is_last) continue;
    std::ranges::stable_sort(ties_, [](const RankedDelivery& a, const RankedDelivery& b) {
      const auto order = compare_deliveries(a.event, b.event);
      return std::is_eq(order) ? a.rank < b.rank : std::is_lt(order);
    });
    for (const RankedDelivery& each : ties_) keep_unless_repeat(each, events, lifetimes);
    ties_.clear();
  }
}

}  // namespace hotspring
