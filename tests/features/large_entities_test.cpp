#include "features/attributes/attributes.h"
#include "features/busy_key.h"
#include "features/hot/shed.h"

// Entities with very many attributes or versions.
namespace hotspring {
namespace {

using namespace std::chrono_literals;

class ManyAttributes : public testing::Test {
 protected:
  void write(std::string_view name, Datum value, Time expires = kNever) {
    now_ += 1ms;
    const auto id = static_cast<std::uint64_t>(to_micros(now_));
    const std::string row = attribute_row("k", {name, value, now_, expires, id, true});
    ByteReader after_key(row);
    read_datum(after_key);
    ASSERT_TRUE(
        key_.hot.add(key_.entity().timelines.back(), 1, {now_, id, now_, after_key.rest()}));
  }

  void write_many(int count) {
    for (int i = 0; i < count; ++i) write(fmt::format("a{}", i), Datum::int64(i));
  }

  // A read that `is_brief` fails if its work grows with the attributes.
  bool read(std::string_view name, bool is_brief, bool for_edit = false) {
    const Asked asked = [&](const EntityPlan&, std::string_view, Wanted& wanted) {
      wanted.attributes.push_back(name);
      wanted.another_attribute = for_edit;
    };
    key_.hot.is_shared = is_brief;
    return read_values(key_.entity(), "k", key_.hot, now_, now_, asked, key_.counters,
                       key_.reading);
  }

  BusyKey key_{{"count"}};
  Time now_ = BusyKey::kStart;
};

TEST_F(ManyAttributes, AReadAfterAWriteTakesOnlyTheNamedOne) {
  write_many(20'000);
  ASSERT_TRUE(read("a7", false));
  for (int i = 0; i < 300; ++i) {
    const std::string name = fmt::format("a{}", 19'900 + i);
    write(name, Datum::int64(-i));
    ASSERT_TRUE(read(name, true)) << i;
    ASSERT_EQ(key_.reading.attributes().size(), 1);
    EXPECT_EQ(key_.reading.attribute(name), Datum::int64(-i));
    EXPECT_EQ(key_.reading.last_sequence(), to_micros(now_));
  }
  EXPECT_LT(key_.hot.bytes(), 20'300 * 400);
}

TEST_F(ManyAttributes, ThoseThatAWholeReadHasCachedAreNotShown) {
  write_many(20'000);
  ASSERT_TRUE(
      read_values(key_.entity(), "k", key_.hot, now_, now_, {}, key_.counters, key_.reading));
  EXPECT_EQ(key_.reading.attributes().size(), 20'000);
  ASSERT_TRUE(read("a7", true));
  EXPECT_EQ(key_.reading.attributes().size(), 1);
}

TEST_F(ManyAttributes, AnEditIsShownAnotherIfTheyExpireTogether) {
  write_many(500);
  write("", Datum::boolean(true), now_ + 1h);
  for (int i = 2; i < 500; ++i) write(fmt::format("a{}", i), {});
  ASSERT_TRUE(read("a1", false, true));
  EXPECT_EQ(key_.reading.attributes().size(), 2);
  write("a0", Datum::int64(0), now_);
  ASSERT_TRUE(read("a1", false, true));
  EXPECT_EQ(key_.reading.attributes().size(), 1);
}

// Each version lasts a second. Its record has one time, or each version has its own.
class VersionsOfOneRecord : public testing::TestWithParam<bool> {
 protected:
  static constexpr std::size_t kBudget = 256 * kKiB;

  Event version(int number, bool has_ended) {
    const Time from = BusyKey::kStart + (number * 1s);
    const Identity identity{GetParam() ? BusyKey::kStart : from, number * 7'919 % 100'003};
    return key_.put(identity, number, 0, {from, has_ended ? from + 1s : kNever});
  }
  bool add(const Event& event) { return key_.hot.add(key_.timeline(), 0, event); }

  BusyKey key_{{"sum, of: v"}, true};
};

TEST_P(VersionsOfOneRecord, StayWithinTheirShareAndNoneComesBack) {
  constexpr int kVersions = 10'000;
  ASSERT_TRUE(add(version(0, false)));
  Time now = BusyKey::kStart;
  for (int number = 1; number < kVersions; ++number) {
    now += 1s;
    ASSERT_TRUE(add(version(number - 1, true)) && add(version(number, false))) << number;
    ASSERT_TRUE(key_.read(now, now, {0}));
    ASSERT_EQ(key_.reading.feature(0).value(), Datum::int64(number));
    shed(key_.entity(), key_.hot, kBudget, {now, now});
    ASSERT_LT(key_.hot.bytes(), kBudget / 2);
  }
  ASSERT_TRUE(key_.read(now - 20s, now, {0}));
  EXPECT_EQ(key_.reading.feature(0).value(), Datum::int64(kVersions - 21));
  for (Time at = now - 20s; key_.read(at, now, {0}); at -= 10s) {
    ASSERT_EQ(key_.reading.feature(0).value(), Datum::int64((at - BusyKey::kStart) / 1s));
  }
  EXPECT_FALSE(add(version(5, false)));
}

INSTANTIATE_TEST_SUITE_P(Each, VersionsOfOneRecord, testing::Bool());

}  // namespace
}  // namespace hotspring
