#include "formats/csv/stray_quotes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace hotspring {
namespace {

enum class Spelling : std::uint8_t { number, time, other };

Spelling spelling_of(std::string_view cell) {
  cell = absl::StripAsciiWhitespace(cell);
  constexpr std::size_t kLongestFigure = 40;
  if (cell.size() > kLongestFigure || std::ranges::none_of(cell, absl::ascii_isdigit) ||
      cell.find_first_not_of("0123456789+-.,:/ TZ") != std::string_view::npos) {
    return Spelling::other;
  }
  return cell.find_first_of("-:/", 1) == std::string_view::npos ? Spelling::number : Spelling::time;
}

// How like the row a line of one of its cells is, as the cells from `from` up to `to`.
Swallowed likeness_of(std::string_view line, const CsvRow& row, std::size_t from, std::size_t to,
                      char delimiter) {
  const std::vector<std::string_view> cells = absl::StrSplit(line, delimiter);
  if (cells.size() != to - from) return Swallowed::nothing;
  for (std::size_t i = from; i < to; ++i) {
    const Spelling own = spelling_of(row.cells[i]);
    if (own != Spelling::other && own == spelling_of(cells[i - from])) return Swallowed::rows;
  }
  return Swallowed::lines_shaped_as_rows;
}

// The first line would be the rest of the row that opened the quote, and the last the start of the
// one that closed it. A few between them may be bad rows.
Swallowed swallowed_by_cell(const CsvRow& row, std::size_t column, char delimiter) {
  const std::size_t columns = row.cells.size();
  const std::vector<std::string_view> lines =
      absl::StrSplit(row.cells[column], absl::ByAnyChar(kLineBreaks));
  Swallowed most = Swallowed::nothing;
  std::size_t like = 0;
  std::size_t unlike = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool first = i == 0;
    const bool last = i + 1 == lines.size();
    if (!first && !last && lines[i].empty()) continue;
    const Swallowed likeness =
        likeness_of(lines[i], row, first ? column : 0, last ? column + 1 : columns, delimiter);
    ++(likeness == Swallowed::nothing ? unlike : like);
    most = std::max(most, likeness);
  }
  return like >= 3 * unlike ? most : Swallowed::nothing;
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
