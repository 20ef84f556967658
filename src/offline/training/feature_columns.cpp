#include "offline/training/feature_columns.h"

#include <arrow/array.h>

namespace hotspring {

Datum FeatureColumns::keep(Datum value) {
  const std::size_t most = Packer::most_bytes(value);
  bytes_ += most;
  auto* const start = static_cast<char*>(kept_.allocate(most, 1));
  Packer(start).datum(value);
  return Unpacker(start).datum();
}

Result<void> FeatureColumns::add(const RowGroup& group) {
  while (columns_.size() < types_.size()) {
    HS_LET(FeatureColumn column, FeatureColumn::make(types_[columns_.size()], rest_));
    columns_.push_back(std::move(column));
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].set(rows_, group.size, group.values[i],
                    [this](Datum value) { return keep(value); });
  }
  rows_ += static_cast<std::int64_t>(group.size);
  return {};
}

Result<arrow::ArrayVector> FeatureColumns::take() {
  arrow::ArrayVector arrays;
  for (const FeatureColumn& column : columns_) {
    HS_LET(const auto array, column.finish());
    arrays.push_back(rows_ == rest_ ? array : array->Slice(0, rows_));
  }
  columns_.clear();
  kept_.release();
  rest_ -= std::exchange(rows_, 0);
  bytes_ = 0;
  return arrays;
}

}  // namespace hotspring
