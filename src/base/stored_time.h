#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "base/time.h"

// Every time that is written lies from kDawn to kNever, where adding a duration cannot overflow.
// For anything else these functions mark the reader damaged, and give zero.
namespace hotspring {

// For a count of microseconds that `reader` gave.
inline Time checked_time(std::int64_t micros, ByteReader& reader) {
  if (micros >= to_micros(kDawn) && micros <= to_micros(kNever)) return from_micros(micros);
  reader.mark_damaged();
  return {};
}

// These read a put_signed: of microseconds, or of the days since `previous`.

inline Time read_time(ByteReader& reader) { return checked_time(reader.signed_varint(), reader); }

inline Duration read_duration(ByteReader& reader) { return read_time(reader).time_since_epoch(); }

inline Day read_day_since(Day previous, ByteReader& reader) {
  const std::chrono::days count{reader.signed_varint()};
  if (count >= day_of(kDawn) - previous && count <= day_of(kNever) - previous) {
    return previous + count;
  }
  reader.mark_damaged();
  return {};
}

// Of a value that starts with a time.
inline Time leading_time(std::string_view value) {
  ByteReader reader(value);
  return read_time(reader);
}

}  // namespace hotspring
