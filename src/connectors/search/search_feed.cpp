#include "connectors/search/search_feed.h"

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "connectors/feed_hold.h"
#include "connectors/search/bulk.h"
#include "connectors/search/indexes.h"

namespace hotspring {
namespace {

constexpr const char* kSearchRows = "search";
// While it is there, the target that it names has every call but those that are noted as changed.
constexpr const char* kTargetRow = "target";
// The name and the id of each index that the server was last seen to have.
constexpr const char* kIndexesRow = "indexes";
// The attributes' fields that those may have in their mappings.
constexpr const char* kFieldsRow = "fields";

using SearchNames = std::set<std::string>;

Result<SearchNames> read_search_names(Store& warm, const char* row) {
  HS_LET(const auto value, wait(read_one(warm, Table::catalog, kSearchRows, row)));
  SearchNames names;
  ByteReader reader(value ? std::string_view(*value) : "");
  while (!reader.at_end()) names.emplace(reader.sized());
  if (!reader.ok()) return damaged(Table::catalog);
  return names;
}

Result<void> write_search_names(Store& warm, const char* row, const SearchNames& names) {
  Mutation put{Table::catalog, kSearchRows, row, ""};
  for (const std::string& name : names) put_sized(*put.value, name);
  return wait(write_one(warm, std::move(put), Durability::synced));
}

// A mapping that has `attr.order` refuses every document with `attr.order.id`, and the reverse.
bool fields_clash(const SearchNames& mapped, const SearchNames& wanted) {
  return std::ranges::any_of(mapped, [&](const std::string& old) {
    return std::ranges::any_of(wanted, [&](const std::string& field) {
      return field.starts_with(old + '.') || old.starts_with(field + '.');
    });
  });
}

std::string describe_target(const search::Address& address, const TraceSettings& settings) {
  std::string target;
  put_sized(target, address.server.endpoint);
  put_sized(target, address.prefix);
  for (const auto* names : {&settings.index, &settings.dimensions}) {
    put_varint(target, names->size());
    for (const std::string& name : *names) put_sized(target, name);
  }
  return target;
}

}  // namespace

struct SearchFeed::Parts {
  Result<void> run_round(FeedSchedule& schedule, bool rebuild);
  Result<void> expire(search::Client& client, Duration keep);
  Result<void> watch_indexes(search::Client& client, Duration keep);
  Result<void> make_room(search::Client& client, const TraceSettings& now, bool rebuild);
  Result<void> prepare(search::Client& client, const TraceSettings& now, bool rebuild);

  const search::Address address;
  FeedSchedule::Stores stores;
  traces::Traces& source;
  std::atomic<std::shared_ptr<const TraceSettings>> settings;
  search::DocumentCounts counts;
  std::optional<Day> expired_before;
};

Result<void> SearchFeed::Parts::expire(search::Client& client, Duration keep) {
  const Clock& clock = stores.tiers.clock;
  const Day first = day_of(clock.now() - keep);
  if (!clock.may_expire() || expired_before == first) return {};
  HS_TRY(search::delete_indexes_before(client, first));
  expired_before = first;
  return {};
}

// Notes a gap if an index has been deleted before its time. As with expiry, a server that does not
// list them still gets documents.
Result<void> SearchFeed::Parts::watch_indexes(search::Client& client, Duration keep) {
  const auto ids = search::index_ids(client);
  if (!ids) return {};
  SearchNames present;
  for (const auto& [day, id] : *ids) {
    present.insert(fmt::format("{} {}", search::index_name(address.prefix, day), id));
  }
  HS_LET(const SearchNames seen, read_search_names(stores.warm, kIndexesRow));
  if (seen == present) return {};
  // Another replica's clock may be a little ahead.
  const Day first = day_of(stores.tiers.clock.now() - keep + std::chrono::minutes{1});
  const auto unexpired = seen.lower_bound(search::index_name(address.prefix, first));
  if (!std::includes(present.begin(), present.end(), unexpired, seen.end())) {
    HS_TRY(note_gap(stores.warm));
  }
  return write_search_names(stores.warm, kIndexesRow, present);
}

// Deletes the indexes for a rebuild, or if their mappings cannot take the declared attributes.
Result<void> SearchFeed::Parts::make_room(search::Client& client, const TraceSettings& now,
                                          bool rebuild) {
  const std::vector<std::string> declared = search::declared_attributes(now);
  SearchNames fields;
  for (const std::string& name : declared) fields.insert(search::field_of(name, declared));
  HS_LET(SearchNames mapped, read_search_names(stores.warm, kFieldsRow));
  if (rebuild || fields_clash(mapped, fields)) {
    HS_TRY(search::delete_indexes_before(client, kNever));
    HS_TRY(write_search_names(stores.warm, kIndexesRow, {}));
  } else {
    fields.merge(mapped);
  }
  return write_search_names(stores.warm, kFieldsRow, fields);
}

// A server that lacks the template is new, or has lost its data.
Result<void> SearchFeed::Parts::prepare(search::Client& client, const TraceSettings& now,
                                        bool rebuild) {
  HS_LET(const bool is_set_up, search::has_template(client));
  HS_TRY(watch_indexes(client, now.keep));
  const std::string target = describe_target(address, now);
  HS_LET(const auto fed, wait(read_one(stores.warm, Table::catalog, kSearchRows, kTargetRow)));
  if (is_set_up && fed == target && !rebuild) return {};
  HS_TRY(note_gap(stores.warm));
  HS_TRY(search::put_template(client));
  HS_TRY(make_room(client, now, rebuild));
  HS_TRY(source.note_all_as_changed());
  return wait(write_one(stores.warm, {Table::catalog, kSearchRows, kTargetRow, target},
                        Durability::synced));
}

Result<void> SearchFeed::Parts::run_round(FeedSchedule& schedule, bool rebuild) {
  HS_TRY(check_feed_hold(stores.warm, kSearchRows, rebuild));
  const std::shared_ptr<const TraceSettings> now = settings.load();
  std::mutex renewing;
  const search::Client::Pulse pulse = [&] {
    const std::scoped_lock lock(renewing);
    return schedule.keep_lease();
  };
  std::deque<search::Client> clients;
  while (clients.size() < address.connections) clients.emplace_back(address, pulse);

  HS_TRY(prepare(clients.front(), *now, rebuild));
  // It comes first, since a full server takes nothing, but its failure holds up no document.
  Result<void> expired = expire(clients.front(), now->keep);
  const traces::Traces::ChangeSink deliver = [&](const traces::CallChanges& changes) {
    search::Documents documents(address.prefix, *now, changes);
    return search::send_documents(clients, documents, counts);
  };
  // Later notes are the next round's, or under steady traffic this one would never end.
  const Time begun = stores.tiers.clock.wall_time();
  const std::uint64_t stored_before = counts.stored;
  for (bool more = true; more;) {
    HS_TRY(pulse());
    HS_LET(more, source.deliver_changes(deliver, begun));
  }
  if (counts.stored != stored_before) HS_TRY(watch_indexes(clients.front(), now->keep));
  return expired;
}

SearchFeed::SearchFeed(search::Address address, const FeedSchedule::Stores& stores,
                       traces::Traces& traces, const TraceSettings& settings)
    : parts_(std::make_unique<Parts>(std::move(address), stores, traces)),
      schedule_({kSearchRows, "the search server", parts_->address.every}, stores,
                [this] { return parts_->run_round(schedule_, false); }) {
  redefine(settings);
}

SearchFeed::~SearchFeed() = default;

Task<Result<std::uint64_t>> SearchFeed::feed(bool rebuild) {
  std::uint64_t sent = 0;
  FeedSchedule::Round round = [&] {
    const std::uint64_t before = parts_->counts.stored;
    Result<void> outcome = parts_->run_round(schedule_, rebuild);
    sent = parts_->counts.stored - before;
    return outcome;
  };
  HS_CO_TRY(co_await schedule_.run(std::move(round)));
  co_return sent;
}

void SearchFeed::redefine(const TraceSettings& settings) {
  parts_->settings = std::make_shared<const TraceSettings>(settings);
}

std::vector<Metric> SearchFeed::metrics() const {
  std::vector<Metric> all =
      schedule_.metrics("hotspring_search_lag_seconds", "hotspring_search_failures_total");
  const search::DocumentCounts& counts = parts_->counts;
  for (const auto& [outcome, documents] :
       {std::pair{"stored", counts.stored.load()}, {"refused", counts.refused.load()}}) {
    all.push_back({"hotspring_search_documents_total",
                   "Documents sent to the search server, also in place of earlier ones.",
                   Metric::Type::counter,
                   {{"outcome", outcome}},
                   static_cast<double>(documents)});
  }
  return all;
}

Result<void> SearchFeed::note_gap(Store& warm) {
  HS_LET(const auto fed, wait(read_one(warm, Table::catalog, kSearchRows, kTargetRow)));
  if (!fed) return {};
  return wait(write_one(warm, {Table::catalog, kSearchRows, kTargetRow}, Durability::synced));
}

}  // namespace hotspring
