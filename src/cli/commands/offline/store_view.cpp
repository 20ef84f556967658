#include "cli/commands/offline/store_view.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <sys/resource.h>

#include <fstream>
#include <sstream>

#include "base/json_object.h"
#include "base/nearest.h"
#include "base/system/machine.h"
#include "cli/commands/commands.h"
#include "cli/commands/offline/input_events.h"
#include "cli/commands/offline/remote_event_storage.h"
#include "cli/commands/offline/withheld_variables.h"
#include "cli/instance.h"
#include "cli/output.h"
#include "definitions/parse.h"
#include "engine/engine.h"
#include "features/plan/make_plan.h"
#include "features/plan/plan_models.h"
#include "models/model.h"
#include "offline/scan/stored_events.h"
#include "offline/tables/event_files.h"

namespace hotspring::cli {
namespace {

constexpr std::size_t kLeastMemory = 16 * kMiB;
constexpr std::size_t kMemoryForEachThread = 32 * kMiB;
// Few enough that a server's workers are mostly free for its reads.
constexpr std::size_t kServerLinks = 2;
constexpr int kNiceBesideServer = 10;

const std::initializer_list<std::string_view> kManifestMembers{
    "columns", "sources", "erased", "horizon", "limits", "definitions", "served", "version"};

Result<std::int64_t> signed_number(const Json& json) {
  std::int64_t number = 0;
  if (absl::SimpleAtoi(json.raw(), &number)) return number;
  return fail(Code::invalid_input, "the manifest has {} in place of a whole number", json.raw());
}

Result<Manifest> hidden_events(const Json& json) {
  Manifest manifest;
  HS_LET(manifest.horizon, signed_number(json["horizon"]).transform(from_micros));
  std::vector<Identity> erased;
  for (const Json& item : json["erased"].items()) {
    const std::vector<Json> parts = item.items();
    HS_LET(const std::int64_t micros, signed_number(parts.size() == 2 ? parts[0] : item));
    HS_LET(const std::int64_t id, signed_number(parts.size() == 2 ? parts[1] : json["erased"]));
    erased.emplace_back(from_micros(micros), id);
  }
  manifest.erased = ErasedEvents::widened(nullptr, std::move(erased));
  return manifest;
}

Result<EventFiles::File> event_file(const Plan& plan, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string::npos) {
    return fail(Code::invalid_input, "--events: '{}' is not SOURCE=FILE", argument);
  }
  const std::string source = argument.substr(0, equals);
  if (!index_named(plan.sources, origin_source(source))) {
    return fail(Code::not_found, "--events: unknown source '{}'{}", source,
                did_you_mean(source, names_of(plan.declared_sources())));
  }
  return EventFiles::File{source, argument.substr(equals + 1)};
}

Result<std::vector<EventFiles::File>> event_files(const Plan& plan, const Options& options) {
  std::vector<EventFiles::File> files;
  for (const std::string& argument : options.events) {
    HS_LET(files.emplace_back(), event_file(plan, argument));
  }
  return files;
}

// All of the definitions that a value depends on, and none of their secrets.
std::string computed_part(const Definitions& definitions) {
  return fmt::format("{}limits: {{key: {}, rows: {}, distinct: {}}}\n",
                     schema_with_services(definitions), definitions.limits.key,
                     definitions.limits.rows, definitions.limits.distinct);
}

// While the result lasts, a plan finds them by their digests.
Result<std::vector<Model::Shared>> load_sent_models(const Json& manifest) {
  std::vector<Model::Shared> models;
  for (const Json& sent : manifest["models"].items()) {
    std::string bytes;
    absl::Base64Unescape(sent["base64"].text(), &bytes);
    const Result<Model::Shared> model = Model::load(std::move(bytes), sent["width"].count());
    if (!model) return fail(Code::invalid_input, "the manifest's model {}", model.error().message);
    models.push_back(*model);
  }
  return models;
}

// Sets `own` to the command line's definitions, if it has any. They hold their models.
Result<Json> fetch_manifest(const Options& options, Link& link, Definitions& own) {
  std::string target =
      fmt::format("/v1/manifest?full_feature_names={}", options.full_feature_names);
  add_parameter(target, "features", options.features);
  add_parameter(target, "backtest", options.decision);
  add_parameter(target, "label", options.label);
  http::Request request{"GET", target};
  std::string sent;
  if (options.server.empty() || options.names_config) {
    HS_LET(own, read_definitions(options, AuthSection::skip));
    sent = computed_part(own);
    request = {"POST", target, {{"Content-Type", "application/yaml"}}, sent};
  }
  HS_LET(Json manifest, link.ask(request, kManifestMembers).transform_error(blame_usage));
  HS_LET(manifest, with_withheld_variables(manifest, link, request));
  if (!options.events.empty()) return manifest;  // its warnings are of what the store lacks
  for (const std::string& warning : manifest["warnings"].texts()) print_note("warning: " + warning);
  return manifest;
}

}  // namespace

Result<std::string> StoreView::whole_manifest(const Options& options, Link& link) {
  Definitions own;
  HS_LET(const Json manifest, fetch_manifest(options, link, own));
  HS_LET(const auto view, planned(manifest, ""));
  JsonObject whole;
  for (const auto& [name, value] : manifest.members()) {
    whole.raw(name, name == "models" ? describe_models(view->selection_.reads) : value.raw());
  }
  return whole.close();
}

Result<Resources> resources_of(const Options& options) {
  const std::size_t memory = options.memory != 0 ? options.memory : usable_memory() / 4;
  if (memory < kLeastMemory) {
    return fail(Code::invalid_definition, "--memory must be at least {}MiB", kLeastMemory / kMiB);
  }
  const std::size_t threads = options.threads != 0 ? options.threads : usable_cores();
  return Resources{std::max<std::size_t>(1, std::min(threads, memory / kMemoryForEachThread)),
                   memory};
}

Result<std::unique_ptr<StoreView>> StoreView::planned(const Json& manifest,
                                                      std::string_view entity) {
  if (const std::string version = manifest["version"].text(); version != HOTSPRING_VERSION) {
    return fail(Code::invalid_input,
                "the store is Hotspring {} and this command is {}; use the same release, so that "
                "both compute the same",
                version, HOTSPRING_VERSION);
  }
  HS_LET(Definitions wanted, parse_definitions(manifest["definitions"].text()));
  wanted.limits = {.key = manifest["limits"]["key"].count(),
                   .rows = manifest["limits"]["rows"].count(),
                   .distinct = manifest["limits"]["distinct"].count()};
  auto view = std::make_unique<StoreView>();
  HS_LET(const auto models, load_sent_models(manifest));
  HS_LET(view->plan_, make_offline_plan(wanted, manifest["served"].text()));
  view->in_force_ = manifest["in_force"].raw() == "true";
  JsonObject needs;
  for (const char* name : {"columns", "entities", "request"}) needs.raw(name, manifest[name].raw());
  view->needs_ = needs.close();
  if (!entity.empty()) HS_TRY(view->plan_.entity(entity));
  std::vector<std::string> references;
  for (const Json& column : manifest["columns"].items()) {
    if (entity.empty() || column["entity"].text() == entity) {
      references.push_back(column["reference"].text());
    }
  }
  if (references.empty()) return view;
  HS_LET(view->selection_,
         select_features(view->plan_, references, manifest["full_feature_names"].raw() == "true"));
  return view;
}

Result<std::unique_ptr<StoreView>> StoreView::open(const Options& options, Link& link) {
  if (!options.events.empty() && (!options.isolated || link.engine() == nullptr)) {
    return fail(Code::invalid_input, "--events needs --manifest, or else --isolated and no server");
  }
  Definitions own;
  HS_LET(const Json manifest, fetch_manifest(options, link, own));
  HS_LET(auto view, planned(manifest, ""));
  if (link.engine() != nullptr) {
    view->events_ = std::make_unique<StoredEvents>(link.engine()->event_storage());
    if (options.events.empty()) return view;
    HS_LET(auto files, event_files(view->plan_, options));
    view->events_ = std::make_unique<InputEvents>(view->plan_, own.limits,
                                                  link.engine()->backends().clock.now(),
                                                  std::move(files), std::move(view->events_));
    return view;
  }
  // The server may be on this machine, and serving comes first. Later threads inherit this.
  ::setpriority(PRIO_PROCESS, 0, std::max(kNiceBesideServer, ::getpriority(PRIO_PROCESS, 0)));
  std::vector<Link> links;
  while (links.size() < kServerLinks) {
    HS_LET(Link another, link.duplicate());
    links.push_back(std::move(another));
  }
  view->remote_ =
      std::make_unique<RemoteEventStorage>(std::move(links), manifest["journal_end"].count());
  view->events_ = std::make_unique<StoredEvents>(*view->remote_);
  return view;
}

Result<std::unique_ptr<StoreView>> StoreView::of_files(const Options& options) {
  std::ostringstream text;
  text << std::ifstream(options.manifest).rdbuf();
  const Result<Json> manifest = Json::parse(text.view(), kManifestMembers);
  if (!manifest) {
    return fail(Code::invalid_input,
                "--manifest: '{}' is not a file that `hotspring manifest` wrote", options.manifest);
  }
  HS_LET(auto view, planned(*manifest, options.entity));
  HS_LET(auto files, event_files(view->plan_, options));
  HS_LET(Manifest hidden, hidden_events(*manifest));
  view->events_ = std::make_unique<EventFiles>(std::move(files), std::move(hidden));
  return view;
}

}  // namespace hotspring::cli
