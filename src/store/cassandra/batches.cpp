#include "store/cassandra/batches.h"

#include <algorithm>

#include "base/clock.h"
#include "store/remote/changes.h"

namespace hotspring::cql {
namespace {

// Cassandra refuses a mutation of 16 MiB, and the protocol counts statements in 16 bits.
constexpr std::size_t kMostBatchBytes = 15 * kMiB;
constexpr std::size_t kMostStatements = UINT16_MAX;
constexpr std::size_t kStatementOverhead = 48;

using remote::Changes;

// Zero keeps the row. Cassandra refuses over 20 years, and by default an expiry past January 2038.
std::size_t ttl_seconds(Duration ttl) {
  constexpr Time kLastExpiry{std::chrono::seconds{INT32_MAX} - std::chrono::days{1}};
  if (ttl <= Duration{} || ttl >= std::chrono::days{20 * 365}) return 0;
  if (const Time now = Clock::system_time(); now < kLastExpiry && now + ttl > kLastExpiry) return 0;
  // The server counts from the start of the current second.
  return std::chrono::ceil<std::chrono::seconds>(ttl).count() + 1;
}

Statement row_statement(const FamilyQueries& queries, const std::string& key, const Mutation& row) {
  const std::string_view clustering = row.clustering;
  if (!row.value) return {queries.remove, {key, clustering}};
  return {queries.put,
          {int_value(ttl_seconds(row.ttl)), std::string_view(*row.value), key, clustering}};
}

Result<void> add_statements(const Queries& queries, const std::string& key, const Changes& changes,
                            Request& batch) {
  std::size_t bytes = 0;
  for (const Mutation* each : changes) {
    const FamilyQueries& family = queries.of(each->table);
    if (!each->until) {
      batch.push_back(row_statement(family, key, *each));
    } else if (each->clustering < *each->until) {
      batch.push_back({family.remove_range,
                       {key, std::string_view(each->clustering), std::string_view(*each->until)}});
    }
    bytes += kStatementOverhead + key.size() + each->clustering.size() +
             (each->value ? each->value->size() : 0);
  }
  if (bytes <= kMostBatchBytes && batch.size() <= kMostStatements) return {};
  return fail(Code::unavailable,
              "a write of {} rows and {} bytes to one partition of '{}' is over the warm store's "
              "limits, which are {} rows and {} bytes",
              batch.size(), bytes, kTableNames.at(std::to_underlying(changes.front()->table)),
              kMostStatements, kMostBatchBytes);
}

}  // namespace

Result<std::vector<Request>> plain_batches(const Queries& queries,
                                           std::span<const Mutation> mutations) {
  std::vector<Request> batches;
  for (const auto& [key, changes] : remote::by_partition_key(mutations)) {
    HS_TRY(add_statements(queries, key, changes, batches.emplace_back()));
    if (batches.back().empty()) batches.pop_back();
  }
  return batches;
}

Result<Request> conditional_batch(const Queries& queries, const ConditionalPut& put) {
  const Mutation& guarded = put.mutation;
  const std::string key = remote::partition_key(
      guarded.table, guarded.partition, remote::shard_of(guarded.table, guarded.clustering));
  Changes changes{&guarded};
  for (const Mutation& each : put.along) changes.push_back(&each);
  remote::keep_last_changes(changes);
  const FamilyQueries& family = queries.of(guarded.table);
  const auto own = std::ranges::find_if(changes, [&](const Mutation* each) {
    return !each->until && each->clustering == guarded.clustering;
  });
  const bool puts_row = own != changes.end() && (*own)->value.has_value();
  Request batch;
  if (own != changes.end()) {
    std::iter_swap(changes.begin(), own);
  } else {
    // A range cannot carry a condition, so a delete of its first row does.
    batch.push_back({family.remove, {key, std::string_view(guarded.clustering)}});
  }
  HS_TRY(add_statements(queries, key, changes, batch));
  batch.front().cql = puts_row ? family.put_if : family.remove_if;
  batch.front().values.push_back(put.expected ? Value(std::string_view(*put.expected)) : Value());
  return batch;
}

}  // namespace hotspring::cql
