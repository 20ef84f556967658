// What offline commands need of a server. They do their own computing, so each request is small.

#include <absl/strings/str_split.h>

#include <ranges>

#include "base/hash.h"
#include "base/json_object.h"
#include "base/nearest.h"
#include "decisions/backtest/backtest_plan.h"
#include "definitions/yaml/withheld_values.h"
#include "features/plan/make_plan.h"
#include "features/plan/plan_models.h"
#include "features/write/timeline_feed.h"
#include "maintenance/catalog/type_check.h"
#include "offline/as_of/needs.h"
#include "offline/as_of/shortfalls.h"
#include "offline/reads/join_step.h"
#include "offline/reads/stored_needs.h"
#include "offline/scan/event_storage.h"
#include "offline/scan/retracted_events.h"
#include "server/http/routes/handlers.h"
#include "server/http/routes/sent_definitions.h"

namespace hotspring::http {
namespace {

std::string typed_name(const Field& field) {
  return JsonObject().text("name", field.name).text("type", type_name(field.type)).close();
}

std::string describe_column(const Selection& selection, std::size_t index) {
  const Column& column = selection.columns[index];
  const FieldType type = selection.type_of(index);
  const bool of_request = column.entity == Column::kOfRequest;
  return JsonObject()
      .text("name", column.name)
      .text("reference", column.reference)
      .value("entity",
             of_request ? Datum{} : Datum::string(selection.entities[column.entity]->name))
      .text("type", type.kind == Kind::null ? "any" : type_name(type))
      .close();
}

std::string describe_request_field(const ReadPlan::Input& input) {
  return JsonObject()
      .text("name", input.name)
      .text("type", type_name(input.type))
      .text("needed_by", input.needed_by)
      .close();
}

// Whether rows and events must go through stages, since their own columns do not tell which belong
// together.
bool needs_stages(const Plan& plan, const ReadPlan& reads, std::span<const EntityNeeds> entities) {
  for (const EntityNeeds& needs : entities) {
    for (const TimelineNeed& need : needs.timelines) {
      const TimelineSpec& spec = needs.plan.timelines[need.timeline].spec;
      const auto source = index_named(plan.definitions.sources, spec.source);
      if (source && plan.definitions.sources[*source].versioning) return true;
      if (!derived_behind(spec.derived, spec.key).empty()) return true;
      if (last_join_step(plan, {spec.source, need.fields})) return true;
    }
  }
  return !reads.is_plain;
}

// For each level, the sources that feed it, each with those that its joins read.
std::string describe_stages(const Plan& plan, const ReadPlan& reads) {
  const auto describe_feed = [&](const WantedEvents& feed) {
    std::vector<std::string> joined;
    for (const WantedEvents& each : stored_behind_joins(plan, {&feed, 1})) {
      if (each.source != feed.source) joined.push_back(each.source);
    }
    return JsonObject()
        .text("source", feed.source)
        .raw("joined", json_array(joined, json_string))
        .close();
  };
  return json_array(std::views::iota(0UZ, reads.levels.size() - 1), [&](std::size_t level) {
    return json_array(events_of_level(plan, reads, level), describe_feed);
  });
}

std::string describe_needs(const EntityNeeds& needs) {
  const auto describe_feed = [&](const TimelineNeed& need) {
    const TimelineSpec& spec = needs.plan.timelines[need.timeline].spec;
    return JsonObject()
        .text("source", spec.source)
        .raw("key", json_array(names_of(spec.key), json_string))
        .value("derived", Datum::boolean(!derived_behind(spec.derived, spec.key).empty()))
        .close();
  };
  return JsonObject()
      .text("name", needs.plan.name)
      .raw("keys", json_array(needs.plan.keys, typed_name))
      .raw("feeds", json_array(needs.timelines, describe_feed))
      .close();
}

std::string describe_file(const ColdFile& file) {
  return JsonObject()
      .text("path", file.path)
      .count("bytes", file.bytes)
      .count("events", file.events)
      .value("first", Datum::timestamp(file.first))
      .value("last", Datum::timestamp(file.last))
      .close();
}

std::string describe_identity(const Identity& identity) {
  return fmt::format("[{},{}]", to_micros(identity.first),
                     static_cast<std::int64_t>(identity.second));
}

// Every source that the plan declares or the store holds, with every field that it has had.
std::vector<WantedEvents> all_sources(const Plan& plan, const StoredSources& stored) {
  std::vector<WantedEvents> sources;
  for (const SourceRules& source : plan.sources) want_fields(sources, source.name, source.fields);
  for (const auto& [name, source] : stored) want_fields(sources, name, source.fields);
  return sources;
}

// Adds the retracted copies of those that have any, and gives whether any has.
bool add_retracted(std::vector<WantedEvents>& sources, const Manifest& listed) {
  const std::size_t count = sources.size();
  for (std::size_t i = 0; i < count; ++i) {
    WantedEvents copies = retracted_part(sources[i]);
    if (!listed.days_of(copies.source).empty()) sources.push_back(std::move(copies));
  }
  return sources.size() > count;
}

// What the selection's columns read; with none, what any feature does.
std::vector<WantedEvents> sources_needed(const Plan& plan, const Selection& selection) {
  if (!selection.reads.levels.empty()) return events_of_read(plan, selection.reads);
  std::vector<WantedEvents> sources;
  for (const View& view : plan.definitions.views) {
    const TimelineSpec needed = timeline_needed(plan.definitions, view);
    want_fields(sources, needed.source, needed.key_inputs());
    want_fields(sources, needed.source, fields_fed(needed));
  }
  return sources;
}

Result<std::vector<Field>> fields_named(std::span<const WantedEvents> sources,
                                        std::string_view path, std::string_view names) {
  const auto source =
      std::ranges::find(sources, path.substr(0, path.rfind("/dt=")), &WantedEvents::source);
  if (source == sources.end())
    return fail(Code::not_found, "no source has the file {}", excerpt(Datum::string(path)));
  const std::vector<Field>& declared = source->fields;
  std::vector<Field> fields;
  for (const std::string_view encoded : absl::StrSplit(names, ',', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(encoded, ':');
    const std::string name = percent_decode(parts.first).value_or("");
    const auto field = index_named(declared, name);
    if (!field || index_named(fields, name)) {
      return fail(Code::invalid_input, "fields: {} is repeated, or is not a field of '{}'",
                  excerpt(Datum::string(encoded)), source->source);
    }
    const auto type = percent_decode(parts.second).and_then(parse_type);
    fields.push_back({name, type.value_or(declared[*field].type)});
  }
  return fields;
}

// Sets the reads that the query asks about, and gives the events that they and their rows take.
Result<std::vector<WantedEvents>> select_asked(const Target& target, const Plan& plan,
                                               bool full_names, Selection& selection) {
  if (const auto name = target.text("backtest")) {
    HS_LET(BacktestPlan backtest,
           BacktestPlan::make(plan, *name, target.text("label").value_or("")));
    selection.reads = std::move(backtest.reads);
    std::vector<WantedEvents> sources = events_of_read(plan, selection.reads);
    want_fields(sources, backtest.source->name, backtest.fields);
    return sources;
  }
  if (const auto list = target.text("features")) {
    HS_LET(selection, select_list(plan, *list, full_names));
  }
  return sources_needed(plan, selection);
}

// A caller that has the withheld values itself can tell by the hash whether they are the server's.
void add_definitions(JsonObject& manifest, const Plan& plan, bool shows_values) {
  std::set<std::string> withheld;
  const auto shown = [&](const std::string& schema) {
    return shows_values ? schema : yaml::withhold_values(schema, withheld);
  };
  manifest.text("definitions", shown(plan.definitions.schema))
      .text("served", shown(plan.catalog.served));
  if (withheld.empty()) return;
  const std::uint64_t hash = stable_hash(plan.definitions.schema + plan.catalog.served);
  manifest.raw("withheld", JsonObject()
                               .raw("variables", json_array(withheld, json_string))
                               .text("hash", std::to_string(hash))
                               .close());
}

// `plan` is what the caller computes by, and may be the one in force.
Result<std::string> describe_manifest(const Call& call, const Plan& plan, const Plan& in_force) {
  HS_LET(const bool full_names, call.target.flag("full_feature_names"));
  Selection selection;
  HS_LET(const auto computed, select_asked(call.target, plan, full_names, selection));
  std::vector<EntityNeeds> entities;
  std::vector<ReadPlan::Input> request;
  const ReadPlan& reads = selection.reads;
  for (const ReadPlan::Visit& visit : reads.visits) {
    if (visit.own) entities.emplace_back(plan, reads, visit);
  }
  for (const ReadPlan::Input& input : reads.inputs) {
    if (!input.entity) request.push_back(input);
  }

  LocalEventStorage& event_storage = call.engine.event_storage();
  HS_LET(const std::uint64_t journal_end, event_storage.journal_end());
  HS_LET(const bool unarchived, event_storage.has_unarchived(journal_end));
  HS_LET(const bool unconverted, event_storage.has_unconverted());
  HS_LET(const StoredSources stored, event_storage.stored_sources());
  for (const Source& source : plan.definitions.sources) HS_TRY(check_compatible(stored, source));
  if (&plan != &in_force) HS_TRY(check_types(event_storage, in_force.catalog, plan.definitions));
  const std::vector<WantedEvents> needed = stored_behind_joins(plan, computed);
  HS_LET(const auto warnings, find_shortfalls(needed, stored, in_force.definitions));
  const auto listed = event_storage.manifest();
  std::vector<WantedEvents> sources = reads.levels.empty() ? all_sources(plan, stored) : needed;
  const bool has_retracted = add_retracted(sources, *listed) && !reads.levels.empty();
  const bool in_stages = has_retracted || needs_stages(plan, reads, entities);
  std::map<std::string, std::vector<ColdFile>> files;
  for (const WantedEvents& source : sources) {
    HS_LET(files[source.source], files_of(*listed, source.source));
  }
  const auto describe_source = [&](WantedEvents source) {
    // As the files have them.
    if (const auto kept = stored.find(origin_source(source.source)); kept != stored.end()) {
      take_types(source.fields, kept->second.fields);
    }
    return JsonObject()
        .text("name", source.source)
        .raw("fields", json_array(source.fields, typed_name))
        .raw("files", json_array(files.at(source.source), describe_file))
        .close();
  };
  const Limits& limits = plan.definitions.limits;
  HS_LET(const bool asks_values, call.target.flag("variables"));
  JsonObject manifest;
  add_definitions(manifest, plan, asks_values || &plan != &in_force);
  return manifest
      .raw("columns", json_array(std::views::iota(0UZ, selection.columns.size()),
                                 std::bind_front(describe_column, std::cref(selection))))
      .value("full_feature_names", Datum::boolean(full_names))
      .raw("entities", json_array(entities, describe_needs))
      .raw("request", json_array(request, describe_request_field))
      .raw("stages", in_stages ? describe_stages(plan, reads) : "null")
      .raw("sources", json_array(sources, describe_source))
      .text("cold", call.engine.backends().cold.root())
      .value("unarchived", Datum::boolean(unarchived || unconverted))
      .count("journal_end", journal_end)
      .raw("erased", listed->erased ? json_array(listed->erased->all(), describe_identity) : "[]")
      .value("horizon", Datum::int64(to_micros(listed->horizon)))
      .text("timezone", plan.definitions.zone.name())
      .raw("limits", JsonObject()
                         .count("key", limits.key)
                         .count("rows", limits.rows)
                         .count("distinct", limits.distinct)
                         .close())
      .raw("models", &plan == &in_force ? describe_models(reads) : "[]")
      .value("in_force", Datum::boolean(plan.catalog.served == in_force.catalog.served))
      .raw("warnings", json_array(warnings, json_string))
      .text("version", HOTSPRING_VERSION)
      .close();
}

}  // namespace

Reply get_manifest(const Call& call) {
  co_await call.leave_event_loop();
  const auto reader = call.engine.reader();
  HS_CO_LET(std::string manifest, describe_manifest(call, reader->plan(), reader->plan()));
  co_return json_response(std::move(manifest));
}

Reply post_manifest(const Call& call) {
  co_await call.leave_event_loop();
  HS_CO_LET(const Definitions sent, parse_sent_definitions(call.body));
  HS_CO_LET(const Plan plan, make_offline_plan(sent, sent.schema));
  HS_CO_LET(std::string manifest, describe_manifest(call, plan, call.engine.reader()->plan()));
  co_return json_response(std::move(manifest));
}

Reply get_journal_page(const Call& call) {
  co_await call.leave_event_loop();
  LocalEventStorage& event_storage = call.engine.event_storage();
  HS_CO_LET(const std::uint64_t after, call.target.count("after", 0));
  HS_CO_LET(const std::uint64_t through, call.target.text("through")
                                             ? call.target.count("through", 0)
                                             : event_storage.journal_end());
  HS_CO_LET(std::string page, event_storage.journal_page(std::min(after, through), through));
  co_return binary_response(std::move(page));
}

Reply get_cold_file(const Call& call) {
  co_await call.leave_event_loop();
  HS_CO_LET(const std::string path, call.target.required("path"));
  HS_CO_LET(const StoredSources stored, call.engine.event_storage().stored_sources());
  std::vector<WantedEvents> sources = all_sources(call.engine.reader()->plan(), stored);
  add_retracted(sources, *call.engine.event_storage().manifest());
  HS_CO_LET(const std::vector<Field> fields,
            fields_named(sources, path, call.target.text("fields").value_or("")));
  std::string events;
  HS_CO_TRY(
      call.engine.event_storage().read_file(path, fields, [&](const Event& event) -> Result<void> {
        put_event(events, event);
        return {};
      }));
  co_return binary_response(std::move(events));
}

}  // namespace hotspring::http
