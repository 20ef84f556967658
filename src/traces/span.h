#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "traces/attributes.h"

// Spans, as every protocol gives and takes them. All text is UTF-8, and every field that is called
// `attributes` holds a put_attribute for each.
namespace hotspring::traces {

// Ids are the numbers that their hex digits spell, so a 64-bit trace id has a zero `high`.
struct TraceId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const TraceId&) const = default;
};
using SpanId = std::uint64_t;

// Take 1 to 32, and 1 to 16, hex digits in either case.
std::optional<TraceId> parse_trace_id(std::string_view hex);
std::optional<SpanId> parse_span_id(std::string_view hex);
// Give 32, and 16, lower-case digits.
std::string format_trace_id(TraceId id);
std::string format_span_id(SpanId id);

// These have OTLP's numbers, which are stored.
enum class SpanKind : std::uint8_t { unspecified, internal, server, client, producer, consumer };
enum class StatusCode : std::uint8_t { unset, ok, error };

// The resource and the instrumentation scope, which many spans share.
struct Origin {
  std::string_view service;  // empty if it names none
  std::string_view resource_attributes;
  std::uint32_t resource_dropped_attributes = 0;
  std::string_view resource_schema_url;
  std::string_view scope_name;
  std::string_view scope_version;
  std::string_view scope_attributes;
  std::uint32_t scope_dropped_attributes = 0;
  std::string_view scope_schema_url;
  std::string_view resource_entities;  // a put_entity_ref for each

  auto operator<=>(const Origin&) const = default;
};

struct SpanEvent {
  std::uint64_t time_ns = 0;
  std::string_view name;
  std::string_view attributes;
  std::uint32_t dropped_attributes = 0;
};

struct SpanLink {
  TraceId trace;
  SpanId span = 0;
  std::string_view trace_state;
  std::string_view attributes;
  std::uint32_t dropped_attributes = 0;
  std::uint32_t flags = 0;
};

// Which of a resource's attributes describe one thing, such as a host.
struct EntityRef {
  std::string_view schema_url;
  std::string_view type;
  // A put_sized for each.
  std::string_view id_keys;
  std::string_view description_keys;
};

void put_entity_ref(std::string& out, const EntityRef& entity);
EntityRef read_entity_ref(ByteReader& reader);
void put_span_event(std::string& out, const SpanEvent& event);
SpanEvent read_span_event(ByteReader& reader);
void put_span_link(std::string& out, const SpanLink& link);
SpanLink read_span_link(ByteReader& reader);

// Nothing for a span that has no end, or that ends before it starts.
inline std::optional<std::uint64_t> duration_between(std::uint64_t start_ns, std::uint64_t end_ns) {
  if (end_ns == 0 || end_ns < start_ns) return std::nullopt;
  return end_ns - start_ns;
}

// It owns nothing. Every field comes back from the store as it went in.
struct Span {
  TraceId trace;
  SpanId id = 0;
  SpanId parent = 0;  // zero for none
  // Since 1970; zero for none. With a duration but no start, `end_ns` is the duration.
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  const Origin* origin = nullptr;  // never null in a batch
  SpanKind kind = SpanKind::unspecified;
  StatusCode status = StatusCode::unset;  // a Zipkin `error` tag must set this
  std::uint32_t flags = 0;
  std::uint32_t dropped_attributes = 0;
  std::uint32_t dropped_events = 0;
  std::uint32_t dropped_links = 0;
  std::string_view name;
  std::string_view remote_service;  // if empty, an attribute may name it
  std::string_view status_message;
  std::string_view trace_state;
  std::string_view attributes;
  std::string_view events;  // a put_span_event for each
  std::string_view links;   // a put_span_link for each
  std::string_view zipkin;  // what only Zipkin's model has, in a form of its decoder's own

  std::optional<std::uint64_t> duration_ns() const { return duration_between(start_ns, end_ns); }
};

constexpr Time from_nanos(std::uint64_t count) {
  return from_micros(static_cast<std::int64_t>(count / 1000));
}

// Spans, and memory for what they point to, which stays where it is when the batch moves. They may
// also point to anything else that outlives the batch, such as a request's body.
class SpanBatch {
 public:
  SpanBatch() = default;
  SpanBatch(SpanBatch&&) noexcept = default;
  SpanBatch& operator=(SpanBatch&&) = default;
  ~SpanBatch() = default;

  // A copy that lives as long as the batch.
  std::string_view keep(std::string_view bytes);
  // The same, without and with the bytes that it points to.
  const Origin* keep(const Origin& origin) { return &origins_.emplace_back(origin); }
  const Origin* keep_whole(Origin origin);

  // Adds a copy of `span` and of its bytes, with `origin` for its own.
  void add_copy(Span span, const Origin* origin);

  std::vector<Span> spans;

 private:
  std::vector<std::vector<char>> pages_;
  std::deque<Origin> origins_;
};

}  // namespace hotspring::traces
