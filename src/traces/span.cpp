#include "traces/span.h"

#include <algorithm>
#include <charconv>

#include "base/limits.h"

namespace hotspring::traces {
namespace {

constexpr std::size_t kHexDigits = 16;  // of 64 bits
constexpr std::size_t kFirstPage = 4 * kKiB;
constexpr std::size_t kLargestPage = 64 * kKiB;

}  // namespace

std::optional<SpanId> parse_span_id(std::string_view hex) {
  SpanId id = 0;
  const auto [end, error] = std::from_chars(hex.data(), hex.data() + hex.size(), id, 16);
  if (error != std::errc{} || end != hex.data() + hex.size() || hex.size() > kHexDigits) {
    return std::nullopt;
  }
  return id;
}

std::optional<TraceId> parse_trace_id(std::string_view hex) {
  const std::size_t split = hex.size() - std::min(hex.size(), kHexDigits);
  const auto high = split == 0 ? std::optional<SpanId>(0) : parse_span_id(hex.substr(0, split));
  const auto low = parse_span_id(hex.substr(split));
  if (!high || !low) return std::nullopt;
  return TraceId{*high, *low};
}

std::string format_trace_id(TraceId id) { return fmt::format("{:016x}{:016x}", id.high, id.low); }
std::string format_span_id(SpanId id) { return fmt::format("{:016x}", id); }

void put_entity_ref(std::string& out, const EntityRef& entity) {
  for (const std::string_view text :
       {entity.schema_url, entity.type, entity.id_keys, entity.description_keys}) {
    put_sized(out, text);
  }
}

EntityRef read_entity_ref(ByteReader& reader) {
  return {reader.sized(), reader.sized(), reader.sized(), reader.sized()};
}

void put_span_event(std::string& out, const SpanEvent& event) {
  put_fixed(out, event.time_ns);
  put_sized(out, event.name);
  put_sized(out, event.attributes);
  put_varint(out, event.dropped_attributes);
}

SpanEvent read_span_event(ByteReader& reader) {
  return {reader.fixed(), reader.sized(), reader.sized(),
          static_cast<std::uint32_t>(reader.varint())};
}

void put_span_link(std::string& out, const SpanLink& link) {
  for (const std::uint64_t id : {link.trace.high, link.trace.low, link.span}) put_fixed(out, id);
  put_sized(out, link.trace_state);
  put_sized(out, link.attributes);
  put_varint(out, link.dropped_attributes);
  put_varint(out, link.flags);
}

SpanLink read_span_link(ByteReader& reader) {
  return {{reader.fixed(), reader.fixed()},
          reader.fixed(),
          reader.sized(),
          reader.sized(),
          static_cast<std::uint32_t>(reader.varint()),
          static_cast<std::uint32_t>(reader.varint())};
}

std::string_view SpanBatch::keep(std::string_view bytes) {
  if (bytes.empty()) return {};
  if (pages_.empty() || pages_.back().capacity() - pages_.back().size() < bytes.size()) {
    const std::size_t usual = pages_.empty() ? kFirstPage : kLargestPage;
    pages_.emplace_back().reserve(std::max(usual, bytes.size()));
  }
  std::vector<char>& page = pages_.back();
  page.insert(page.end(), bytes.begin(), bytes.end());
  return {page.data() + page.size() - bytes.size(), bytes.size()};
}

const Origin* SpanBatch::keep_whole(Origin origin) {
  for (std::string_view* text :
       {&origin.service, &origin.resource_attributes, &origin.resource_schema_url,
        &origin.scope_name, &origin.scope_version, &origin.scope_attributes,
        &origin.scope_schema_url, &origin.resource_entities}) {
    *text = keep(*text);
  }
  return keep(origin);
}

void SpanBatch::add_copy(Span span, const Origin* origin) {
  for (std::string_view* text :
       {&span.name, &span.remote_service, &span.status_message, &span.trace_state, &span.attributes,
        &span.events, &span.links, &span.zipkin}) {
    *text = keep(*text);
  }
  span.origin = origin;
  spans.push_back(span);
}

}  // namespace hotspring::traces
