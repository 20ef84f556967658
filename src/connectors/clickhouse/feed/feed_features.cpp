// The table of snapshots' values, in which a batch is one version of a file.

#include <ranges>

#include "cold/hive/value_file.h"
#include "connectors/clickhouse/feed/daily_view.h"
#include "connectors/clickhouse/feed/round.h"
#include "connectors/clickhouse/sql.h"
#include "maintenance/snapshots/daily.h"
#include "maintenance/snapshots/records.h"

namespace hotspring {
namespace {

clickhouse::TableSpec feature_table(const clickhouse::Address& address) {
  return {.name = "features",
          .columns = {{"entity_type", "LowCardinality(String)"},
                      {"entity_id", "String"},
                      {"event_time", std::string(clickhouse::kTimeType)},
                      {"feature_name", "LowCardinality(String)"},
                      {"feature_value", clickhouse::column_type({Kind::string})},
                      {"int_value", clickhouse::column_type({Kind::int64})},
                      {"float_value", clickhouse::column_type({Kind::float64})},
                      {"first_of_entity", "Bool"}},
          .order = {"entity_type", "entity_id", "event_time"},
          .ttl = address.ttl};
}

Result<void> write_values(const std::string& uri, Time at, const Statistics& statistics,
                          clickhouse::RowWriter& writer) {
  std::string entity;
  std::string key;
  return read_value_file(uri, [&](const ValueRow& row) {
    const bool first = row.entity_id != key || row.entity_type != entity;
    if (first) std::tie(entity, key) = std::pair(row.entity_type, row.entity_id);
    Datum value = statistics.value_of(row);
    if (value.kind() == Kind::boolean) value = Datum::int64(value.as_int64());
    if (value.kind() == Kind::decimal) value = Datum::float64(value.as_double());

    std::string& out = writer.begin_row();
    put_sized(out, entity);
    put_sized(out, key);
    clickhouse::put_time(out, at);
    put_sized(out, row.feature_name);
    clickhouse::put_value(out, {Kind::string},
                          row.feature_value.transform(Datum::string).value_or(Datum{}));
    for (const Kind kind : {Kind::int64, Kind::float64}) {
      clickhouse::put_value(out, {kind}, value.kind() == kind ? value : Datum{});
    }
    out.push_back(first ? 1 : 0);
    return writer.end_row();
  });
}

// A version is recorded after its file is written. So a file can be newer than the version that it
// is sent as, which the next round mends, but never older.
FeedRound::Batches snapshot_batches(FeedRound& round, Day day) {
  HS_LET(const FileVersions versions, wait(load_file_versions(round.warm, day)));
  std::vector<clickhouse::Batch> batches;
  for (const auto& [name, version] : versions) {
    const auto write = [&round, day, file = name](clickhouse::RowWriter& writer) -> Result<void> {
      HS_LET(const ExportTimes exports, wait(load_export_times(round.warm)));
      HS_LET(const Statistics statistics, wait(read_file_statistics(round.warm, day, file)));
      return write_values(snapshot_partition(round.tiers, day).uri_of(file),
                          snapshot_time(day, exports), statistics, writer);
    };
    batches.emplace_back(version.id, version.rows, write);
  }
  return batches;
}

}  // namespace

Result<void> feed_features(FeedRound& round) {
  const clickhouse::Address& address = round.client.address();
  const clickhouse::TableSpec spec = feature_table(address);
  HS_LET(auto table, clickhouse::DayTable::open(round.client, spec, daily_view(address)));
  HS_LET(const auto states, wait(load_snapshot_states(round.warm)));
  // Values that have no files go, because an erasure could not reach them.
  const auto batches_of = [&](Day day) {
    const bool kept = states.contains(day) && states.at(day) == SnapshotState::kept;
    return kept ? snapshot_batches(round, day) : FeedRound::Batches{};
  };
  round.report.feature_values +=
      round.update(table, spec.name, {std::from_range, states | std::views::keys}, batches_of);
  return {};
}

}  // namespace hotspring
