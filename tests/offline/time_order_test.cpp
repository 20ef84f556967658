#include "offline/scan/time_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace hotspring {
namespace {

TEST(TimeOrder, IsThatOfAStableSort) {
  std::mt19937_64 random{3};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const std::string bodies(300, ' ');
  for (int round = 0; round < 400; ++round) {
    // From all at one time to all apart, and from one sorted run to none.
    const std::uint64_t times = std::uint64_t{1} << (random() % 16);
    std::vector<TimedRecord> records(random() % bodies.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      records[i] = {from_micros(static_cast<std::int64_t>(random() % times) - 9), &bodies[i]};
    }
    const std::size_t run = 1 + (random() % bodies.size() >> (random() % 8));
    for (std::size_t start = 0; start < records.size(); start += run) {
      const auto part = std::span(records).subspan(start, std::min(run, records.size() - start));
      std::ranges::sort(part, {}, &TimedRecord::at);
    }
    std::vector<TimedRecord> expected = records;
    std::ranges::stable_sort(expected, {}, &TimedRecord::at);
    order_by_time(records);
    ASSERT_TRUE(std::ranges::equal(records, expected, {}, &TimedRecord::body, &TimedRecord::body))
        << round;
  }
}

}  // namespace
}  // namespace hotspring
