#include <random>
#include <ranges>

#include "engine/replicas.h"

// Busy entities on a shared store, whose events are compacted into segments.
namespace hotspring {
namespace {

using namespace std::chrono_literals;

std::map<std::string, std::int64_t> brute_force(std::vector<Sale> sales, Duration age) {
  std::erase_if(sales, [&](const Sale& sale) { return sale.age < age; });
  std::ranges::sort(sales, {}, &Sale::age);
  std::map<std::string, std::int64_t> values{
      {"sales", 0}, {"total", 0}, {"total_1d", 0}, {"visit", 0}};
  Duration session_start = age;
  for (const Sale& sale : sales) {
    ++values["sales"];
    values["total"] += sale.amount;
    if (sale.age < age + 24h) values["total_1d"] += sale.amount;
    if (sale.age - session_start >= 10min) continue;
    session_start = sale.age;
    ++values["visit"];
  }
  return values;
}

void send_in_parts(Shop& shop, std::span<const Sale> sales, std::size_t part) {
  for (const auto some : sales | std::views::chunk(part)) {
    ASSERT_TRUE(shop.send({some.begin(), some.end()}));
  }
}

TEST_F(Replicas, CompactedTimelinesGiveWhatBruteForceDoes) {
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed());
  SCOPED_TRACE(fmt::format("seed {}", testing::UnitTest::GetInstance()->random_seed()));
  std::vector<Sale> all;
  for (Duration age{}; all.size() < 12'000;) {
    const std::uint64_t kind = random() % 3'000;
    age += kind == 0 ? Duration(10min) : kind < 600 ? Duration{} : Duration(random() % 599 * 1s);
    all.push_back({std::to_string(all.size()), age, static_cast<std::int64_t>(random() % 100)});
  }
  // Mostly in order, so that late events touch a few segments and leave the others closed.
  std::ranges::reverse(all);
  for (int late = 0; late < 12; ++late)
    std::swap(all[random() % all.size()], all[random() % all.size()]);

  for (std::size_t sent = 0; sent < all.size();) {
    send_in_parts(a, std::span(all).subspan(sent, 3'000), 500);
    sent += 3'000;
    ASSERT_TRUE(b.maintain());
    ASSERT_TRUE(b.send({all[random() % sent]}));
    const std::vector<Sale> stored(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(sent));
    for (int check = 0; check < 12; ++check) {
      const Duration age =
          stored[random() % sent].age - std::array{0us, -1us, 86'400'000'000us}.at(check % 3);
      for (const auto& [feature, value] : brute_force(stored, age)) {
        ASSERT_EQ(a.read(feature, "ann", kShopNow - age), value) << feature << " " << age.count();
      }
    }
  }
}

TEST_F(Replicas, AReadMakesNoMoreQueriesForMoreEvents) {
  std::vector<double> queries;
  for (const int count : {5'000, 50'000}) {
    const std::string user = std::to_string(count);
    std::vector<Sale> sales;
    sales.reserve(count);
    for (int i = count; i > 0; --i) {
      sales.push_back({fmt::format("{} {}", user, i), Duration(48h) * i / count, 1, user, user});
    }
    send_in_parts(a, sales, 1'000);
    a.restart();
    ASSERT_TRUE(a.maintain());
    b.restart();
    EXPECT_EQ(b.read("total_1d", user), (count / 2) - 1);
    const std::vector<Metric> metrics = b.engine().metrics();
    queries.push_back(
        std::ranges::find(metrics, "hotspring_warm_queries_total", &Metric::name)->value);
  }
  EXPECT_EQ(queries[0], queries[1]);
  EXPECT_LE(queries[1], 3);
}

TEST_F(Replicas, AnErasureLeavesNoSegmentWithItsEvents) {
  std::vector<Sale> sales;
  sales.reserve(6'000);
  for (int i = 0; i < 6'000; ++i) {
    sales.push_back({std::to_string(i), i * 1s, 1, i % 1'500 == 0 ? "bob" : "ann"});
  }
  send_in_parts(a, sales, 500);
  ASSERT_TRUE(a.maintain());
  ASSERT_TRUE(wait(b.engine().erase("user", "ann")));
  expect("sold", 4, "tea");
  expect("sales", 0);
  ASSERT_TRUE(a.maintain());
  const auto names = wait(premises->warm->partitions(Table::segments, {}, 100)).value();
  EXPECT_EQ(names.size(), 0);
}

std::vector<Sale> many_sales() {
  std::vector<Sale> sales;
  sales.reserve(3'000);
  for (int i = 0; i < 3'000; ++i) sales.push_back({std::to_string(i), i * 1s});
  return sales;
}

TEST_F(Replicas, AnIdleSweepReadsNothingOfSegments) {
  send_in_parts(a, many_sales(), 500);
  ASSERT_TRUE(a.maintain());
  ASSERT_TRUE(a.maintain());
  ASSERT_FALSE(wait(premises->warm->partitions(Table::segments, {}, 1)).value().empty());
  const auto calls = std::make_shared<std::atomic<int>>(0);
  b.store().watch([calls](const WatchedStore::Call& call) {
    if (call.table == Table::segments) ++*calls;
    return true;
  });
  ASSERT_TRUE(b.maintain());
  EXPECT_EQ(*calls, 0);
}

TEST_F(Replicas, AnErasureTakesTheSegmentsThatAFailedRewriteLeft) {
  const auto segments = [&] {
    return wait(premises->warm->partitions(Table::segments, {}, 100)).value().size();
  };
  // The first sweep lists all segments, and the next ones do not.
  ASSERT_TRUE(a.maintain());
  a.store().watch([](const WatchedStore::Call& call) {
    return !call.is_conditional || call.table != Table::timelines;
  });
  send_in_parts(a, many_sales(), 500);
  ASSERT_FALSE(a.maintain());
  ASSERT_GT(segments(), 0);
  a.restart();
  a.store().watch({});
  ASSERT_TRUE(b.maintain());
  expect("sales", 3'000);

  // This one fails to delete what it has replaced.
  a.store().watch([](const WatchedStore::Call& call) {
    return !call.is_write || call.table != Table::segments;
  });
  ASSERT_FALSE(wait(a.engine().erase("user", "ann")));
  ASSERT_GT(segments(), 0);
  a.store().watch({});
  ASSERT_TRUE(b.maintain());
  EXPECT_EQ(segments(), 0);
}

}  // namespace
}  // namespace hotspring
