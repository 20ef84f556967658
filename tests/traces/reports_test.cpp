#include <gmock/gmock.h>

#include <random>

#include "definitions/parse.h"
#include "traces/bus.h"
#include "traces/reports/totals.h"

namespace hotspring::traces {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

constexpr std::array kGrains{Grain::minute, Grain::hour, Grain::day, Grain::month, Grain::year};

TEST(Totals, MergeToTheFiguresOfOnePass) {
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (const std::size_t count : {1, 2, 7, 100, 5000}) {
    std::vector<Totals> parts(5);
    std::vector<double> ms;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t ns = random() % 5 == 0 ? 0 : random() >> (4 + random() % 50);
      parts[random() % 4].add(false, ns);
      ms.push_back(static_cast<double>(ns) / 1e6);
    }
    parts.back().add(true, std::nullopt);
    Totals all;
    for (const Totals& part : parts) {
      std::string encoded;
      part.encode(encoded);
      ASSERT_TRUE(all.merge(encoded));
    }
    std::ranges::sort(ms);
    const Latency got = all.latency().value();
    EXPECT_EQ(std::pair(all.calls(), all.failures()), std::pair(count + 1, 1UL));
    EXPECT_NEAR(got.avg_ms,
                std::ranges::fold_left(ms, 0.0, std::plus{}) / static_cast<double>(count),
                got.avg_ms * 1e-12);
    EXPECT_EQ(got.max_ms, ms.back());
    for (const auto& [p, value] :
         {std::pair{50U, got.p50_ms}, {95U, got.p95_ms}, {99U, got.p99_ms}}) {
      const double exact = ms[(p * count + 99) / 100 - 1];
      EXPECT_NEAR(value, exact, exact / 100);
    }
  }
}

TEST(Reports, ALateSpanTakesTheMaximumWithItAtEveryGrain) {
  Bus bus;
  bus.send_and_index(
      {{.trace = 1, .parent = 9, .age = 100h, .took = 900ms}, {.trace = 2, .age = 100h}});
  bus.send({{.id = 9, .kind = SpanKind::client, .service = "app", .age = 101h}});
  EXPECT_EQ(wait(bus.traces().report({}))->complete_through, kBusNow - 101h);
  bus.index();
  EXPECT_EQ(wait(bus.traces().report({}))->complete_through, kBusNow);
  for (const Grain grain : kGrains) {
    const auto rows = bus.report(grain, {.consumer = true});
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(std::tie(rows[0].group.consumer, rows[0].latency->max_ms), std::tuple("app", 900));
    EXPECT_EQ(std::tie(rows[1].group.consumer, rows[1].latency->max_ms), std::tuple("unknown", 10));
  }
}

TEST(Reports, FoldAllButAProvidersBusiestUris) {
  std::vector<TestSpan> spans;
  for (std::uint64_t i = 1; i <= 3100; ++i)
    spans.push_back({.trace = i, .name = fmt::format("a{}", i)});
  spans.append_range(std::vector<TestSpan>{{.id = 2, .name = "z"},
                                           {.id = 3, .name = "z"},
                                           {.id = 4, .service = "other", .name = "a999"}});
  Bus bus;
  bus.send_and_index(spans);
  for (const Grain grain : kGrains) {
    std::map<std::string, std::uint64_t> calls;
    for (const ReportRow& row : bus.report(grain, {.provider = true, .uri = true}))
      calls[row.group.provider + row.group.uri] = row.calls;
    EXPECT_EQ(calls.size(), 3002);
    EXPECT_THAT(calls,
                testing::IsSupersetOf({testing::Pair("pay(other)", 101), testing::Pair("payz", 2),
                                       testing::Pair("othera999", 1)}));
  }
  EXPECT_EQ(wait(bus.traces().calls({.filter = {.provider = "pay", .uri = "a999"}}))->calls.size(),
            1);
}

TEST(Reports, FoldADimensionOverAllOfAProvidersConsumers) {
  std::vector<TestSpan> spans;
  for (std::uint64_t i = 1; i <= 3200; ++i) {
    spans.push_back(
        {.trace = i,
         .kind = SpanKind::client,
         .service = i <= 3050 ? "app" : "web",
         .tags = {{"peer.service", "pay"}, {"user", std::to_string(i)}, {"code", "00"}}});
  }
  Bus bus("traces: {dimensions: [user, code]}");
  bus.send_and_index(spans);
  for (const Grain grain : {Grain::minute, Grain::year}) {
    const auto rows = bus.report(grain, {.dimensions = {"user", "code"}}, Side::consumer);
    ASSERT_EQ(rows.size(), 3001);
    EXPECT_THAT(rows.front().group.dimensions, testing::ElementsAre("(other)", "00"));
    EXPECT_EQ(rows.front().calls, 200);
  }
}

TEST(Reports, FoldTheCombinationsOfDimensionsThatPassARowsBytes) {
  constexpr std::uint64_t kCalls = 12'000;
  const auto value = [](std::uint64_t number) { return fmt::format("{:0200}", number); };
  std::vector<TestSpan> spans;
  for (std::uint64_t i = 1; i <= kCalls; ++i) {
    spans.push_back({.trace = i,
                     .tags = {{"a", value(i % 2'000)},
                              {"b", value(i % 2'001)},
                              {"c", value(i % 7)},
                              {"d", value(i % 11)}}});
  }
  Bus bus("traces: {dimensions: [a, b, c, d]}");
  bus.send_and_index(spans);
  const auto rows = bus.report(Grain::year, {.dimensions = {"a", "b"}});
  EXPECT_LT(rows.size(), 11'000);
  EXPECT_THAT(rows.front().group.dimensions, testing::ElementsAre("(other)", "(other)"));
  EXPECT_EQ(rows.front().calls + rows.size() - 1, kCalls);
}

TEST(Reports, DependenciesTakeTheSideThatSawMore) {
  Bus bus;
  bus.send_and_index({{1, 1, 0, SpanKind::client, "app"},
                      {1, 2, 1},
                      {.trace = 2,
                       .kind = SpanKind::client,
                       .service = "app",
                       .tags = {{"peer.service", "pay"}},
                       .failed = true},
                      {3, 1}});
  const auto links = wait(bus.traces().dependencies(kBusNow - 24h, kBusNow)).value();
  ASSERT_EQ(links.size(), 1);
  EXPECT_EQ(std::tie(links[0].consumer, links[0].provider, links[0].calls, links[0].failures),
            std::tuple("app", "pay", 2U, 1U));
}

TEST(Reports, FixTheTimeZone) {
  Bus bus("timezone: Asia/Tokyo");
  const auto check = [&](const std::string& zone) {
    return wait(
        Traces::check(parse_definitions("version: 1\ntimezone: " + zone).value(), bus.store()));
  };
  EXPECT_TRUE(check("UTC"));
  bus.send_and_index({{}});
  EXPECT_TRUE(check("Asia/Tokyo"));
  EXPECT_THAT(check("UTC").error().message, testing::HasSubstr("from 'Asia/Tokyo' to 'UTC'"));
}

TEST(Retention, FreesSpansAndFineGrainsAndKeepsTheRest) {
  Bus bus;
  bus.send_and_index({{2, 1}});
  bus.send({{4, 1}});  // still queued when it expires
  bus.clock().stop_at(kBusNow + days{10});
  EXPECT_FALSE(wait(bus.traces().trace({0, 2})));
  EXPECT_THAT(bus.listed(), testing::IsEmpty());
  EXPECT_EQ(bus.counted(Grain::minute), 1);

  bus.clock().stop_at(kBusNow + days{40});
  bus.index();
  for (const Table table : {Table::spans, Table::span_queue, Table::span_search, Table::calls,
                            Table::call_index, Table::recent_reports}) {
    EXPECT_THAT(wait(bus.store().partitions(table, std::nullopt, 9)).value(), testing::IsEmpty());
  }
  for (const Grain grain : kGrains) EXPECT_EQ(bus.counted(grain), grain > Grain::hour ? 2 : 0);

  // With a longer retention, an old span must not replace the day that it belongs to.
  bus.restart("traces: {keep: 100d}");
  bus.send_and_index({{6, 1}});
  EXPECT_EQ(bus.counted(Grain::day), 2);
}

TEST(Retention, SpansCountAfterAClockThatWasAheadIsPutRight) {
  for (const int ahead : {15, 40}) {
    Bus bus;
    bus.send_and_index({{2, 1}, {4, 1}});
    for (const std::uint64_t calls : {3U, 4U}) {
      bus.clock().stop_at(kBusNow + days{ahead});
      bus.index();
      bus.clock().stop_at(kBusNow);
      for (int repeat = 0; repeat < 2; ++repeat) bus.send_and_index({{2 * calls, 1}});
      EXPECT_EQ(bus.listed().size(), 1);
      EXPECT_THAT(wait(bus.traces().services()).value(), testing::ElementsAre("pay"));
      for (const Grain grain : kGrains) {
        const bool was_freed = ahead == 40 && grain <= Grain::hour;
        EXPECT_EQ(bus.counted(grain), was_freed ? 1 : calls) << ahead;
      }
    }
  }
}

TEST(Retention, FreesByAClockThatIsFarAheadOnlyIfForced) {
  Bus bus;
  bus.send_and_index({{2, 1}});
  bus.clock().stop_at(bus.clock().wall_time() + days{400});
  bus.index();
  bus.clock().stop_at(kBusNow);
  EXPECT_TRUE(wait(bus.traces().trace({0, 2})));
  EXPECT_EQ(bus.counted(Grain::minute), 1);

  bus.clock().force_expiry();
  bus.clock().stop_at(bus.clock().wall_time() + days{400});
  bus.index();
  bus.clock().stop_at(kBusNow);
  EXPECT_FALSE(wait(bus.traces().trace({0, 2})));
}

}  // namespace
}  // namespace hotspring::traces
