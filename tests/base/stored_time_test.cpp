#include "base/stored_time.h"

#include <gtest/gtest.h>

#include "base/event.h"

namespace hotspring {
namespace {

// Whether `read` takes the put_signed of `number`, after `prefix`.
template <class Read>
bool takes(Read read, std::int64_t number, std::string prefix = "") {
  put_signed(prefix, number);
  ByteReader reader(prefix);
  read(reader);
  return reader.ok();
}

TEST(StoredTime, LiesFromDawnToNever) {
  const std::string tag(1, static_cast<char>(Kind::timestamp));
  for (const std::int64_t sign : {1, -1}) {
    const std::int64_t edge = sign * to_micros(kNever);
    EXPECT_TRUE(takes(read_time, edge));
    EXPECT_FALSE(takes(read_time, edge + sign));
    EXPECT_TRUE(takes(read_datum, edge, tag));
    EXPECT_FALSE(takes(read_datum, edge + sign, tag));
  }
}

TEST(StoredTime, ADayCannotStepPastThem) {
  const auto from_last_day = [](ByteReader& reader) { read_day_since(day_of(kNever), reader); };
  EXPECT_TRUE(takes(from_last_day, 0));
  EXPECT_TRUE(takes(from_last_day, (day_of(kDawn) - day_of(kNever)).count()));
  for (const std::int64_t days : {std::int64_t{1}, INT64_MAX, INT64_MIN}) {
    EXPECT_FALSE(takes(from_last_day, days));
  }
}

TEST(StoredTime, AnEventBeyondThemIsDamaged) {
  const auto is_sound = [](std::int64_t micros, std::int64_t delay) {
    std::string bytes;
    put_fixed(bytes, static_cast<std::uint64_t>(micros));
    put_fixed(bytes, 7);
    put_signed(bytes, delay);
    put_sized(bytes, "");
    return for_each_event(bytes, [](const Event&) {});
  };
  EXPECT_TRUE(is_sound(to_micros(kNever), -to_micros(kNever)));  // as one that has no time yet
  EXPECT_FALSE(is_sound(to_micros(kNever), 1));
  EXPECT_FALSE(is_sound(INT64_MAX, -INT64_MAX));
  EXPECT_FALSE(is_sound(1, INT64_MAX));
}

}  // namespace
}  // namespace hotspring
