#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/status.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/limits.h"
#include "formats/tables/table_batches.h"

namespace hotspring {

// Of a row group or a stripe in a table for Hive, before compression.
inline constexpr std::size_t kHiveGroupBytes = 8 * kMiB;

// What Format::write and Format::write_for_hive are given.
struct TableTarget {
  std::shared_ptr<arrow::io::OutputStream> file;
  std::shared_ptr<arrow::Schema> schema;
  // Text that a spreadsheet would run starts with an apostrophe, where the format has no types.
  bool escape_formulas = false;
};

// One format's way to write batches.
class TableEncoder {
 public:
  // What is left to do once the earlier batches are written.
  using Write = std::move_only_function<Result<void>()>;

  virtual ~TableEncoder() = default;

  // Safe to call from many threads.
  virtual Result<Write> prepare(BatchPointer batch) = 0;
  virtual Result<void> close() = 0;
  // Of what it has written.
  virtual std::vector<std::string> warnings() const { return {}; }
};

inline Result<void> written(const arrow::Status& status) {
  if (status.ok()) return {};
  if (status.IsIOError()) return fail(Code::unavailable, "{}", status.message());
  return fail(Code::invalid_input, "the output's format cannot hold the table: {}",
              status.message());
}

// For an encoder with `arrow::Status open(const TableTarget&)`.
template <class Encoder>
Result<std::unique_ptr<TableEncoder>> open_encoder(const TableTarget& target) {
  auto encoder = std::make_unique<Encoder>();
  HS_TRY(written(encoder->open(target)));
  return encoder;
}

}  // namespace hotspring
