#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

#include "base/render.h"
#include "formats/cells.h"
#include "formats/columns.h"
#include "formats/csv/csv_header.h"
#include "formats/csv/decimal_commas.h"
#include "formats/csv/stray_quotes.h"
#include "formats/guess.h"
#include "formats/readers.h"

namespace hotspring {
namespace {

constexpr std::string_view kBadQuote =
    "a quote opens a cell but does not close it; a quote within a quoted cell is written twice";

constexpr std::string_view kEscapes =
    "it has backslash escapes, which are not read: export the file with quoted cells, and with "
    "quotes doubled";

constexpr std::string_view kSwallowedRows =
    "a quoted cell runs over lines that look like rows; if its quotes are text, quote the cells "
    "that hold them and write them twice, and if it is one cell, load it from JSON or Parquet";

// What to add to a fault of the row's shape.
std::string likely_cause(const CsvRow& row, char delimiter) {
  if (row.text.contains("\\\"") || row.text.contains(std::string{'\\', delimiter}) ||
      row.text.ends_with('\\')) {
    return fmt::format("; {}", kEscapes);
  }
  return !row.bad_quote && row.text.contains('\n') ? "; a quote in it spans several lines" : "";
}

// Whether the cell has quotes that were not doubled, and a backslash before each.
bool has_escaped_quotes(const CsvRow& row, std::string_view cell) {
  if (!cell.contains('"')) return false;
  for (auto at = cell.find('"'); at != std::string_view::npos; at = cell.find('"', at + 1)) {
    if (at == 0 || cell[at - 1] != '\\') return false;
  }
  return !row.text.contains(R"(\"")");
}

// Turns the rows below a header into cells.
class Table {
 public:
  Table(std::vector<std::string> names, const CsvLayout& layout, const ReadOptions& options)
      : names_(std::move(names)),
        header_cells_(names_.size()),
        usual_cells_(layout.usual_cells),
        delimiter_(layout.dialect.delimiter),
        options_(options) {
    while (!names_.empty() && names_.back().empty()) names_.pop_back();
    std::vector<std::string> named = names_;
    std::erase(named, "");
    if (delimiter_ == ';') commas_.emplace(named, options);
    for (std::size_t i = 0; options.is_untyped && i < named.size(); ++i) {
      if (options.is_untyped(named[i])) untyped_.push_back(i);
    }
  }

  // Looks ahead at the rows that start `text`.
  void sample(CsvSplitter& splitter, std::string_view text) {
    constexpr std::size_t kSampledRows = 1000;
    for (std::size_t i = 0; commas_ && i < kSampledRows && !text.empty(); ++i) {
      const CsvRow& row = splitter.split(text);
      text.remove_prefix(std::min(row.text.size() + 1, text.size()));
      if (!repeats_header(row) && take_cells(row)) commas_->sample(cells_);
    }
  }

  // With one column, the header cannot be told from a value.
  bool repeats_header(const CsvRow& row) const {
    const auto same = [](std::string_view name, std::string_view cell) {
      return absl::EqualsIgnoreCase(name, trim_name(cell));
    };
    return names_.size() > 1 && fits(row) &&
           std::equal(names_.begin(), names_.end(), row.cells.begin(), same);
  }

  // Without its number.
  Result<Record> record(const CsvRow& row) {
    HS_TRY(take_cells(row));
    if (row.text.contains('\\')) HS_TRY(check_backslashes(row));
    HS_TRY(check_long_cells(row));
    Record read{.cells = cells_};
    if (commas_) {
      HS_LET(read.origin.respelling, commas_->respell(cells_));
    }
    for (const std::size_t position : untyped_) {
      auto& [name, value] = cells_[position];
      if (value.is_null()) continue;
      const Result<Datum> guessed = guess_value(value.bytes());
      if (!guessed) return fail(Code::invalid_input, "'{}': {}", name, guessed.error().message);
      value = *guessed;
    }
    return read;
  }

  // An empty cell that only this row has to spare may have been pushed out by a stray delimiter.
  bool fits(const CsvRow& row) const {
    const std::size_t count = row.cells.size();
    return count >= names_.size() && (count <= header_cells_ || count == usual_cells_) &&
           std::ranges::all_of(std::span(row.cells).subspan(names_.size()),
                               [](std::string_view cell) { return trim_name(cell).empty(); });
  }

 private:
  Result<void> take_cells(const CsvRow& row) {
    if (row.bad_quote) {
      return fail(Code::invalid_input, "{}{}", kBadQuote, likely_cause(row, delimiter_));
    }
    const bool all_utf8 = is_utf8(row.text);
    const auto not_utf8 = [] {
      return fail(Code::invalid_input, "the row is not UTF-8; save the file as UTF-8");
    };
    if (!fits(row)) {
      if (!all_utf8) return not_utf8();
      return fail(Code::invalid_input, "the row has {} {}, but the header names {}{}",
                  row.cells.size(), row.cells.size() == 1 ? "cell" : "cells", names_.size(),
                  likely_cause(row, delimiter_));
    }
    cells_.clear();
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (names_[i].empty()) continue;
      const std::string_view text = row.cells[i];
      const bool readable = all_utf8 || is_utf8(text);
      if (!readable && is_used(names_[i], options_)) return not_utf8();
      const bool null = text.empty() || text == kHiveNull || !readable;
      cells_.emplace_back(names_[i], null ? Datum{} : Datum::string(text));
    }
    return {};
  }

  Result<void> check_long_cells(const CsvRow& row) {
    const Swallowed swallowed = swallowed_by(row, delimiter_);
    if (swallowed == Swallowed::rows) return fail(Code::invalid_input, "{}", kSwallowedRows);
    if (swallowed != Swallowed::nothing && !std::exchange(warned_of_long_cells_, true)) {
      options_.warn(fmt::format(
          "{} is read as one row, though a quoted cell in it runs over lines that could be rows",
          excerpt(Datum::string(row.text))));
    }
    return {};
  }

  // In a file with tabs, "a\tb" is as likely a path as an escape, so that only gets a warning.
  Result<void> check_backslashes(const CsvRow& row) {
    for (const auto& [name, value] : cells_) {
      if (value.is_null() || !is_used(name, options_)) continue;
      const std::string_view text = value.bytes();
      if (has_escaped_quotes(row, text))
        return fail(Code::invalid_input, "'{}': {}", name, kEscapes);
      const bool may_be_escaped =
          text.contains(R"(\\)") || text.contains(R"(\t)") || text.contains(R"(\n)");
      if (delimiter_ != '\t' || !may_be_escaped || std::exchange(warned_of_escapes_, true))
        continue;
      options_.warn(
          fmt::format("the cell {} is kept as it is; if it is escaped, export the file as CSV with "
                      "quoted cells",
                      excerpt(value)));
    }
    return {};
  }

  std::vector<std::string> names_;
  std::size_t header_cells_;
  std::size_t usual_cells_;
  char delimiter_;
  const ReadOptions& options_;
  std::optional<DecimalCommas> commas_;
  std::vector<std::size_t> untyped_;  // positions among the cells
  std::vector<Cell> cells_;
  bool warned_of_escapes_ = false;
  bool warned_of_long_cells_ = false;
};

// The text of `row`, which starts `text`, with the lines that its escaped line breaks join to it.
// A cell may just end in a backslash, so one of two lines must also have the wrong shape.
std::string_view with_escaped_lines(const CsvRow& row, std::string_view text, CsvSplitter splitter,
                                    const Table& table) {
  std::size_t end = row.text.size();
  for (bool whole = table.fits(row); text.substr(0, end).ends_with('\\'); whole = false) {
    const std::size_t start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    if (start >= text.size()) break;
    const CsvRow& next = splitter.split(text.substr(start));
    if (whole && (next.is_blank() || table.fits(next))) break;
    end = start + next.text.size();
  }
  return text.substr(0, end);
}

Result<void> read_rows(Input& input, CsvSplitter& splitter, Table& table, const Limits& limits,
                       const RecordSink& sink) {
  for (std::uint64_t number = 0;;) {
    HS_TRY(input.fill(limits.event + 1));
    if (input.view().empty()) return {};
    if (input.view().starts_with('\n') || input.view().starts_with('\r')) {
      input.skip(1);
      continue;
    }
    const std::string_view text = input.view().substr(0, limits.event + 1);
    const CsvRow& row = splitter.split(text);
    const std::string_view lines =
        row.text.ends_with('\\') ? with_escaped_lines(row, text, splitter, table) : row.text;
    input.skip(lines.size());
    if (lines.size() > limits.event) {
      HS_TRY(sink({.row = ++number,
                   .problem = too_large(limits),
                   .original = lines.substr(0, limits.event)}));
      HS_TRY(input.skip_until(kLineBreaks));
    } else if (lines.size() > row.text.size()) {
      HS_TRY(sink({.row = ++number,
                   .problem = fmt::format("a line ends in a backslash; {}", kEscapes),
                   .original = lines}));
    } else if (row.is_blank() || table.repeats_header(row)) {
      continue;
    } else if (Result<Record> record = table.record(row)) {
      record->row = ++number;
      HS_TRY(sink(*record));
    } else {
      HS_TRY(sink({.row = ++number, .problem = record.error().message, .original = row.text}));
    }
  }
}

}  // namespace

Result<void> read_csv(Input& input, const ReadOptions& options, const RecordSink& sink,
                      const HeaderSink& on_header) {
  const std::size_t sample_size = options.limits.event + 64 * kKiB;
  HS_TRY(input.fill(sample_size + 1));
  const std::string_view sample = input.view().substr(0, sample_size);
  const std::optional<CsvLayout> layout = find_layout(sample, options);
  if (sample.size() < input.view().size() && (!layout || layout->header.end() == sample.end())) {
    return fail(Code::limit_exceeded, "no header ends within limits.event ({} bytes)",
                options.limits.event);
  }
  if (!layout) return {};
  CsvSplitter splitter(layout->dialect);
  const CsvRow& header = splitter.split(layout->header);
  if (header.bad_quote) {
    return fail(Code::invalid_input, "in the header, {}{}", kBadQuote,
                likely_cause(header, layout->dialect.delimiter));
  }
  HS_LET(std::vector<std::string> names, name_columns(header.cells, options));
  if (on_header) HS_TRY(on_header(names));
  Table table(std::move(names), *layout, options);
  table.sample(splitter, std::string_view(layout->header.end(), sample.end()));
  input.skip(layout->header.end() - sample.begin());
  return read_rows(input, splitter, table, options.limits, sink);
}

Result<void> read_csv(Input& input, const ReadOptions& options, const RecordSink& sink) {
  return read_csv(input, options, sink, {});
}

}  // namespace hotspring
