#include "events/first_arrivals.h"

#include <algorithm>

#include "base/stored_time.h"

namespace hotspring {
namespace {

constexpr Duration kRemembered = std::chrono::hours{24};

// The row holds the event's time, then when it was written: they differ for a replay.
ConditionalPut claim(const Event& event, Time now) {
  std::string value;
  put_signed(value, to_micros(event.arrived));
  put_signed(value, to_micros(now));
  return {{Table::first_arrivals, sortable(event.id), "", std::move(value), 2 * kRemembered}};
}

}  // namespace

Task<Result<void>> assign_first_arrivals(Store& store, Batch& batch, Time now) {
  std::vector<Event> events;
  for_each_event(batch.events, [&](const Event& event) { events.push_back(event); });
  std::vector<Event*> untimed;
  std::vector<ConditionalPut> claims;
  for (Event& event : events) {
    if (event.time != kNever) continue;
    untimed.push_back(&event);
    claims.push_back(claim(event, now));
    event.arrived = std::min(event.arrived, now);  // a message's timestamp may be ahead
  }
  // A claim that finds a forgotten row goes round again, to replace just that row.
  while (!claims.empty()) {
    HS_CO_LET(auto outcomes, co_await store.put_if(claims, Durability::buffered));
    std::size_t unsettled = 0;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      auto& [applied, found] = outcomes[i];
      ByteReader row(applied || !found ? *claims[i].mutation.value : *found);
      untimed[i]->time = read_time(row);
      const Time written = read_time(row);
      if (applied || (found && now - written < kRemembered)) continue;
      claims[i].expected = std::move(found);
      std::swap(claims[unsettled], claims[i]);
      untimed[unsettled++] = untimed[i];
    }
    claims.resize(unsettled);
  }
  std::string timed;
  for (const Event& event : events) put_event(timed, event);
  batch.events = std::move(timed);
  batch.has_untimed = false;
  co_return {};
}

}  // namespace hotspring
