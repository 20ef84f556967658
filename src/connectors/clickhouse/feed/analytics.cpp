#include "connectors/clickhouse/feed/analytics.h"

#include "connectors/feed_hold.h"

namespace hotspring {
namespace {

// Sending a minute again costs ClickHouse a copy of its day, so the schedule waits for its spans.
constexpr Duration kCallsDelay = std::chrono::minutes{2};
constexpr int kMostAttempts = 3;

}  // namespace

Analytics::Analytics(clickhouse::Address address, const Sources& sources)
    : address_(std::move(address)),
      sources_(sources),
      calls_(sources.traces),
      schedule_({"analytics", "ClickHouse", address_.every},
                {sources.tiers, sources.warm, sources.metadata_log}, [this] {
                  FeedReport unread;
                  return run_round(false, kCallsDelay, unread);
                }) {}

Task<Result<FeedReport>> Analytics::feed(bool rebuild) {
  FeedReport report;
  FeedSchedule::Round round = [&] { return run_round(rebuild, {}, report); };
  HS_CO_TRY(co_await schedule_.run(std::move(round)));
  co_return report;
}

Result<void> Analytics::run_round(bool rebuild, Duration calls_delay, FeedReport& report) {
  HS_TRY(check_feed_hold(sources_.warm, "analytics", rebuild));
  clickhouse::Client client(address_, [this] { return schedule_.keep_lease(); });
  FeedRound round{client, sources_.tiers, sources_.committer, sources_.warm, rebuild};
  HS_TRY(clickhouse::ensure_database(client));
  HS_TRY(clickhouse::drop_staging(client));
  for (int attempt = 1;; ++attempt) {
    HS_TRY(round.tiers.cold.catch_up());
    const auto manifest = round.tiers.cold.manifest();
    round.note(feed_events(round));
    // A compaction may have taken a file away.
    if (!round.failure || manifest == round.tiers.cold.manifest() || attempt == kMostAttempts)
      break;
    round.failure.reset();
  }
  round.note(feed_features(round));
  round.note(calls_.feed(round, round.tiers.clock.now() - calls_delay));
  round.note(clickhouse::drop_staging(client));
  report = round.report;
  {
    const std::scoped_lock lock(mutex_);
    sent_.events += report.events;
    sent_.feature_values += report.feature_values;
    sent_.calls += report.calls;
  }
  if (round.failure) return fail(Code::unavailable, "{}", round.failure->message);
  return {};
}

std::vector<Metric> Analytics::metrics() const {
  std::vector<Metric> all =
      schedule_.metrics("hotspring_analytics_lag_seconds", "hotspring_analytics_failures_total");
  const std::scoped_lock lock(mutex_);
  for (const auto& [kind, rows] : {std::pair{"events", sent_.events},
                                   {"feature_values", sent_.feature_values},
                                   {"calls", sent_.calls}}) {
    all.push_back({"hotspring_analytics_rows_total",
                   "Rows put into ClickHouse, also in place of earlier ones.",
                   Metric::Type::counter,
                   {{"kind", kind}},
                   static_cast<double>(rows)});
  }
  return all;
}

}  // namespace hotspring
