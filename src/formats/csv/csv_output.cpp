#include "formats/csv/csv_output.h"

#include <absl/strings/numbers.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <atomic>

#include "base/render.h"
#include "formats/tables/arrow_values.h"

namespace hotspring {
namespace {

bool could_run(std::string_view text) {
  double number = 0;
  return text.find_first_of("=+-@\t\r") == 0 && !absl::SimpleAtod(text, &number);
}

class CsvEncoder final : public TableEncoder {
 public:
  arrow::Status open(const TableTarget& target) {
    target_ = target;
    std::string line;
    for (const auto& field : target.schema->fields()) {
      if (!field->name().empty()) append_cell(line, field->name());
      line.push_back(',');
    }
    line.back() = '\n';
    return target.file->Write(line);
  }

  Result<Write> prepare(BatchPointer batch) override {
    std::vector<CellReader> columns;
    for (const auto& array : batch->columns()) {
      columns.push_back(cell_reader(array, NaiveTimes::local, Places::all));
    }
    std::string text;
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      for (const CellReader& column : columns) {
        HS_LET(const Datum value, column(row));
        if (value.kind() == Kind::string) {
          append_cell(text, value.bytes());
        } else if (is_nested(value.kind())) {
          append_cell(text, to_text(value));
        } else {
          append_text(text, value);
        }
        text.push_back(',');
      }
      text.back() = '\n';
    }
    return [this, lines = std::move(text)] { return written(target_.file->Write(lines)); };
  }

  Result<void> close() override { return {}; }

  std::vector<std::string> warnings() const override {
    if (!has_formulas_) return {};
    return {
        "the CSV has text that a spreadsheet would run as a formula; for a file that people will "
        "open, pass --escape-formulas"};
  }

 private:
  void append_cell(std::string& out, std::string_view text) {
    const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
    const bool quoted = text.empty() || std::ranges::any_of(text, is_special);
    if (quoted) out.push_back('"');
    if (could_run(text)) {
      if (target_.escape_formulas) out.push_back('\'');
      has_formulas_ = !target_.escape_formulas;
    }
    if (!quoted) {
      out.append(text);
      return;
    }
    for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
    out.push_back('"');
  }

  TableTarget target_;
  std::atomic<bool> has_formulas_ = false;
};

}  // namespace

Result<std::unique_ptr<TableEncoder>> write_csv(const TableTarget& target) {
  return open_encoder<CsvEncoder>(target);
}

}  // namespace hotspring
