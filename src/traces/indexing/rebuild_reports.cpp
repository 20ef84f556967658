#include <algorithm>
#include <ranges>

#include "traces/indexing/rebuild.h"
#include "traces/indexing/remainders.h"
#include "traces/reports/rare_names.h"

namespace hotspring::traces {
namespace {

// Late spans rebuild a period from its parts, so those stay for at least as long as spans do.
Duration report_ttl(const Rebuild& rebuild, Grain grain, Time parent) {
  const Settings& settings = *rebuild.context.settings;
  const auto keep = report_keep(settings, grain);
  if (!keep) return {};
  return rebuild.context.ttl(rebuild.calendar.end(coarser(grain), parent),
                             std::max(*keep, settings.keep));
}

// `rows` are sorted, and stay so.
void replace_rows(std::vector<Row>& rows, std::vector<Row> newer, Rewrite& rewrite) {
  const auto stored = static_cast<std::ptrdiff_t>(rows.size());
  for (Row& row : newer) {
    const auto old = std::ranges::lower_bound(rows.begin(), rows.begin() + stored, row.clustering,
                                              {}, &Row::clustering);
    const bool exists = old != rows.begin() + stored && old->clustering == row.clustering;
    // A service's calls only ever grow. Fewer mean that parts of the period have expired, as they
    // may have before `keep` was raised, and then the stored row is the better one.
    if (exists && (old->value == row.value || calls_in(row) < calls_in(*old))) continue;
    rewrite.set(row.clustering, row.value);
    (exists ? *old : rows.emplace_back()) = std::move(row);
  }
  std::ranges::sort(rows, {}, &Row::clustering);
}

std::string_view service_of(const Row& row) {
  const std::size_t times = row.clustering.starts_with(kRemainderPrefix) ? 2 : 1;
  return std::string_view(row.clustering)
      .substr(std::min(times * kTimeKeySize, row.clustering.size()));
}

Result<void> merge_rows(std::span<const Row> rows, const Services& services, Tally& tally) {
  for (const Row& row : rows) {
    if (!services.contains(service_of(row))) continue;
    HS_TRY(merge_row(row, [&](std::string_view group) { return &tally[group]; }));
  }
  return {};
}

Services services_in(std::span<const CellUpdate> updates, const Dictionary& names) {
  absl::flat_hash_set<std::uint32_t> numbers;
  for (const CellUpdate& update : updates) {
    for (const CallRecord& call : update.calls) numbers.insert(call.labels.own);
  }
  Services services;
  for (const std::uint32_t number : numbers) services.insert(names[number]);
  return services;
}

// The version and the remainders of a partition, and at least the rows that `services` have in
// `periods`. It asks for each of those only once the partition has proved to be larger.
Result<Page> read_partition(const Context& context, Scan all, std::span<const Time> periods,
                            const Services& services) {
  all.max_rows = 1 + (2 * periods.size() * services.size());
  HS_LET(Page page, context.read(all));
  if (!page.more) return page;
  std::vector<Scan> scans{whole(all.table, all.partition, std::string(kRemainderPrefix))};
  for (const Time period : periods) {
    for (const std::string_view service : services) {
      const std::string key = time_key(period).append(service);
      if (key <= page.rows.back().clustering) continue;
      scans.push_back(whole(all.table, all.partition, key, key_after(key)));
    }
  }
  scans.front().from = std::max(scans.front().from, key_after(page.rows.back().clustering));
  constexpr std::size_t kScansAtOnce = 1024;
  for (const auto some : std::span(scans) | std::views::chunk(kScansAtOnce)) {
    HS_LET(std::vector<Page> pages, context.read(some));
    for (Page& each : pages) page.rows.append_range(each.rows | std::views::as_rvalue);
  }
  std::ranges::sort(page.rows, {}, &Row::clustering);
  return page;
}

// All that make up the parent. Nothing is built from years, so of those only the updated ones.
std::vector<Time> periods_needed(const Calendar& calendar, Grain grain,
                                 std::span<const CellUpdate> updates) {
  const Grain whole_of = grain == Grain::year ? grain : coarser(grain);
  const Time end = calendar.end(whole_of, updates.back().second);
  std::vector<Time> periods;
  for (Time at = calendar.start(whole_of, updates.front().second); at < end;
       at = calendar.end(grain, at)) {
    periods.push_back(calendar.start(grain, at));
  }
  return periods;
}

// Rebuilds the periods of `grain` that have updates, all in one partition. Gives rows of that
// partition, among them all of `services`, which are those of the updates.
Result<std::vector<Row>> rebuild_periods(const Rebuild& rebuild, Grain grain,
                                         std::span<CellUpdate> updates, const Services& services);

Result<Tally> rebuild_period(const Rebuild& rebuild, Grain grain, Time start,
                             std::span<CellUpdate> updates, const Services& services) {
  if (grain == Grain::minute) return rebuild_minute(rebuild, start, updates, services);
  HS_LET(const std::vector<Row> parts, rebuild_periods(rebuild, finer(grain), updates, services));
  Tally tally;
  HS_TRY(merge_rows(without_remainders(parts), services, tally));
  return tally;
}

Result<std::vector<Row>> rebuild_periods(const Rebuild& rebuild, Grain grain,
                                         std::span<CellUpdate> updates, const Services& services) {
  const Calendar& calendar = rebuild.calendar;
  const Time parent = parent_period(calendar, grain, updates.front().second);
  const Scan scan = whole(report_table(grain), report_partition(grain, rebuild.side, parent));
  const Duration ttl = report_ttl(rebuild, grain, parent);
  HS_TRY(keep_remainders(rebuild, grain, scan.partition, ttl, updates));
  HS_LET(Page page,
         read_partition(rebuild.context, scan, periods_needed(calendar, grain, updates), services));
  Rewrite rewrite(scan.table, scan.partition, ttl, page);
  while (!updates.empty()) {
    const Time start = calendar.start(grain, updates.front().second);
    const Time end = calendar.end(grain, updates.front().second);
    const auto later = std::ranges::lower_bound(updates, end, {}, &CellUpdate::second);
    const std::span own(updates.begin(), later);
    const Services updated = services_in(own, rebuild.names);
    HS_LET(Tally tally, rebuild_period(rebuild, grain, start, own, updated));
    HS_TRY(merge_rows(remainder_of(page.rows, start), updated, tally));
    fold_rare_groups(tally, rebuild.side);
    replace_rows(page.rows, encode_tally(tally, start, kMostWriteBytes), rewrite);
    updates = {later, updates.end()};
  }
  HS_TRY(Rewrite::publish(rebuild.context.store, rebuild.fence, std::span(&rewrite, 1)));
  return std::move(page.rows);
}

}  // namespace

Result<void> rebuild_reports(const Rebuild& rebuild, std::span<CellUpdate> updates) {
  if (updates.empty()) return {};
  HS_TRY(rebuild_periods(rebuild, Grain::year, updates, services_in(updates, rebuild.names)));
  return {};
}

}  // namespace hotspring::traces
