#include "formats/csv/stray_quotes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

namespace hotspring {
namespace {

enum class Spelling : std::uint8_t { number, time, other };

Spelling spelling_of(std::string_view cell) {
  cell = absl::StripAsciiWhitespace(cell);
  constexpr std::size_t kLongestFigure = 40;
  constexpr std::size_t kShortestTime = 8;
  if (cell.size() > kLongestFigure || std::ranges::none_of(cell, absl::ascii_isdigit) ||
      cell.find_first_not_of("0123456789+-.,:/ TZ") != std::string_view::npos) {
    return Spelling::other;
  }
  if (cell.find_first_of("-:/", 1) == std::string_view::npos) return Spelling::number;
  return cell.size() >= kShortestTime ? Spelling::time : Spelling::other;
}

// Whether a line of one of the row's cells could be the cells from `from` up to `to`. If it has a
// number or a time wherever the row has one, those columns are added to `alike`.
bool is_shaped_as_row(std::string_view line, const CsvRow& row, std::size_t from, std::size_t to,
                      char delimiter, std::set<std::size_t>& alike) {
  const std::vector<std::string_view> cells = absl::StrSplit(line, delimiter);
  if (cells.size() != to - from) return false;
  std::set<std::size_t> figures;
  for (std::size_t i = from; i < to; ++i) {
    const std::string_view cell = cells[i - from];
    // Prose has a space after a comma.
    if (i > from && cell.starts_with(' ') && !row.cells[i].starts_with(' ')) return true;
    const Spelling own = spelling_of(row.cells[i]);
    if (own == Spelling::other || cell.empty()) continue;
    if (own != spelling_of(cell)) return true;
    figures.insert(i);
  }
  alike.merge(figures);
  return true;
}

// An address may start a line with a number, and a log with a time and a comma.
bool proves_rows(const CsvRow& row, const std::set<std::size_t>& alike) {
  if (alike.size() != 1) return !alike.empty();
  return row.cells.size() > 2 && spelling_of(row.cells[*alike.begin()]) == Spelling::time;
}

// The first line would be the rest of the row that opened the quote, and the last the start of the
// one that closed it. A few between them may be bad rows.
Swallowed swallowed_by_cell(const CsvRow& row, std::size_t column, char delimiter) {
  const std::size_t columns = row.cells.size();
  const std::vector<std::string_view> lines =
      absl::StrSplit(row.cells[column], absl::ByAnyChar(kLineBreaks));
  std::set<std::size_t> alike;
  std::size_t like = 0;
  std::size_t unlike = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool first = i == 0;
    const bool last = i + 1 == lines.size();
    if (!first && !last && lines[i].empty()) continue;
    const bool shaped = is_shaped_as_row(lines[i], row, first ? column : 0,
                                         last ? column + 1 : columns, delimiter, alike);
    ++(shaped ? like : unlike);
  }
  if (like < 3 * unlike) return Swallowed::nothing;
  return proves_rows(row, alike) ? Swallowed::rows : Swallowed::lines_shaped_as_rows;
}

}  // namespace

Swallowed swallowed_by(const CsvRow& row, char delimiter) {
  const std::size_t columns = row.cells.size();
  // With one column, every line is shaped as a row.
  if (columns < 2 || !row.text.contains('"')) return Swallowed::nothing;
  if (!row.text.contains('\n') && !row.text.contains('\r')) return Swallowed::nothing;
  Swallowed most = Swallowed::nothing;
  for (std::size_t column = 0; column < columns; ++column) {
    if (row.cells[column].find_first_of(kLineBreaks) == std::string_view::npos) continue;
    most = std::max(most, swallowed_by_cell(row, column, delimiter));
  }
  return most;
}

}  // namespace hotspring
