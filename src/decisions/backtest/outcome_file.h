#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "decisions/backtest/backtest_plan.h"
#include "formats/tables/arrow_values.h"
#include "offline/tables/table_output.h"

namespace hotspring {

// A backtest's table: each event's id fields, outcome and rule, in no order. It appears whole, or
// not at all.
class OutcomeFile {
 public:
  // `plan` must outlive it.
  static Result<std::unique_ptr<OutcomeFile>> create(const std::string& uri,
                                                     const BacktestPlan& plan, bool escape_formulas,
                                                     const Resources& resources);

  // `id` is a put_datum for each id field. Safe to call from many threads, each with its own
  // number.
  Result<void> add(std::size_t thread, std::string_view id, const Verdict& verdict);
  Result<void> publish();
  std::vector<std::string> warnings() const { return encoder_->warnings(); }

 private:
  // Each has its own cache line.
  struct alignas(64) Pending {
    std::vector<ColumnBuilder> columns;
    std::int64_t rows = 0;
    std::size_t bytes = 0;
  };

  Result<void> write(Pending& pending);

  const Decision* decision_ = nullptr;
  std::size_t batch_bytes_ = 0;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<TableEncoder> encoder_;
  std::mutex mutex_;              // for writing
  std::vector<Pending> pending_;  // by thread
};

}  // namespace hotspring
