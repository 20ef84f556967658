#pragma once

#include <string>

#include "base/field.h"

// What the stored forms of states are made of. Each read_ function marks the reader, and gives a
// harmless value, if the bytes are not what its put_ function could have written.
namespace hotspring::aggregate {

// Wider than a double, so that no total or square of doubles overflows on the way to a result.
using Real = long double;

// Keeps 64 bits of precision, in the same bytes on every platform.
void put_real(std::string& out, Real value);
Real read_real(ByteReader& reader);

inline void put_time(std::string& out, Time time) { put_signed(out, to_micros(time)); }

// A put_datum of `type`.
Datum read_value(ByteReader& reader, FieldType type);

// How many items follow, each of at least one byte.
std::size_t read_length(ByteReader& reader);

// Writes a list or a map as put_datum would, from the items that `put_items` appends to `out`.
template <class PutItems>
void put_collection(std::string& out, Kind kind, PutItems put_items) {
  out.push_back(static_cast<char>(kind));
  const std::size_t start = out.size();
  put_items();
  std::string size;
  put_varint(size, out.size() - start);
  out.insert(start, size);
}

inline Datum count_result(std::uint64_t count) {
  return Datum::int64(static_cast<std::int64_t>(count));
}

// Null if no double can hold it.
inline Datum real_result(Real value) { return Datum::float64(static_cast<double>(value)); }

// Equal values get equal bytes: -0.0 becomes 0.0.
inline Datum canonical(Datum value) {
  return value.kind() == Kind::float64 ? Datum::float64(value.as_double() + 0.0) : value;
}

}  // namespace hotspring::aggregate
