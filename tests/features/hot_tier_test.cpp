#include "features/hot/hot_tier.h"

#include <latch>

#include "features/busy_key.h"

namespace hotspring {
namespace {

class HotTierLoans : public testing::Test {
 protected:
  void fill(std::string_view name) {
    key_.reload(kNow);
    ASSERT_TRUE(tier_.try_claim_fill(key_.entity(), name));
    tier_.finish_fill(key_.entity(), name, std::move(key_.hot), kNow);
  }

  void add(std::string_view name, std::size_t count) {
    std::vector<Event> events;
    while (events.size() < count) events.push_back(key_.put({kNow, key_.size()}, 1, 0));
    tier_.add(key_.entity(), name, 0, events, kNow);
  }

  // Nothing if it is not at hand.
  std::optional<std::size_t> events_of(std::string_view name) {
    std::optional<std::size_t> count;
    tier_.visit(key_.entity(), name, kNow, [&](HotEntity& held) {
      count = held.timelines.front().recent.size();
      return true;
    });
    return count;
  }

  // Calls `meanwhile` while a long read of "busy" is under way on another thread.
  void during_long_read(const std::function<void()>& meanwhile) {
    std::latch has_begun(1);
    std::latch may_end(1);
    const std::function<bool(HotEntity&)> action = [&](HotEntity& held) {
      if (held.puts_off(2 * Effort::kBrief)) return false;
      has_begun.count_down();
      may_end.wait();
      return true;
    };
    const std::jthread reader(
        [&] { EXPECT_TRUE(wait(tier_.visit_patiently(key_.entity(), "busy", kNow, action))); });
    has_begun.wait();
    meanwhile();
    may_end.count_down();
  }

  static constexpr Time kNow = BusyKey::kStart;
  static constexpr std::size_t kBudget = 4 * kMiB;

  BusyKey key_{{"sum, of: v"}};
  Counters counters_;
  Workers workers_{"test", 1};
  HotTier tier_{key_.plan(), kBudget, counters_, workers_};
};

TEST_F(HotTierLoans, ALongReadHoldsUpNoOtherKeyAndNoWrite) {
  // Enough for some to share its shard.
  constexpr int kOthers = 2'000;
  for (int i = 0; i < kOthers; ++i) fill(std::to_string(i));
  fill("busy");
  std::size_t seen = 0;
  const std::function<bool(HotEntity&)> count = [&](HotEntity& held) {
    seen = held.timelines.front().recent.size();
    return true;
  };
  std::future<bool> next_read;
  during_long_read([&] {
    for (int i = 0; i < kOthers; ++i) EXPECT_EQ(events_of(std::to_string(i)), 0);
    add("busy", 3);
    add("busy", 1'000);
    EXPECT_EQ(events_of("busy"), std::nullopt);
    next_read = start(tier_.visit_patiently(key_.entity(), "busy", kNow, count));
  });
  EXPECT_TRUE(next_read.get());
  EXPECT_EQ(seen, 1'003);
  EXPECT_EQ(counters_.fills.value(), kOthers + 1);
}

TEST_F(HotTierLoans, AnEntityThatIsDroppedDuringALongReadStaysOut) {
  fill("busy");
  during_long_read([&] { tier_.drop(key_.entity(), "busy"); });
  EXPECT_EQ(events_of("busy"), std::nullopt);
  EXPECT_EQ(tier_.bytes(), 0);
}

TEST_F(HotTierLoans, AnEntityThatIsOnlyWrittenLeavesBeforeTheOthersMust) {
  fill("quiet");
  fill("busy");
  add("busy", 1'000);
  EXPECT_EQ(events_of("busy"), 1'000);
  while (tier_.entities() == 2) {
    add("busy", 1'000);
    ASSERT_LT(tier_.bytes(), kBudget);
  }
  EXPECT_EQ(events_of("quiet"), 0);
}

TEST(PackedEntity, TakesLessRoomAndAnswersAsAnOpenOneWould) {
  using std::chrono::minutes;
  constexpr Time kStart = BusyKey::kStart;
  BusyKey key(
      {"sum, of: x", "count_distinct, of: v", "count, window: 1h", "max, of: v, window: 2h"});
  Counters counters;
  Workers workers{"test", 1};
  HotTier tier{key.plan(), kMiB, counters, workers};
  for (int i = 0; i < 6; ++i) key.put({kStart - minutes{50 * i}, i}, i % 4, i / 8.0);
  key.reload(kStart, kStart - minutes{180});
  ASSERT_TRUE(key.read(kStart, kStart, {}));
  ASSERT_TRUE(tier.try_claim_fill(key.entity(), "k"));
  tier.finish_fill(key.entity(), "k", std::move(key.hot), kStart);
  const std::size_t packed_bytes = tier.bytes();

  // Gives whether the entity stayed packed.
  const auto read = [&](Time at) {
    bool was_shown = false;
    const auto show = [&](std::string_view values) {
      key.reading.fill(key.entity(), values, at);
      was_shown = true;
    };
    EXPECT_TRUE(tier.visit(key.entity(), "k", at, {at, show}, [&](HotEntity& held) {
      return read_values(key.entity(), "k", held, at, at, {}, counters, key.reading);
    }));
    for (std::size_t feature = 0; feature < 4; ++feature) EXPECT_TRUE(key.is_right(feature));
    return was_shown;
  };
  const auto rest = [&](Time now) { EXPECT_EQ(tier.demote(now) + tier.demote(now), 0); };

  // An event leaves the hour's window after ten minutes.
  EXPECT_TRUE(read(kStart + minutes{10} - Duration{1}));
  EXPECT_FALSE(read(kStart + minutes{10}));
  EXPECT_GT(tier.bytes(), packed_bytes * 3 / 2);
  rest(kStart + minutes{10});
  EXPECT_EQ(tier.bytes(), packed_bytes);
  EXPECT_TRUE(read(kStart + minutes{11}));

  const std::array events{key.put({kStart, 77}, 9, 2.5), key.event({kStart, 0})};
  tier.add(key.entity(), "k", 0, events, kStart + minutes{11});
  rest(kStart + minutes{11});
  EXPECT_FALSE(read(kStart + minutes{12}));
  rest(kStart + minutes{12});
  EXPECT_TRUE(read(kStart + minutes{13}));
  tier.drop(key.entity(), "k");
  EXPECT_EQ(tier.bytes(), 0);
}

}  // namespace
}  // namespace hotspring
