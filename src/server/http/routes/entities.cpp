// The routes that read and change entities.

#include "base/json_object.h"
#include "features/plan/keys.h"
#include "features/read/linked_read.h"
#include "server/confined.h"
#include "server/http/decimal_names.h"
#include "server/http/feast/online_read.h"
#include "server/http/routes/handlers.h"

namespace hotspring::http {
namespace {

// The entity that a path names.
struct Subject {
  std::shared_ptr<Reader> reader;
  const EntityPlan* entity = nullptr;
  std::string key;

  const Definitions& definitions() const { return reader->plan().definitions; }
};

Result<Subject> find_subject(const Call& call) {
  Subject subject{call.engine.reader()};
  const Plan& plan = subject.reader->plan();
  HS_LET(subject.entity, plan.entity(call.arguments.front()));
  HS_LET(subject.key, make_key(plan, *subject.entity, std::span(call.arguments).subspan(1)));
  return subject;
}

Result<std::string> describe_values(const Reading& reading, const LinkedRead& linked,
                                    bool full_names, const Confinement* only) {
  const EntityPlan& entity = reading.entity();
  JsonObject values;
  const auto add = [&](std::string_view view, std::string_view name, Datum value) {
    values.value(full_names ? fmt::format("{}__{}", view, name) : std::string(name), value);
  };
  for (std::size_t i = 0; i < entity.features.size(); ++i) {
    if (!may_see(only, entity.features[i].view, entity.features[i].name)) continue;
    HS_LET(const Datum value, linked.feature(i));
    add(entity.features[i].view, entity.features[i].name, value);
  }
  for (const Attribute& attribute : reading.attributes()) {
    // A feature that was defined later may have taken the name.
    if (!full_names && index_named(entity.features, attribute.name)) continue;
    if (may_see(only, entity.name, attribute.name))
      add(entity.name, attribute.name, attribute.value);
  }
  return values.close();
}

Result<EventQuery> read_event_query(const Target& target, const Definitions& definitions) {
  HS_LET(const auto from, target.time("from", definitions.zone));
  HS_LET(const auto to, target.time("to", definitions.zone));
  HS_LET(const std::size_t limit, target.limit(definitions.limits.rows));
  HS_LET(const bool arrivals, target.flag("arrivals"));
  HS_LET(const auto as_of, target.time("as_of", definitions.zone));
  return EventQuery{target.text("view").value_or(""),
                    from.value_or(kDawn),
                    to.value_or(kNever),
                    limit,
                    target.text("cursor").value_or(""),
                    arrivals,
                    as_of};
}

}  // namespace

Reply get_online_features(const Call& call) {
  OnlineRead read;
  HS_CO_TRY(read.prepare(call.engine.reader(), call.body, call.only));
  co_return co_await read.finish(call.engine.backends().workers);
}

Reply get_entity(const Call& call) {
  HS_CO_LET(const Subject subject, find_subject(call));
  HS_CO_LET(const auto as_of, call.target.time("as_of", subject.definitions().zone));
  HS_CO_LET(const bool full_names, call.target.flag("full_feature_names"));
  HS_CO_LET(const bool decimals, call.target.flag("decimals"));
  Reading reading;
  HS_CO_TRY(co_await subject.reader->read(*subject.entity, subject.key, as_of, reading));
  LinkedRead linked;
  linked.reset(subject.key, reading);
  want_visible(call.only, *subject.entity, linked);
  if (!linked.try_now(subject.reader)) HS_CO_TRY(co_await linked.finish(*subject.reader));
  HS_CO_LET(const std::string values, describe_values(reading, linked, full_names, call.only));
  Response response = json_response(JsonObject()
                                        .raw("features", values)
                                        .value("as_of", Datum::timestamp(reading.at()))
                                        .text("tier", tier_name(linked.tier()))
                                        .close());
  if (decimals) name_decimals(response.body, typed_names(*subject.entity, full_names, call.only));
  co_return response;
}

Reply get_entity_events(const Call& call) {
  HS_CO_LET(const Subject subject, find_subject(call));
  HS_CO_LET(const EventQuery query, read_event_query(call.target, subject.definitions()));
  HS_CO_LET(const bool decimals, call.target.flag("decimals"));
  HS_CO_LET(const bool retracted, call.target.flag("retracted"));
  EventPage page;
  if (retracted) {
    co_await call.leave_event_loop();
    HS_CO_LET(page, subject.reader->retracted_events(*subject.entity, subject.key, query));
  } else {
    HS_CO_LET(page, co_await subject.reader->events(*subject.entity, subject.key, query));
  }
  Response response = json_response(
      JsonObject().raw("events", json_array(page.events)).text("next", page.next).close());
  if (decimals) name_decimals(response.body, page.fields);
  co_return response;
}

Reply patch_entity(const Call& call) {
  HS_CO_LET(const Subject subject, find_subject(call));
  HS_CO_LET(const auto ttl, call.target.duration("ttl"));
  if (ttl == Duration::zero()) co_return fail(Code::invalid_input, "ttl: it must be above zero");
  HS_CO_LET(auto members, read_members(call.body, subject.definitions().limits));
  // A reading keeps them in this order, and so adds each at its end.
  std::ranges::stable_sort(members, {}, &decltype(members)::value_type::first);

  if (call.only != nullptr) {
    for (const auto& member : members)
      HS_CO_TRY(check_value(*call.only, *subject.entity, member.first));
  }

  std::vector<EntityKey> entities{{subject.entity, subject.key}};
  const Asked written = [&](const EntityPlan&, std::string_view, Wanted& wanted) {
    for (const auto& member : members) wanted.attributes.emplace_back(member.first);
  };
  HS_CO_LET(const auto edit,
            co_await call.engine.edit(subject.reader, std::move(entities), written));
  const Time expires = ttl ? call.engine.backends().clock.now() + *ttl : kNever;
  for (const auto& [name, value] : members) HS_CO_TRY(edit->set(0, name, value.view(), expires));
  HS_CO_TRY(co_await edit->commit());
  co_return Response{204};
}

Reply delete_entity(const Call& call) {
  HS_CO_LET(const Subject subject, find_subject(call));
  HS_CO_TRY(co_await call.engine.erase(subject.entity->name, subject.key));
  co_return Response{204};
}

}  // namespace hotspring::http
