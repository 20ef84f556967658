#include "features/warm/head.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "base/stored_time.h"

namespace hotspring {
namespace {

// The flags of a stored head.
constexpr std::uint64_t kHeadIntact = 1;
constexpr std::uint64_t kHeadOfVersions = 2;
// Only in the compact form.
constexpr std::uint64_t kHeadPresent = 4;
constexpr std::uint64_t kHeadHasStates = 8;
constexpr std::uint64_t kHeadEndsOnNewest = 16;  // its last day is that of `newest`, and not listed

std::uint64_t flags_of(const Head& head) {
  return (head.intact ? kHeadIntact : 0) | (head.versions ? kHeadOfVersions : 0);
}

void put_versions(std::string& out, const Head& head) {
  if (!head.versions) return;
  put_signed(out, to_micros(head.versions->changed));
  put_signed(out, to_micros(head.versions->newest_lasting));
  put_varint(out, head.versions->through);
}

void read_flagged(ByteReader& reader, std::uint64_t flags, Head& head) {
  head.intact = (flags & kHeadIntact) != 0;
  if ((flags & kHeadOfVersions) == 0) return;
  head.versions = SummarisedVersions{read_time(reader), read_time(reader), reader.varint()};
}

// Each as its distance from the one before.
void put_days(std::string& out, Day previous, const auto& days) {
  put_varint(out, std::ranges::size(days));
  for (const Day day : days) put_signed(out, (day - std::exchange(previous, day)).count());
}

void read_days(ByteReader& reader, Day previous, std::vector<Day>& days) {
  for (auto count = reader.varint(); count > 0 && reader.ok(); --count) {
    previous = days.emplace_back(read_day_since(previous, reader));
  }
}

void check_days(ByteReader& reader, std::span<const Day> days) {
  if (std::ranges::adjacent_find(days, std::greater_equal{}) != days.end()) reader.mark_damaged();
}

void put_states(std::string& out, const Head& head) {
  for (const auto& [aggregation, state] : head.states) {
    put_fixed(out, aggregation);
    put_sized(out, state);
  }
}

void read_state(ByteReader& reader, Head& head) {
  const std::uint64_t aggregation = reader.fixed();
  head.states[aggregation] = reader.sized();
}

}  // namespace

void encode_head(std::string& out, const Head& head) {
  put_signed(out, to_micros(head.newest));
  put_varint(out, flags_of(head));
  put_versions(out, head);
  put_days(out, Day{}, head.days);
  put_states(out, head);
}

Head decode_head(ByteReader& reader) {
  Head head{.newest = read_time(reader)};
  read_flagged(reader, reader.varint(), head);
  read_days(reader, Day{}, head.days);
  check_days(reader, head.days);
  while (!reader.at_end()) read_state(reader, head);
  return head;
}

void put_compact_head(std::string& out, const std::optional<Head>& head) {
  if (!head) return put_varint(out, 0);
  const Day last = day_of(head->newest);
  const bool ends_on_newest = !head->days.empty() && head->days.back() == last;
  put_varint(out, flags_of(*head) | kHeadPresent | (head->states.empty() ? 0 : kHeadHasStates) |
                      (ends_on_newest ? kHeadEndsOnNewest : 0));
  put_sortable(out, static_cast<std::uint64_t>(to_micros(head->newest)));
  put_versions(out, *head);
  const auto listed = std::span(head->days).first(head->days.size() - (ends_on_newest ? 1 : 0));
  put_days(out, last, listed | std::views::reverse);
  if (!head->states.empty()) put_varint(out, head->states.size());
  put_states(out, *head);
}

std::optional<Head> read_compact_head(ByteReader& reader) {
  const std::uint64_t flags = reader.varint();
  if ((flags & kHeadPresent) == 0) return std::nullopt;
  Head head{.newest = checked_time(static_cast<std::int64_t>(reader.sortable()), reader)};
  read_flagged(reader, flags, head);
  if ((flags & kHeadEndsOnNewest) != 0) head.days.push_back(day_of(head.newest));
  read_days(reader, day_of(head.newest), head.days);
  std::ranges::reverse(head.days);
  check_days(reader, head.days);
  if ((flags & kHeadHasStates) == 0) return head;
  for (auto count = reader.varint(); count > 0 && reader.ok(); --count) read_state(reader, head);
  return head;
}

}  // namespace hotspring
