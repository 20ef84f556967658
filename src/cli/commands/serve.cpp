#include <csignal>

#include "base/log.h"
#include "base/system/machine.h"
#include "cli/addresses.h"
#include "cli/command_log.h"
#include "cli/commands/commands.h"
#include "cli/folder_key.h"
#include "cli/holder.h"
#include "cli/instance.h"
#include "cli/storage.h"
#include "connectors/kafka/subscription.h"
#include "features/memory_budget.h"
#include "server/grpc/otlp.h"
#include "server/grpc/server.h"
#include "server/http/server.h"
#include "server/resp/server.h"

namespace hotspring::cli {
namespace {

// Within the 30 seconds that Kubernetes allows between SIGTERM and SIGKILL.
constexpr Duration kDrainPatience = std::chrono::seconds{20};
constexpr std::size_t kMostThreads = 1024;
constexpr std::size_t kLeastRoom = 16 * kMiB;
constexpr std::size_t kMostRoom = 1024 * kMiB;

// Threads inherit the mask, so call it before there are any: sigwait then gets every one of these.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

void log_warnings(const Definitions& definitions) {
  for (const std::string& warning : definitions.warnings) log(Level::warning, warning);
}

// Reads the files that `tls` names.
Result<Terms> terms_of(const Definitions& definitions, FolderKey& folder_key) {
  Terms terms{definitions.limits.connections,
              std::clamp(memory_budget(definitions.tiers).hot / 8, kLeastRoom, kMostRoom)};
  if (definitions.tls) {
    HS_LET(std::string secret, folder_key.tls_secret());
    HS_LET(terms.tls, TlsContext::for_server(*definitions.tls, std::move(secret)));
    if (terms.tls->has_expired()) {
      log(Level::warning, "the TLS certificate has expired",
          {{"file", Datum::string(definitions.tls->certificate)}});
    }
  }
  return terms;
}

Result<void> reload(const Options& options, const Definitions& first, const Addresses& addresses,
                    Engine& engine, FolderKey& folder_key, Gate& gate, EventLoops& loops,
                    kafka::Subscription& topics) {
  HS_LET(Definitions definitions, read_definitions(options));
  HS_TRY(addresses.check_reload(definitions));
  const StorageSettings& in_use = first.storage;
  const StorageSettings& named = definitions.storage;
  if (named.hot != in_use.hot || named.warm != in_use.warm || named.cold != in_use.cold ||
      named.analytics != in_use.analytics || named.search != in_use.search) {
    return fail(Code::invalid_definition, "a change of storage needs a restart");
  }
  if (definitions.tls.has_value() != first.tls.has_value()) {
    return fail(Code::invalid_definition, "adding or removing tls needs a restart");
  }
  log_warnings(definitions);
  HS_LET(Terms terms, terms_of(definitions, folder_key));
  HS_LET(const auto auth, folder_key.added_to(definitions.auth));
  HS_LET(auto consumer, topics.prepare(definitions));
  HS_LET(const std::vector<std::string> changes, wait(engine.reload(std::move(definitions))));
  gate.replace(auth);
  loops.set_terms(std::move(terms));
  topics.replace(std::move(consumer));
  for (const std::string& change : changes) log(Level::info, change);
  log(Level::info, "reloaded the definitions");
  return {};
}

// A replica keeps nothing there, and takes it if it can only so that commands find the server.
Result<std::unique_ptr<DataFolder>> take_folder(const Options& options,
                                                const StorageSettings& storage) {
  if (is_shared(storage)) return DataFolder::acquire(options.data).value_or(nullptr);
  HS_LET(Holder holder,
         find_holder(options.data, [](std::string_view note) { log(Level::info, note); }));
  if (holder.folder) return std::move(holder.folder);
  return fail(Code::unavailable, "the data folder '{}' is in use by the server at {}", options.data,
              holder.url);
}

Result<void> start_listening(EventLoops& loops, Instance& instance, const Addresses& addresses,
                             const Gate& gate, const Definitions& definitions) {
  const auto& [http, resp, otlp, exposed] = addresses;
  std::string resp_text;
  if (resp) {
    HS_LET(const Address bound,
           resp::listen(loops, *resp, instance.engine(), instance.router().metrics(), gate));
    resp_text = bound.text();
  }
  std::string otlp_text;
  if (otlp) {
    grpc::Method method = grpc::export_spans(instance.engine(), instance.router().metrics());
    HS_LET(const Address bound, grpc::listen(loops, *otlp, std::move(method), gate));
    otlp_text = bound.text();
  }
  HS_LET(const Address bound, http::listen(loops, http, instance.router(), gate));
  const std::string url = (definitions.tls ? "https://" : "http://") + bound.text();
  if (instance.folder() != nullptr) {
    HS_TRY(instance.folder()->announce(url, shared_name(definitions.storage)));
  }
  log(Level::info, "listening",
      {{"url", Datum::string(url)},
       {"resp", resp ? Datum::string(resp_text) : Datum{}},
       {"otlp", otlp ? Datum::string(otlp_text) : Datum{}},
       {"threads", Datum::int64(static_cast<std::int64_t>(loops.size()))},
       {"version", Datum::string(HOTSPRING_VERSION)}});
  return {};
}

}  // namespace

Result<Exit> serve(const Options& options) {
  if (options.threads > kMostThreads) {
    return fail(Code::invalid_definition, "--threads can be at most {}", kMostThreads);
  }
  HS_LET(const Definitions definitions, read_definitions(options));
  HS_LET(const Addresses addresses, Addresses::choose(options, definitions));
  log_warnings(definitions);
  const StorageSettings& storage = definitions.storage;

  HS_LET(std::unique_ptr<DataFolder> folder, take_folder(options, storage));
  FolderKey folder_key(folder ? options.data : "");
  HS_LET(const auto auth, folder_key.added_to(definitions.auth));
  Gate gate(auth);
  HS_LET(Terms terms, terms_of(definitions, folder_key));
  const sigset_t signals = block_signals();
  HS_LET(const std::unique_ptr<Instance> instance,
         Instance::open(options, definitions, std::move(folder)));
  kafka::Subscription topics(instance->engine().ingest(), instance->engine().backends().warm,
                             definitions);
  instance->router().metrics().include(topics.metrics());
  HS_LET(auto consumer, topics.prepare(definitions));
  EventLoops loops(options.threads != 0 ? options.threads : usable_cores());
  loops.set_terms(std::move(terms));
  HS_TRY(start_listening(loops, *instance, addresses, gate, definitions));
  instance->engine().start_background();
  const std::jthread command_log = log_commands(instance->engine().backends().warm);
  topics.replace(std::move(consumer));
  // Last, so that a server that has answered can no longer fail to start, and has every metric.
  loops.start_accepting();

  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
    if (const Result<void> done = reload(options, definitions, addresses, instance->engine(),
                                         folder_key, gate, loops, topics);
        !done) {
      log(Level::error, "cannot reload the definitions; the earlier ones stay in force",
          {{"cause", Datum::string(done.error().message)}});
    }
  }
  log(Level::info, "draining");
  instance->engine().stop_background();
  topics.begin_to_stop();
  loops.drain(kDrainPatience);
  topics.replace(nullptr);
  log(Level::info, "stopped");
  return Exit::done;
}

}  // namespace hotspring::cli
