#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "aggregate/feature_values.h"
#include "base/field.h"
#include "base/result.h"

namespace hotspring {

// One feature's Arrow array, from values that come in any order. A map's keys are text.
// Kind::null is a struct with a member for each type that TypeFit can choose, and a value is
// in every member that holds it. A string column takes any value, as its text.
class FeatureColumn {
 public:
  static std::shared_ptr<arrow::DataType> data_type(FieldType type);
  static Result<FeatureColumn> make(FieldType type, std::int64_t rows);

  // Sets `count` rows from `first` on, which no other call does. `keep` gives a value whose bytes
  // last until finish.
  template <class Keep>
  void set(std::size_t first, std::size_t count, const FeatureValues& values, const Keep& keep) {
    if (words_ == nullptr) {
      for (std::size_t i = 0; i < count; ++i) {
        values_[first + i] = values[i].bytes().empty() ? values[i] : keep(values[i]);
      }
      return;
    }
    std::int64_t* const words = words_ + first;
    const bool is_float = type_.kind == Kind::float64;
    for (std::size_t i = 0; i < count; ++i) {
      const Datum value = values[i];
      if (value.is_null()) nulls_.push_back(first + i);
      words[i] = is_float ? std::bit_cast<std::int64_t>(value.as_double()) : value.as_int64();
    }
  }

  Result<std::shared_ptr<arrow::Array>> finish() const;

 private:
  FieldType type_;
  std::int64_t rows_ = 0;
  // A type of eight bytes is written in its place. Any other waits in `values_`.
  std::shared_ptr<arrow::Buffer> buffer_;
  std::int64_t* words_ = nullptr;
  std::vector<std::size_t> nulls_;
  std::vector<Datum> values_;
};

}  // namespace hotspring
