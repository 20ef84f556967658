#include "traces/spans/skeleton.h"

#include <algorithm>

#include "traces/spans/columns.h"

namespace hotspring::traces {
namespace {

// A byte for each span says which of its fields are written. Its upper bits say where the parent
// is: nowhere, written out, or so many spans back.
constexpr unsigned kNewTrace = 1;
constexpr unsigned kWideTrace = 2;
constexpr unsigned kHasStart = 4;
constexpr unsigned kHasEnd = 8;
constexpr unsigned kParentShift = 4;
constexpr unsigned kParentWritten = 15;

unsigned parent_code(std::span<const Span> spans, std::size_t at) {
  if (spans[at].parent == 0) return 0;
  for (unsigned back = 1; back < kParentWritten && back <= at; ++back) {
    if (spans[at - back].id == spans[at].parent) return back;
  }
  return kParentWritten;
}

// Differences wrap around, so that any two times have one.
void put_difference(std::string& out, std::uint64_t to, std::uint64_t from) {
  put_signed(out, static_cast<std::int64_t>(to - from));
}

}  // namespace

void put_skeleton(std::string& out, std::span<const Span> spans) {
  const bool in_micros = std::ranges::all_of(
      spans, [](const Span& span) { return span.start_ns % 1000 == 0 && span.end_ns % 1000 == 0; });
  std::string shapes;
  std::string fields;
  std::uint64_t previous = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const Span& span = spans[i];
    const unsigned parent = parent_code(spans, i);
    unsigned shape = parent << kParentShift | (span.start_ns != 0 ? kHasStart : 0) |
                     (span.end_ns != 0 ? kHasEnd : 0);
    if (i == 0 || span.trace != spans[i - 1].trace) {
      shape |= kNewTrace | (span.trace.high != 0 ? kWideTrace : 0);
      if (span.trace.high != 0) put_fixed(fields, span.trace.high);
      put_fixed(fields, span.trace.low);
    }
    shapes.push_back(static_cast<char>(shape));
    put_fixed(fields, span.id);
    if (parent == kParentWritten) put_fixed(fields, span.parent);
    const std::uint64_t start = in_micros ? span.start_ns / 1000 : span.start_ns;
    if (start != 0) put_difference(fields, start, std::exchange(previous, start));
    if (span.end_ns != 0)
      put_varint(fields, (in_micros ? span.end_ns / 1000 : span.end_ns) - start);
  }
  put_varint(out, in_micros ? 1000 : 1);
  put_column(out, shapes);
  out += fields;
}

void read_skeleton(ByteReader& reader, std::vector<SpanOutline>& spans) {
  const std::uint64_t unit = reader.varint();
  const std::size_t first = spans.size();
  TraceId trace;
  std::uint64_t previous = 0;
  for (const unsigned char shape : read_column(reader)) {
    if ((shape & kNewTrace) != 0) {
      trace = {(shape & kWideTrace) != 0 ? reader.fixed() : 0, reader.fixed()};
    }
    SpanOutline span{trace, reader.fixed()};
    if (const unsigned parent = shape >> kParentShift; parent == kParentWritten) {
      span.parent = reader.fixed();
    } else if (parent > spans.size() - first) {
      return reader.mark_damaged();
    } else if (parent != 0) {
      span.parent = spans[spans.size() - parent].id;
    }
    if ((shape & kHasStart) != 0) {
      previous += static_cast<std::uint64_t>(reader.signed_varint());
      span.start_ns = previous * unit;
    }
    if ((shape & kHasEnd) != 0) span.end_ns = span.start_ns + reader.varint() * unit;
    if (!reader.ok()) return;
    spans.push_back(span);
  }
}

}  // namespace hotspring::traces
