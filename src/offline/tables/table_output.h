#pragma once

#include <arrow/type_fwd.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "offline/tables/output_file.h"
#include "offline/tables/table_input.h"

namespace hotspring {

enum class OutputFormat : std::uint8_t { parquet, csv, arrow };

// By the name's extension. Any other is Code::invalid_input.
Result<OutputFormat> output_format(std::string_view uri);

// One format's way to write batches.
class TableEncoder {
 public:
  // What is left to do once the earlier batches are written.
  using Write = std::move_only_function<Result<void>()>;

  virtual ~TableEncoder() = default;

  // Safe to call from many threads.
  virtual Result<Write> prepare(BatchPointer batch) = 0;
  virtual Result<void> close() = 0;
};

// `file` must outlive the result. With `escape_formulas`, text in a CSV that a spreadsheet would
// run starts with an apostrophe.
Result<std::unique_ptr<TableEncoder>> make_encoder(OutputFormat format, OutputFile& file,
                                                   const std::shared_ptr<arrow::Schema>& schema,
                                                   bool escape_formulas);

// Lets threads that work at once take a last step in order. Each number from 0 must come once.
class WriteTurns {
 public:
  Result<void> take(std::size_t number, Result<TableEncoder::Write> step);

 private:
  std::mutex mutex_;
  std::condition_variable passed_;
  std::size_t next_ = 0;
};

}  // namespace hotspring
