#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/field.h"

namespace hotspring {

// A row's cells, each also as the bytes that it has there. They point into the row.
class SplitRow {
 public:
  // A cell past the row's end is null, as is the one at `width`.
  explicit SplitRow(std::size_t width) : cells_(width + 1) {}

  void assign(std::string_view row) {
    ByteReader reader(row);
    for (Cell& cell : std::span(cells_).first(cells_.size() - 1)) {
      const char* const start = reader.rest().data();
      cell.value = reader.at_end() ? Datum{} : read_datum(reader);
      cell.bytes = cell.value.is_null() ? kNull : std::string_view(start, reader.rest().data());
    }
  }

  Datum value(std::size_t slot) const { return cells_[slot].value; }
  std::string_view bytes(std::size_t slot) const { return cells_[slot].bytes; }

 private:
  static constexpr std::string_view kNull{"\0", 1};

  // Threads write theirs for every event, so two must not share a cache line.
  struct alignas(64) Cell {
    Datum value;
    std::string_view bytes = kNull;
  };

  std::vector<Cell> cells_;
};

// A Projection that converts nothing, and so need not write the values again.
class RowCutter {
 public:
  // Nothing if a field's type differs.
  static std::optional<RowCutter> make(std::span<const Field> from, std::span<const Field> to) {
    RowCutter cutter;
    for (const Field& field : to) {
      const auto slot = index_named(from, field.name);
      if (slot && from[*slot].type != field.type) return std::nullopt;
      cutter.slots_.push_back(slot.value_or(from.size()));
    }
    return cutter;
  }

  std::span<const std::size_t> slots() const { return slots_; }

  // Valid until the next call, and while the row is.
  std::string_view cut(const SplitRow& row) {
    if (slots_.size() == 1) return row.bytes(slots_.front());
    row_.clear();
    for (const std::size_t slot : slots_) row_.append(row.bytes(slot));
    return row_;
  }

 private:
  std::vector<std::size_t> slots_;
  std::string row_;
};

}  // namespace hotspring
