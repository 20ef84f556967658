#include "engine/engine.h"

#include "base/log.h"
#include "connectors/clickhouse/feed/analytics.h"
#include "connectors/kafka/ingest_messages.h"
#include "connectors/search/search_feed.h"
#include "decisions/live/decider.h"
#include "definitions/parse.h"
#include "engine/engine_metrics.h"
#include "engine/parts.h"
#include "engine/stored_definitions.h"
#include "events/kafka_positions.h"
#include "maintenance/call_source.h"
#include "maintenance/catalog/definition_change.h"
#include "maintenance/catalog/type_check.h"
#include "maintenance/maintainer.h"
#include "offline/scan/event_storage.h"

namespace hotspring {
namespace {

// The store as it holds the catalog, which for replicas is in the metadata log.
Result<Store*> catalog_store(Store& warm, const Clock& clock,
                             std::optional<MetadataStore>& shared) {
  if (!warm.is_shared()) return &warm;
  HS_TRY(shared.emplace(warm, clock).metadata_log().refresh());
  return &*shared;
}

// Before its first catalog, by which every later start knows that the store is not new.
Result<void> name_group_if_new(Store& warm) {
  HS_LET(const KafkaGroup group, wait(load_kafka_group(warm)));
  if (group.name != kSharedKafkaGroup) return {};
  const Clock clock;
  std::optional<MetadataStore> shared;
  HS_LET(Store* const store, catalog_store(warm, clock, shared));
  HS_LET(const Catalog catalog, wait(load_catalog(*store)));
  return catalog.served.empty() ? wait(name_kafka_group(warm)) : Result<void>{};
}

// Only parts that are running can tell whether the stored values fit new types.
Result<EngineParts> start_and_change_types(const Definitions& wanted, const Backends& backends) {
  HS_LET(const Definitions found, definitions_found(wanted, backends.warm));
  HS_LET(EngineParts parts, start_parts(found, backends, Opening::as_found));
  HS_TRY(parts.catalog_updater->reload(wanted));
  return parts;
}

}  // namespace

Result<Definitions> definitions_found(const Definitions& settings, Store& warm) {
  HS_LET(Definitions found, stored_definitions(warm));
  found.storage = settings.storage;
  found.tiers = settings.tiers;
  found.tiers.warm_keep = Duration{};  // or a replica would lengthen it for all
  found.dead_letter_keep = settings.dead_letter_keep;
  found.traces = settings.traces;
  found.snapshots = settings.snapshots;
  found.limits = settings.limits;
  return found;
}

Result<EngineParts> start_parts(const Definitions& definitions, const Backends& backends,
                                Opening opening) {
  return backends.warm.is_shared() ? start_replica(definitions, backends)
                                   : start_embedded(definitions, backends, opening);
}

// In the order in which they depend on each other.
struct Engine::Impl {
  Backends backends;
  EngineParts parts;
  Tiers& tiers = *parts.tiers;
  Committer& committer = *parts.committer;
  LocalEventStorage event_storage{tiers};
  KeyLocks locks{backends.workers};
  Ingest ingest{committer, tiers, kafka::open_decoder};
  Decider decider{tiers, committer, ingest};
  std::unique_ptr<traces::Traces> traces;
  Maintainer maintainer{tiers, committer, *parts.catalog_updater, *parts.lease};
  std::unique_ptr<Analytics> analytics;
  std::unique_ptr<SearchFeed> search_feed;
  std::vector<FeedSchedule*> feeds;
};

Engine::Engine(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Engine::~Engine() = default;

Result<std::unique_ptr<Engine>> Engine::open(const Definitions& definitions, Backends backends,
                                             Opening opening) {
  Store& store = backends.warm;
  HS_LET(Definitions chosen,
         opening == Opening::as_found ? definitions_found(definitions, store) : definitions);
  chosen.traces.notes_changes = !chosen.storage.search.empty();
  HS_TRY(wait(traces::Traces::check(chosen, store)));
  HS_TRY(name_group_if_new(store));
  HS_LET(const bool retypes, opening == Opening::as_found ? false : changes_types(chosen, store));
  HS_LET(EngineParts parts, retypes ? start_and_change_types(chosen, backends)
                                    : start_parts(chosen, backends, opening));
  auto impl = std::make_unique<Impl>(backends, std::move(parts));
  impl->traces = std::make_unique<traces::Traces>(store, backends.clock, chosen,
                                                  call_sink(impl->committer, impl->tiers));
  if (!chosen.storage.analytics.empty()) {
    HS_LET(auto address, clickhouse::parse_address(chosen.storage.analytics));
    impl->analytics = std::make_unique<Analytics>(
        std::move(address), Analytics::Sources{impl->tiers, impl->committer, *impl->traces, store,
                                               impl->parts.metadata_log.get()});
    impl->feeds.push_back(&impl->analytics->schedule());
  }
  if (!chosen.storage.search.empty()) {
    HS_LET(auto address, search::parse_address(chosen.storage.search));
    impl->search_feed = std::make_unique<SearchFeed>(
        std::move(address),
        FeedSchedule::Stores{impl->tiers, store, impl->parts.metadata_log.get()}, *impl->traces,
        chosen.traces);
    impl->feeds.push_back(&impl->search_feed->schedule());
  }
  impl->maintainer.lift_stale_horizon();
  if (opening == Opening::in_force) impl->decider.try_to_finish_interrupted();
  return std::unique_ptr<Engine>(new Engine(std::move(impl)));
}

Task<Result<std::vector<std::string>>> Engine::check(const Definitions& definitions, Store& warm) {
  HS_CO_TRY(co_await traces::Traces::check(definitions, warm));
  const Clock clock;
  std::optional<MetadataStore> shared;
  HS_CO_LET(Store* const store, catalog_store(warm, clock, shared));
  HS_CO_LET(const Catalog catalog, co_await load_catalog(*store));
  HS_CO_LET(const StoredSources stored, co_await load_stored_sources(*store));
  HS_CO_LET(const Catalog next, next_catalog(catalog, definitions, stored));
  co_return describe_change(catalog, next, definitions, stored);
}

Result<Definitions> stored_definitions(Store& warm) {
  const Clock clock;
  std::optional<MetadataStore> shared;
  HS_LET(Store* const store, catalog_store(warm, clock, shared));
  HS_LET(const Catalog catalog, wait(load_catalog(*store)));
  return parse_definitions(catalog.served.empty() ? "version: 1" : catalog.served);
}

Result<bool> Engine::changes_types(const Definitions& definitions, Store& warm) {
  const Clock clock;
  std::optional<MetadataStore> shared;
  HS_LET(Store* const store, catalog_store(warm, clock, shared));
  HS_LET(const StoredSources stored, wait(load_stored_sources(*store)));
  return !find_type_changes(stored, definitions).empty();
}

void Engine::start_background() {
  impl_->maintainer.start_schedule();
  impl_->decider.start_background();
  if (const auto noted =
          impl_->search_feed ? Result<void>{} : SearchFeed::note_gap(impl_->backends.warm);
      !noted) {
    log(Level::warning, "a later feed to a search server will need `hotspring search rebuild`",
        {{"error", Datum::string(noted.error().message)}});
  }
  impl_->traces->start_background();
  for (FeedSchedule* feed : impl_->feeds) feed->start();
}

void Engine::stop_background() {
  impl_->maintainer.stop();
  impl_->traces->stop_background();
  for (FeedSchedule* feed : impl_->feeds) feed->stop();
}

const Backends& Engine::backends() const { return impl_->backends; }
std::shared_ptr<Reader> Engine::reader() const { return impl_->committer.reader(); }
Ingest& Engine::ingest() { return impl_->ingest; }
Decider& Engine::decider() { return impl_->decider; }
LetterStore& Engine::dead_letters() { return impl_->committer.dead_letters(); }
TombstoneStore& Engine::tombstones() { return impl_->committer.tombstones(); }
VersionTable& Engine::versions() { return impl_->tiers.versions; }
LocalEventStorage& Engine::event_storage() { return impl_->event_storage; }
traces::Traces& Engine::traces() { return *impl_->traces; }
Analytics* Engine::analytics() { return impl_->analytics.get(); }
SearchFeed* Engine::search_feed() { return impl_->search_feed.get(); }

Task<Result<std::unique_ptr<AttributeEdit>>> Engine::edit(std::shared_ptr<Reader> reader,
                                                          std::vector<EntityKey> entities,
                                                          Asked asked) {
  return AttributeEdit::begin(std::move(reader), std::move(entities), impl_->locks,
                              impl_->parts.locks.get(), impl_->committer, std::move(asked));
}

Task<Result<void>> Engine::erase(std::string entity, std::string key) {
  return impl_->maintainer.erase(std::move(entity), std::move(key));
}

Task<Result<std::uint64_t>> Engine::retract(Retraction retraction) {
  return impl_->maintainer.retract(std::move(retraction));
}

Task<Result<MaintenanceReport>> Engine::maintain() {
  co_await impl_->backends.workers.leave_event_loop();
  HS_CO_TRY(impl_->decider.finish_interrupted());
  if (!impl_->search_feed) HS_CO_TRY(SearchFeed::note_gap(impl_->backends.warm));
  // Traces go first, because their calls can be events.
  HS_CO_LET(const std::uint64_t spans, co_await impl_->traces->maintain());
  HS_CO_LET(MaintenanceReport report, co_await impl_->maintainer.maintain());
  report.spans_indexed = spans;
  for (FeedSchedule* feed : impl_->feeds) feed->wake();
  co_return report;
}

Task<Result<std::string>> Engine::take_backup_point(Duration patience) {
  return impl_->maintainer.take_backup_point(patience);
}

BackupPoints& Engine::backup_points() { return impl_->maintainer.backup_points(); }

Task<Result<std::vector<std::string>>> Engine::reload(Definitions definitions) {
  HS_CO_TRY(co_await traces::Traces::check(definitions, impl_->backends.warm));
  HS_CO_LET(auto changes, co_await impl_->maintainer.reload(definitions));
  definitions.traces.notes_changes = impl_->search_feed != nullptr;
  impl_->traces->redefine(definitions);
  if (impl_->search_feed) impl_->search_feed->redefine(definitions.traces);
  co_return changes;
}

std::vector<BackfillProgress> Engine::backfills() const {
  return impl_->maintainer.passes().backfills();
}

std::vector<Metric> Engine::metrics() const {
  std::vector<Metric> all = engine_metrics(impl_->tiers, *reader(), impl_->maintainer.passes());
  all.append_range(impl_->decider.metrics());
  all.append_range(impl_->traces->metrics());
  if (impl_->analytics) all.append_range(impl_->analytics->metrics());
  if (impl_->search_feed) all.append_range(impl_->search_feed->metrics());
  return all;
}

}  // namespace hotspring
