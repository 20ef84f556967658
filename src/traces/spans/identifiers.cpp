#include "traces/spans/identifiers.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

namespace hotspring::traces {
namespace {

// A date has eight.
constexpr std::size_t kFewestDigitsOfNumber = 9;
constexpr std::size_t kShortestHexToken = 16;
constexpr std::size_t kShortestToken = 24;
constexpr std::size_t kShortestPunctuatedToken = 20;

bool has_uuid(std::string_view text) {
  constexpr std::string_view kPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](char got, char wanted) {
    return wanted == '-' ? got == '-' : absl::ascii_isxdigit(got);
  };
  return !std::ranges::search(text, kPattern, fits).empty();
}

// A proxy may have escaped the escape.
bool has_at_sign(std::string_view text) {
  return text.contains('@') ||
         (text.contains('%') && (text.contains("%40") || text.contains("%2540")));
}

// `run` is all letters and digits.
bool is_token(std::string_view run) {
  if (run.size() >= kShortestHexToken && std::ranges::all_of(run, absl::ascii_isxdigit)) {
    return true;
  }
  return run.size() >= kShortestToken && std::ranges::count_if(run, absl::ascii_isdigit) >= 4;
}

// Takes the next run of letters and digits off `rest`. The digits of an escape are no part of one.
std::string_view take_run(std::string_view& rest) {
  while (!rest.empty() && !absl::ascii_isalnum(rest.front())) {
    rest.remove_prefix(std::min<std::size_t>(rest.front() == '%' ? 3 : 1, rest.size()));
  }
  const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, absl::ascii_isalnum));
  rest.remove_prefix(run.size());
  return run;
}

// As 2026-03-10, 10.03.2026 or 20260310 does.
bool starts_with_date(std::string_view text) {
  const auto fits = [](char got, char wanted) {
    if (wanted == '-') return got == '-' || got == '.' || got == '_';
    return got >= '0' && got <= wanted;
  };
  const auto starts_as = [&](std::string_view highest) {
    return std::ranges::equal(text.substr(0, highest.size()), highest, fits);
  };
  return starts_as("2999-19-39") || starts_as("39-39-2999") ||
         (text.starts_with("20") && starts_as("20991939"));
}

bool starts_with_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::size_t major = text.find('.');
  if (major == text.npos) return false;
  const std::size_t minor = text.find('.', major + 1);
  return minor != text.npos && is_digits(text.substr(0, major)) &&
         is_digits(text.substr(major + 1, minor - major - 1));
}

bool has_extension(std::string_view text) {
  constexpr std::size_t kLongestExtension = 7;
  const std::size_t dot = text.rfind('.');
  if (dot == text.npos) return false;
  const std::string_view extension = text.substr(dot + 1);
  return !extension.empty() && extension.size() <= kLongestExtension &&
         absl::ascii_isalpha(extension.front()) &&
         std::ranges::all_of(extension, absl::ascii_isalnum);
}

// What tells random text from names, which are mostly words and seldom change their kind of
// character.
struct Spelling {
  std::size_t size = 0;
  std::size_t digits = 0;
  std::size_t capitals = 0;
  std::size_t in_words = 0;
  std::size_t case_changes = 0;   // from a small letter to a capital
  std::size_t digit_changes = 0;  // between a letter and a digit

  void add(std::string_view run) {
    size += run.size();
    digits += std::ranges::count_if(run, absl::ascii_isdigit);
    capitals += std::ranges::count_if(run, absl::ascii_isupper);
    for (const auto [before, after] : run | std::views::pairwise) {
      if (absl::ascii_islower(before) && absl::ascii_isupper(after)) ++case_changes;
      if (absl::ascii_isdigit(before) != absl::ascii_isdigit(after)) ++digit_changes;
    }
    const auto goes_on = [](char before, char after) {
      return absl::ascii_isalpha(before) && absl::ascii_islower(after);
    };
    for (const auto letters : run | std::views::chunk_by(goes_on)) {
      const std::string_view word(letters);
      if (word.size() >= 3 && word.find_first_of("aeiouyAEIOU") != word.npos) {
        in_words += word.size();
      }
    }
  }

  bool is_random() const {
    if (digit_changes >= 6 && digit_changes * 4 >= size) return true;
    const std::size_t changes = case_changes + digit_changes;
    return capitals > 0 && changes >= 4 && changes * 6 >= size && in_words * 2 < size;
  }
};

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool is_identifier(std::string_view segment) {
  if (is_digits(segment) || has_at_sign(segment)) return true;
  if (segment.size() <= kFewestDigitsOfNumber) return false;
  const bool is_one_run = std::ranges::all_of(segment, absl::ascii_isalnum);
  if (is_one_run && segment.size() < kShortestToken) return is_token(segment);
  if (has_uuid(segment)) return true;
  // These often have long numbers, or the hash of a build.
  if (starts_with_date(segment) || starts_with_version(segment) || has_extension(segment)) {
    return is_token(take_run(segment));
  }
  Spelling whole;
  for (std::string_view rest = segment; !rest.empty();) {
    const std::string_view run = take_run(rest);
    if (is_token(run)) return true;
    if (run.size() >= kFewestDigitsOfNumber && is_digits(run) && !starts_with_date(run))
      return true;
    // The words of a prefix, as in sk_live_, must not outweigh it.
    if (run.size() >= kShortestPunctuatedToken) {
      Spelling alone;
      alone.add(run);
      if (alone.is_random()) return true;
    }
    whole.add(run);
  }
  if (whole.digits == whole.size) return whole.digits >= kFewestDigitsOfNumber;
  return segment.size() >= kShortestPunctuatedToken && whole.is_random();
}

}  // namespace hotspring::traces
