#pragma once

#include <cstdint>

#include "formats/csv/csv_splitter.h"

namespace hotspring {

// A quote that was meant as text and starts a cell is closed by a later row's cell that ends in
// one, such as 12". That is valid CSV for one long cell, so only its lines can give it away.
enum class Swallowed : std::uint8_t {
  nothing,
  lines_shaped_as_rows,  // they have a row's number of cells, but so may prose
  rows,                  // they also have numbers or times in the columns where this row has them
};

// `row` fits its table's header.
Swallowed swallowed_by(const CsvRow& row, char delimiter);

}  // namespace hotspring
