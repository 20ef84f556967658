// The routes that explain one value of one entity: how it moved, and the events behind it.

#include <absl/strings/numbers.h>

#include "api/http/json_object.h"
#include "api/http/routes/handlers.h"
#include "features/evidence.h"
#include "features/keys.h"

namespace hotspring::http {
namespace {

constexpr std::int64_t kDefaultPoints = 100;
constexpr std::int64_t kMostPoints = 1'000;
// RFC 3339 has no earlier time, but a range or a window can reach back further.
constexpr Time kYearZero = Day{std::chrono::year{0} / 1 / 1};

// The entity that the path names, and the feature or attribute that the query names.
struct Question {
  std::shared_ptr<Reader> reader;
  const EntityPlan* entity = nullptr;
  std::string key;
  std::string name;

  const Plan& plan() const { return reader->plan(); }
};

Result<Question> read_question(const Call& call) {
  Question asked{call.engine.reader()};
  HS_LET(asked.entity, asked.plan().entity(call.arguments.front()));
  HS_LET(asked.key, make_key(asked.plan(), *asked.entity, std::span(call.arguments).subspan(1)));
  HS_LET(asked.name, call.target.required("feature"));
  HS_TRY(asked.entity->find_feature(asked.name));
  return asked;
}

Result<Datum> value_named(const Reading& reading, std::string_view name) {
  const EntityPlan& entity = reading.entity();
  if (const auto index = index_named(entity.features, name)) return reading.feature(*index);
  const std::string prefix = entity.name + ':';
  return reading.attribute(name.starts_with(prefix) ? name.substr(prefix.size()) : name);
}

// Evenly spaced, from `from` to `to`.
Result<std::vector<Time>> read_sample_times(const Target& target, Zone zone, Time now) {
  HS_LET(const auto given_to, target.time("to", zone));
  HS_LET(const auto given_from, target.time("from", zone));
  const Time to = given_to.value_or(now);
  const Time from = given_from.value_or(std::max(to - std::chrono::days{1}, kYearZero));
  if (from >= to) return fail(Code::invalid_input, "from: it must be before 'to'");
  std::int64_t points = kDefaultPoints;
  if (const auto given = target.text("points");
      given && (!absl::SimpleAtoi(*given, &points) || points < 2 || points > kMostPoints)) {
    return fail(Code::invalid_input, "points: {} is not a whole number from 2 to {}",
                excerpt(Datum::string(*given)), kMostPoints);
  }
  // In two parts, since the length times the index can overflow.
  const Duration step = (to - from) / (points - 1);
  const Duration rest = (to - from) % (points - 1);
  std::vector<Time> times(points);
  for (std::int64_t i = 0; i < points; ++i) times[i] = from + step * i + rest * i / (points - 1);
  return times;
}

std::string describe_evidence(const DefinedFeature& of, const EvidencePage& page) {
  const auto describe_item = [](const EvidencePage::Item& item) {
    return JsonObject().value("value", item.value.view()).raw("event", item.event).close();
  };
  return JsonObject()
      .text("feature", of.feature->name)
      .text("view", of.view->name)
      .value("after",
             page.after && *page.after >= kYearZero ? Datum::timestamp(*page.after) : Datum{})
      .value("through", Datum::timestamp(std::max(page.through, kYearZero)))
      .raw("events", json_array(page.items, describe_item))
      .text("next", page.next)
      .close();
}

Result<EvidenceQuery> read_evidence_query(const Call& call, const Question& asked) {
  const Definitions& definitions = asked.plan().definitions;
  const Time now = call.engine.backends().clock.now();
  HS_LET(const auto as_of, call.target.time("as_of", definitions.zone));
  if (as_of > now) {
    return fail(Code::invalid_input, "as_of: events are listed up to now, which is {}",
                format_time(now));
  }
  HS_LET(const std::size_t limit, call.target.limit(definitions.limits.rows));
  return EvidenceQuery{{}, as_of.value_or(now), limit, call.target.text("cursor").value_or("")};
}

}  // namespace

Reply get_value_history(const Call& call) {
  co_await call.leave_event_loop();
  HS_CO_LET(const Question asked, read_question(call));
  HS_CO_LET(const auto times, read_sample_times(call.target, asked.plan().definitions.zone,
                                                call.engine.backends().clock.now()));
  std::vector<std::string> points;
  Reading reading;
  // The oldest comes first, so that one fill brings in what the rest need.
  for (const Time time : times) {
    HS_CO_TRY(co_await asked.reader->read(*asked.entity, asked.key, time, reading));
    HS_CO_LET(const Datum value, value_named(reading, asked.name));
    points.push_back(
        JsonObject().value("time", Datum::timestamp(time)).value("value", value).close());
  }
  co_return json_response(JsonObject().raw("points", json_array(points)).close());
}

Reply get_value_evidence(const Call& call) {
  co_await call.leave_event_loop();
  HS_CO_LET(const Question asked, read_question(call));
  HS_CO_LET(EvidenceQuery query, read_evidence_query(call, asked));
  std::vector<std::string> names = all_inputs(asked.plan(), *asked.entity, asked.name);
  if (!names.empty() && !query.cursor.empty()) {
    co_return fail(Code::invalid_input, "cursor: '{}' is derived; ask for the input that gave it",
                   asked.name);
  }

  Reading reading;
  HS_CO_TRY(co_await asked.reader->read(*asked.entity, asked.key, query.at, reading));
  HS_CO_LET(const Datum value, value_named(reading, asked.name));
  JsonObject inputs;
  for (const std::string& name : names) {
    HS_CO_LET(const Datum input, value_named(reading, name));
    inputs.value(name, input);
  }

  names.push_back(asked.name);
  std::vector<std::string> evidence;
  for (const std::string& name : names) {
    const auto defined = find_defined(asked.plan(), *asked.entity, name);
    if (!defined || !std::holds_alternative<Aggregated>(defined->feature->rule)) continue;
    query.of = *defined;
    HS_CO_LET(const EvidencePage page,
              co_await find_evidence(*asked.reader, *asked.entity, asked.key, query));
    evidence.push_back(describe_evidence(*defined, page));
  }
  co_return json_response(JsonObject()
                              .value("value", value)
                              .value("as_of", Datum::timestamp(query.at))
                              .raw("inputs", inputs.close())
                              .raw("evidence", json_array(evidence))
                              .close());
}

}  // namespace hotspring::http
