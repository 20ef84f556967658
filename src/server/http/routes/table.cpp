#include "server/http/routes/table.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "base/nearest.h"
#include "base/render.h"
#include "server/http/guards.h"

namespace hotspring::http {
namespace {

Route guarded(Guard* guard, Route route) {
  route.guard = guard;
  return route;
}

Route audited(Route route) {
  route.is_audited = true;
  return route;
}

Route with_admin_parameter(std::string_view name, Route route) {
  route.parameters.emplace_back(name);
  route.admin_parameter = name;
  return route;
}

std::vector<Route> data_routes() {
  return {
      guarded(guards::any_request, {"POST", "/", Need::write, post_cloud_events}),
      guarded(guards::any_request, {"OPTIONS", "/", Need::write, validate_webhook}),
      {"GET", "/", Need::nothing, get_root},
      guarded(guards::source, {"POST",
                               "/v1/sources/{source}/events",
                               Need::write,
                               post_rows,
                               {"features", "full_feature_names", "decimals"},
                               /*reads_with=*/"features"}),
      guarded(guards::source, {"GET", "/v1/sources/{source}", Need::any, get_source}),
      {"GET",
       "/v1/sources/{source}/versions",
       Need::read,
       get_record_versions,
       {"record", "limit", "cursor"}},
      guarded(guards::any_request,
              {"POST", "/get-online-features", Need::read, get_online_features}),
      guarded(
          guards::decision,
          {"POST", "/v1/decisions/{decision}", Need::read_and_write, post_decision, {"decimals"}}),
      guarded(guards::any_request, {"POST", "/push", Need::write, push}),
      guarded(guards::any_request,
              {"POST", "/write-to-online-store", Need::write, write_to_online_store}),
      guarded(guards::any_request,
              {"POST", "/materialize", Need::write, materialize, {"async", "force"}}),
      guarded(guards::any_request,
              {"POST", "/materialize-incremental", Need::write, materialize, {"async", "force"}}),
      guarded(guards::entity, {"GET",
                               "/v1/entities/{entity}/{key}",
                               Need::read,
                               get_entity,
                               {"as_of", "full_feature_names", "decimals"}}),
      guarded(guards::entity,
              {"PATCH", "/v1/entities/{entity}/{key}", Need::write, patch_entity, {"ttl"}}),
      audited({"DELETE", "/v1/entities/{entity}/{key}", Need::admin, delete_entity}),
      {"GET",
       "/v1/entities/{entity}/{key}/events",
       Need::read,
       get_entity_events,
       {"view", "from", "to", "limit", "cursor", "arrivals", "as_of", "decimals", "retracted"}},
      guarded(guards::entity_value, {"GET",
                                     "/v1/entities/{entity}/{key}/changes",
                                     Need::read,
                                     get_attribute_changes,
                                     {"attribute", "limit", "cursor", "decimals"}}),
      guarded(guards::any_request, {"GET", "/v1/entities", Need::any, get_entities}),
      guarded(guards::attribute_table, {"POST",
                                        "/v1/attributes",
                                        Need::write,
                                        post_attributes,
                                        {"entity", "key", "time_column", "at", "time_format",
                                         "arrived_column", "ttl", "columns", "types"}}),
  };
}

std::vector<Route> trace_routes() {
  return {
      {"POST", "/v1/traces", Need::write, post_otlp_spans},
      {"GET", "/v1/traces/{trace_id}", Need::read, get_trace},
      {"GET",
       "/v1/calls",
       Need::read,
       get_calls,
       {"uri", "from", "to", "side", "consumer", "provider", "channel", "failed", "min_ms", "limit",
        "cursor"},
       /*reads_with=*/{},
       kAttributePrefix},
      {"GET",
       "/v1/reports/calls",
       Need::read,
       get_call_report,
       {"grain", "from", "to", "side", "group_by", "consumer", "provider", "uri", "channel",
        "format"},
       /*reads_with=*/{},
       kAttributePrefix},
      {"POST", "/api/v2/spans", Need::write, post_zipkin_spans},
      {"GET", "/api/v2/trace/{trace_id}", Need::read, get_zipkin_trace},
      {"GET", "/api/v2/traceMany", Need::read, get_zipkin_traces, {"traceIds"}},
      {"GET",
       "/api/v2/traces",
       Need::read,
       search_zipkin_traces,
       {"serviceName", "remoteServiceName", "spanName", "annotationQuery", "minDuration",
        "maxDuration", "endTs", "lookback", "limit"}},
      {"GET", "/api/v2/services", Need::read, get_zipkin_services},
      {"GET", "/api/v2/spans", Need::read, get_zipkin_span_names, {"serviceName"}},
      {"GET", "/api/v2/remoteServices", Need::read, get_zipkin_remote_services, {"serviceName"}},
      {"GET", "/api/v2/dependencies", Need::read, get_zipkin_dependencies, {"endTs", "lookback"}},
      {"GET", "/v1/traces", Need::read, find_traces, {"q", "limit"}},
      {"GET", "/v1/traces/{trace_id}/links", Need::read, get_trace_links},
      {"PUT", "/v1/traces/{trace_id}/keep", Need::write, keep_trace},
      {"GET", "/v1/traces/{trace_id}/keep", Need::read, get_kept_trace},
      audited({"DELETE", "/v1/traces/{trace_id}/keep", Need::admin, release_trace}),
      {"GET", "/v1/kept-traces", Need::read, get_kept_traces, {"limit", "cursor"}},
      {"GET", "/metrics/calls", Need::metrics, get_call_metrics},
  };
}

std::vector<Route> audit_routes() {
  return {
      guarded(guards::decision,
              {"GET",
               "/v1/decisions/{decision}",
               Need::read,
               get_decisions,
               {"from", "to", "outcome", "rule", "hit", "entity", "key", "limit", "cursor"}}),
      guarded(
          guards::decision,
          {"GET", "/v1/decisions/{decision}/{event_id}", Need::read, get_decision, {"decimals"}}),
      guarded(guards::decision, {"GET",
                                 "/v1/reports/decisions/{decision}",
                                 Need::read,
                                 get_decision_report,
                                 {"grain", "from", "to"}}),
      {"GET", "/v1/definitions/{hash}", Need::read, get_definitions, {"format"}},
  };
}

std::vector<Route> operator_routes() {
  return {
      guarded(
          guards::statistics,
          {"GET", "/v1/stats", Need::read, get_statistics, {"from", "to", "entity", "feature"}}),
      guarded(guards::decision, {"GET",
                                 "/v1/reports/drift/{decision}",
                                 Need::read,
                                 get_drift,
                                 {"from", "to", "baseline_from", "baseline_to"}}),
      guarded(guards::any_request, {"POST", "/v1/notifications", Need::write, post_notification}),
      guarded(guards::any_request, {"OPTIONS", "/v1/notifications", Need::write, validate_webhook}),
      {"GET",
       "/v1/dead-letters",
       Need::admin,
       get_dead_letters,
       {"limit", "cursor", "source", "reason", "cause"}},
      guarded(guards::any_request, {"POST", "/v1/dead-letters", Need::write, post_dead_letter}),
      audited({"DELETE",
               "/v1/dead-letters",
               Need::admin,
               delete_dead_letters,
               {"source", "reason", "cause"}}),
      {"GET",
       "/v1/dead-letters/causes",
       Need::admin,
       get_dead_letter_causes,
       {"source", "reason", "cause"}},
      audited({"POST",
               "/v1/dead-letters/replay",
               Need::admin,
               replay_dead_letters,
               {"source", "reason", "cause"}}),
      audited({"DELETE", "/v1/dead-letters/{id}", Need::admin, delete_dead_letter}),
      with_admin_parameter("variables", {"GET",
                                         "/v1/manifest",
                                         Need::read,
                                         get_manifest,
                                         {"features", "full_feature_names", "backtest", "label"}}),
      {"POST",
       "/v1/manifest",
       Need::read,
       post_manifest,
       {"features", "full_feature_names", "backtest", "label"}},
      {"GET", "/v1/manifest/journal", Need::read, get_journal_page, {"after", "through"}},
      {"GET", "/v1/manifest/file", Need::read, get_cold_file, {"path", "fields"}},
      guarded(guards::source,
              audited({"POST", "/v1/sources/{source}/retractions", Need::admin, post_retraction})),
      {"POST", "/v1/maintenance", Need::admin, run_maintenance},
      {"GET", "/v1/analytics", Need::read, get_analytics},
      {"POST", "/v1/analytics", Need::admin, feed_analytics, {"rebuild"}},
      {"POST", "/v1/analytics/snapshots", Need::admin, post_analytics_snapshot, {"at"}},
      {"GET", "/v1/search-feed", Need::read, get_search_feed},
      {"POST", "/v1/search-feed", Need::admin, post_search_feed, {"rebuild"}},
      {"GET", "/v1/backfills", Need::read, get_backfills},
      {"POST", "/v1/definitions/check", Need::admin, check_definitions},
      {"POST", "/v1/backups", Need::admin, begin_backup, {"patience"}},
      {"GET", "/v1/backups/{backup}/file", Need::admin, get_backup_file, {"path", "offset"}},
      {"GET", "/v1/backups/{backup}/rows", Need::admin, get_backup_rows, {"piece"}},
      {"DELETE", "/v1/backups/{backup}", Need::admin, end_backup},
      {"GET", "/v1/erasures", Need::admin, get_erasures, {"page"}},
  };
}

std::vector<Route> status_routes() {
  return {
      {"GET", "/health", Need::nothing, get_health},
      {"GET", "/metrics", Need::metrics, get_metrics},
      guarded(guards::any_request, {"GET", "/openapi.json", Need::any, get_openapi}),
      {"GET", "/console/{file}", Need::nothing, get_console_file},
      guarded(guards::any_request, {"GET", "/v1/catalog", Need::read, get_catalog}),
      {"GET", "/v1/overview", Need::read, get_overview},
      guarded(guards::any_request, {"GET", "/v1/clock", Need::read, get_clock}),
      guarded(guards::entity_value, {"GET",
                                     "/v1/entities/{entity}/{key}/history",
                                     Need::read,
                                     get_value_history,
                                     {"feature", "from", "to", "points"}}),
      {"GET",
       "/v1/entities/{entity}/{key}/evidence",
       Need::read,
       get_value_evidence,
       {"feature", "as_of", "limit", "cursor", "picked"}},
      {"GET",
       "/v1/entities/{entity}/{key}/event",
       Need::read,
       get_entity_event,
       {"view", "as_of", "id"}},
  };
}

}  // namespace

bool was_dry_run(const Response& response) {
  return find_header(response.headers, kDryRunHeader).has_value();
}

std::span<const Route> routes() {
  static const std::vector<Route> kRoutes = [] {
    std::vector<Route> all = data_routes();
    all.append_range(trace_routes());
    all.append_range(operator_routes());
    all.append_range(audit_routes());
    all.append_range(status_routes());
    return all;
  }();
  return kRoutes;
}

namespace {

using Segments = std::span<const std::string>;

std::optional<std::vector<std::string>> match_path(std::string_view pattern, Segments segments,
                                                   std::size_t key_parts) {
  std::vector<std::string> arguments;
  for (const std::string_view part : absl::StrSplit(pattern.substr(1), '/')) {
    const std::size_t count = part == "{key}" ? key_parts : 1;
    if (segments.size() < count) return std::nullopt;
    if (part.starts_with('{')) {
      arguments.append_range(segments.first(count));
    } else if (part != segments.front()) {
      return std::nullopt;
    }
    segments = segments.subspan(count);
  }
  return segments.empty() ? std::optional(std::move(arguments)) : std::nullopt;
}

Response no_route(const Target& target, const EntityPlan* entity) {
  std::vector<std::string> paths;
  if (entity != nullptr) {
    paths.push_back(fmt::format("/v1/entities/{}/{{{}}}", entity->name,
                                absl::StrJoin(names_of(entity->keys), "}/{")));
  } else {
    for (const Route& route : routes()) paths.emplace_back(route.path);
  }
  return error_response({Code::not_found, fmt::format("no route has the path {}{}",
                                                      excerpt(Datum::string(target.path())),
                                                      did_you_mean(target.path(), paths))});
}

Response wrong_method(std::string_view method, const std::vector<std::string_view>& allowed) {
  const std::string list = absl::StrJoin(allowed, ", ");
  Response response = error_response(405, "method_not_allowed",
                                     fmt::format("this path takes {}, not {}", list, method));
  response.headers.push_back({"Allow", list});
  return response;
}

}  // namespace

std::optional<std::string_view> entity_named_in(const Target& target) {
  const Segments segments = target.segments();
  if (segments.size() < 3 || segments[0] != "v1" || segments[1] != "entities") return std::nullopt;
  return segments[2];
}

std::expected<Match, Response> match_route(std::string_view method, const Target& target,
                                           const Plan& plan) {
  const auto name = entity_named_in(target);
  const Result<const EntityPlan*> entity = name ? plan.entity(*name) : nullptr;
  if (!entity) return std::unexpected(error_response(entity.error()));
  const std::size_t key_parts = *entity != nullptr ? (*entity)->keys.size() : 1;

  std::vector<std::string_view> allowed;
  for (std::size_t i = 0; i < routes().size(); ++i) {
    const Route& route = routes()[i];
    auto arguments = match_path(route.path, target.segments(), key_parts);
    if (!arguments) continue;
    if (route.method == (method == "HEAD" ? "GET" : method)) return Match{i, *std::move(arguments)};
    allowed.push_back(route.method);
    if (route.method == "GET") allowed.emplace_back("HEAD");
  }
  return std::unexpected(allowed.empty() ? no_route(target, *entity)
                                         : wrong_method(method, allowed));
}

}  // namespace hotspring::http
