#include "cli/instance.h"

#include "base/system/machine.h"
#include "cli/frugal_heap.h"
#include "cli/storage.h"
#include "definitions/parse.h"
#include "engine/stored_definitions.h"
#include "features/memory_budget.h"

namespace hotspring::cli {
namespace {

// Workers wait for disks and buckets more than they compute.
constexpr std::size_t kFewestWorkers = 8;
// In a replica, each read has one for as long as its round trips take.
constexpr std::size_t kReplicaWorkersForCore = 16;

std::size_t worker_count(const StorageSettings& storage) {
  return is_shared(storage) ? kReplicaWorkersForCore * usable_cores()
                            : std::max(kFewestWorkers, usable_cores());
}

}  // namespace

Result<Definitions> read_definitions(const Options& options, AuthSection auth, ModelFiles models) {
  if (std::error_code error; !std::filesystem::exists(options.config, error) && !error) {
    return fail(Code::invalid_definition,
                "there is no definitions file '{}': name one with -c, or draft one with "
                "`hotspring init FILE`",
                options.config);
  }
  if (options.isolated) auth = AuthSection::skip_with_storage;
  HS_LET(Definitions definitions,
         load_definitions(options.config, auth, models, options.relative_to));
  if (options.isolated) {
    definitions.tiers.cold_keep.reset();
    definitions.snapshots.daily = false;
  }
  for (const auto tier : {&StorageSettings::hot, &StorageSettings::warm, &StorageSettings::cold,
                          &StorageSettings::analytics, &StorageSettings::search}) {
    if (!(options.storage.*tier).empty()) definitions.storage.*tier = options.storage.*tier;
  }
  // The store's caches are part of an offline command's budget.
  if (options.memory != 0) definitions.tiers.memory = options.memory / 8;
  HS_TRY(check_storage(definitions));
  share_location(definitions.storage.cold);
  return definitions;
}

Result<StoredCheck> check_stored(const Definitions& definitions, const DataFolder* folder) {
  Workers workers("worker", 1);
  HS_LET(const std::unique_ptr<Store> warm,
         open_warm(definitions, folder != nullptr ? folder->warm() : "", workers));
  HS_LET(const bool retypes, Engine::changes_types(definitions, *warm));
  StoredCheck checked;
  HS_LET(checked.served, stored_definitions(*warm));
  if (retypes) return checked;
  HS_LET(checked.changes, wait(Engine::check(definitions, *warm)));
  return checked;
}

Instance::Instance(std::unique_ptr<DataFolder> folder, std::size_t workers)
    : folder_(std::move(folder)), workers_("worker", workers) {}

Result<std::unique_ptr<Instance>> Instance::open(const Options& options,
                                                 const Definitions& definitions,
                                                 std::unique_ptr<DataFolder> folder,
                                                 Opening opening) {
  if (options.memory == 0 && memory_budget(definitions.tiers).scarce) make_heap_frugal();
  std::unique_ptr<Instance> made(
      new Instance(std::move(folder), worker_count(definitions.storage)));
  if (const auto now = parse_time(options.now, definitions.zone)) made->clock_.stop_at(*now);
  if (options.force) made->clock_.force_expiry();
  const DataFolder* held = made->folder();
  if (held != nullptr) held->close_to_others();
  HS_LET(made->warm_, open_warm(definitions, held != nullptr ? held->warm() : "", made->workers_));
  HS_LET(made->hot_, open_hot(definitions.storage));
  const std::string& cold = definitions.storage.cold;
  made->cold_.emplace(cold.empty() && held != nullptr ? held->cold().string() : cold,
                      memory_budget(definitions.tiers).cold_cache);
  const Backends backends{*made->warm_, *made->cold_, made->clock_, made->workers_,
                          made->hot_.get()};
  HS_LET(made->engine_, Engine::open(definitions, backends, opening));
  made->router_.emplace(*made->engine_, made->metrics_);
  return made;
}

}  // namespace hotspring::cli
