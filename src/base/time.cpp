#include "base/time.h"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/compile.h>

#include <array>
#include <charconv>
#include <stdexcept>

namespace hotspring {
namespace {

namespace chrono = std::chrono;

// Every event carries a time, and the library parsers take twenty times as long as this.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char wanted) { ok_ = take(wanted) && ok_; }

  int number(int digits, int largest) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits) value = value * 10 + take_digit();
    ok_ = ok_ && digits == 0 && value <= largest;
    return value;
  }

  Duration time_of_day() {
    Duration time = chrono::hours{number(2, 23)};
    expect(':');
    time += chrono::minutes{number(2, 59)};
    if (!take(':')) return time;
    time += chrono::seconds{number(2, 60)};
    if (!take('.')) return time;
    ok_ = ok_ && at_digit();
    int micros = 0;
    for (int place = 0; place < 6; ++place) micros = micros * 10 + (at_digit() ? take_digit() : 0);
    while (at_digit()) take_digit();
    return time + Duration{micros};
  }

  std::optional<Duration> offset() {
    if (at_end()) return std::nullopt;
    take(' ');
    if (take('Z') || take('z')) return Duration{0};
    if (take('U')) {
      expect('T');
      expect('C');
      return Duration{0};
    }
    const bool behind = take('-');
    if (!behind) expect('+');
    Duration size = chrono::hours{number(2, 23)};
    if (take(':') || !at_end()) size += chrono::minutes{number(2, 59)};
    return behind ? -size : size;
  }

 private:
  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  int take_digit() {
    const int digit = rest_.front() - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool ok_ = true;
};

std::optional<Time> if_writable(Time time) {
  return is_writable(time) ? std::optional(time) : std::nullopt;
}

void append_day(std::string& out, Day day) {
  const chrono::year_month_day date{day};
  std::array<char, 32> text{};
  out.append(text.data(),
             fmt::format_to(text.data(), FMT_COMPILE("{:04}-{:02}-{:02}"), int{date.year()},
                            unsigned{date.month()}, unsigned{date.day()}));
}

}  // namespace

bool is_writable(Time time) {
  return time >= Day{chrono::year{0} / 1 / 1} && time < Day{chrono::year{10'000} / 1 / 1};
}

Result<Zone> Zone::named(std::string_view name) {
  Zone zone;
  if (name == "UTC") return zone;
  try {
    zone.zone_ = chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    return fail(Code::invalid_input, "unknown time zone '{}'; use a name such as 'Europe/London'",
                name);
  }
  return zone;
}

std::string_view Zone::name() const { return zone_ != nullptr ? zone_->name() : "UTC"; }

LocalTime Zone::to_local(Time time) const {
  return zone_ != nullptr ? zone_->to_local(time) : LocalTime{time.time_since_epoch()};
}

Time Zone::from_local(LocalTime time) const {
  const Time as_utc{time.time_since_epoch()};
  return zone_ != nullptr ? as_utc - zone_->get_info(time).first.offset : as_utc;
}

std::optional<Time> parse_time(std::string_view text, Zone zone) {
  TimeScanner scanner(text);
  const int year = scanner.number(4, 9999);
  scanner.expect('-');
  if (!scanner.ok()) return std::nullopt;
  const int month = scanner.number(2, 12);
  scanner.expect('-');
  const auto date = chrono::year{year} / month / scanner.number(2, 31);
  LocalTime local{chrono::local_days{date}};
  std::optional<Duration> offset;
  if (scanner.take('T') || scanner.take(' ') || scanner.take('t')) {
    local += scanner.time_of_day();
    offset = scanner.offset();
  }
  if (!scanner.ok() || !scanner.at_end() || !date.ok()) return std::nullopt;
  return if_writable(offset ? Time{local.time_since_epoch() - *offset} : zone.from_local(local));
}

std::optional<Time> parse_time(std::string_view text, std::string_view pattern, Zone zone) {
  absl::Time parsed;
  const std::string format =
      absl::StrReplaceAll(pattern, {{"%%", "%%"}, {"%f", "%E*f"}, {"%Y", "%E4Y"}});
  if (!absl::ParseTime(format, text, &parsed, nullptr)) return std::nullopt;
  const Time time = from_micros(absl::ToUnixMicros(parsed));
  if (!is_writable(time)) return std::nullopt;
  const bool absolute = pattern.contains("%z") || pattern.contains("%s") || pattern.ends_with('Z');
  return absolute ? time : if_writable(zone.from_local(LocalTime{time.time_since_epoch()}));
}

void append_time(std::string& out, Time time) {
  const Day day = day_of(time);
  const chrono::hh_mm_ss clock{time - day};
  append_day(out, day);
  std::array<char, 96> text{};
  char* end = fmt::format_to(text.data(), FMT_COMPILE("T{:02}:{:02}:{:02}"), clock.hours().count(),
                             clock.minutes().count(), clock.seconds().count());
  if (const auto micros = clock.subseconds().count(); micros != 0) {
    end = fmt::format_to(end, FMT_COMPILE(".{:06}"), micros);
  }
  *end++ = 'Z';
  out.append(text.data(), end);
}

std::string format_time(Time time) {
  std::string text;
  append_time(text, time);
  return text;
}

std::string format_day(Day day) {
  std::string text;
  append_day(text, day);
  return text;
}

Result<Duration> parse_duration(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr Duration kLongest = chrono::years{10'000};
  constexpr std::array<std::pair<std::string_view, Duration>, 5> kUnits{
      {{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc::result_out_of_range) count = text.starts_with('-') ? -1 : INT64_MAX;
  for (const auto& [suffix, unit] : kUnits) {
    if (end == text.begin() || count < 0 || std::string_view(end, text.end()) != suffix) continue;
    if (count <= kLongest / unit) return count * unit;
    return fail(Code::invalid_input, "the duration '{}' is over 10,000 years", text);
  }
  return fail(Code::invalid_input,
              "'{}' is not a duration; write a whole number and ms, s, m, h or d, such as '30m'",
              text);
}

}  // namespace hotspring
