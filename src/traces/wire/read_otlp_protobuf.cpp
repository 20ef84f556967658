// The field numbers are those of opentelemetry.proto.trace.v1 and the packages that it uses.

#include <boost/locale/utf.hpp>

#include "base/render.h"
#include "traces/wire/collector.h"
#include "traces/wire/protobuf.h"

namespace hotspring::traces {
namespace {

using protobuf::fixed32;
using protobuf::fixed64;
using protobuf::sized;
using protobuf::varint;

// A span's two ids, with their tags and lengths.
constexpr std::size_t kLeastSpanBytes = 20;

bool is_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  ByteReader reader(text);
  while (reader.rest().size() >= sizeof bits) bits |= reader.fixed();
  for (const unsigned char byte : reader.rest()) bits |= byte;
  return (bits & 0x8080808080808080) == 0;
}

std::string with_replacements(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string out;
  while (!text.empty()) {
    const char* next = text.begin();
    const bool valid = utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()));
    out.append(valid ? std::string_view(text.begin(), next) : "\uFFFD");
    text.remove_prefix(valid ? next - text.begin() : 1);
  }
  return out;
}

class OtlpProtobufReader {
 public:
  explicit OtlpProtobufReader(const Limits& limits) : out_(limits) {}

  Result<SpanDelivery> read(std::string_view request) && {
    fields(request, "the request", [&](const Wire& field) {
      if (field.tag != sized(1)) return skip_if_spans(field, "the request");
      out_.resource([&](Origin& origin) { resource_spans(field.bytes, origin); });
    });
    return std::move(out_).finish();
  }

 private:
  using Wire = protobuf::Field;

  template <class Visit>
  void fields(std::string_view message, std::string_view what, Visit visit) {
    if (!protobuf::for_each_field(message, visit)) out_.complain("{} is not valid protobuf", what);
  }

  // For an unknown field of what holds spans.
  void skip_if_spans(const Wire& field, std::string_view of) {
    if (field.bytes.size() < kLeastSpanBytes) return;
    out_.skip(fmt::format("field {} of {}", field.tag >> 3, of));
  }

  // Senders cut long text in the middle of a character, which is no reason to lose a span.
  std::string_view text(const Wire& field) {
    if (is_ascii(field.bytes) || is_utf8(field.bytes)) return field.bytes;
    return out_.keep(with_replacements(field.bytes));
  }

  SpanId span_id(const Wire& field) {
    if (field.bytes.size() != 8 && !field.bytes.empty()) {
      out_.complain("a span id has 8 bytes, not {}", field.bytes.size());
    }
    return ByteReader(field.bytes).sortable();
  }

  TraceId trace_id(const Wire& field) {
    ByteReader reader(field.bytes);
    if (field.bytes.size() == 8) return {0, reader.sortable()};
    if (field.bytes.size() != 16 && !field.bytes.empty()) {
      out_.complain("a trace id has 16 bytes, not {}", field.bytes.size());
    }
    return {reader.sortable(), reader.sortable()};
  }

  AnyValue collection(AnyValue::Type type, std::string_view message, std::size_t depth) {
    if (!out_.allows_depth(depth)) return {};
    std::string items;
    fields(message, "an attribute", [&](const Wire& field) {
      if (field.tag != sized(1)) return;
      if (type == AnyValue::Type::map) return attribute(field.bytes, items, depth);
      put_value(items, any_value(field.bytes, depth));
    });
    return {type, 0, out_.keep(items)};
  }

  AnyValue any_value(std::string_view message, std::size_t depth) {
    AnyValue value;
    fields(message, "an attribute", [&](const Wire& field) {
      const auto number = static_cast<std::int64_t>(field.number);
      if (field.tag == sized(1)) {
        value = AnyValue::string(text(field));
      } else if (field.tag == varint(2)) {
        value = AnyValue::boolean(number != 0);
      } else if (field.tag == varint(3)) {
        value = AnyValue::int64(number);
      } else if (field.tag == fixed64(4)) {
        value = {AnyValue::Type::float64, number};
      } else if (field.tag == sized(5)) {
        value = collection(AnyValue::Type::array, field.bytes, depth + 1);
      } else if (field.tag == sized(6)) {
        value = collection(AnyValue::Type::map, field.bytes, depth + 1);
      } else if (field.tag == sized(7)) {
        value = {AnyValue::Type::bytes, 0, field.bytes};
      }
    });
    return value;
  }

  void attribute(std::string_view message, std::string& into, std::size_t depth = 0) {
    Attribute found;
    fields(message, "an attribute", [&](const Wire& field) {
      if (field.tag == sized(1)) found.key = text(field);
      if (field.tag == sized(2)) found.value = any_value(field.bytes, depth);
    });
    put_attribute(into, found.key, found.value);
  }

  void add_event(std::string_view message) {
    SpanEvent event;
    inner_.clear();
    fields(message, "an event", [&](const Wire& field) {
      if (field.tag == fixed64(1)) event.time_ns = field.number;
      if (field.tag == sized(2)) event.name = text(field);
      if (field.tag == sized(3)) attribute(field.bytes, inner_);
      if (field.tag == varint(4)) event.dropped_attributes = field.number;
    });
    event.attributes = inner_;
    put_span_event(events_, event);
  }

  void add_link(std::string_view message) {
    SpanLink link;
    inner_.clear();
    fields(message, "a link", [&](const Wire& field) {
      if (field.tag == sized(1)) link.trace = trace_id(field);
      if (field.tag == sized(2)) link.span = span_id(field);
      if (field.tag == sized(3)) link.trace_state = text(field);
      if (field.tag == sized(4)) attribute(field.bytes, inner_);
      if (field.tag == varint(5)) link.dropped_attributes = field.number;
      if (field.tag == fixed32(6)) link.flags = field.number;
    });
    link.attributes = inner_;
    put_span_link(links_, link);
  }

  void status(std::string_view message, Span& span) {
    fields(message, "its status", [&](const Wire& field) {
      if (field.tag == sized(2)) span.status_message = text(field);
      if (field.tag == varint(3)) span.status = enum_up_to(StatusCode::error, field.number);
    });
  }

  void read_span(std::string_view message, Span& span) {
    for (std::string* scratch : {&attributes_, &events_, &links_}) scratch->clear();
    fields(message, "it", [&](const Wire& field) {
      if (field.tag == sized(9)) return attribute(field.bytes, attributes_);
      if (field.tag == sized(1)) span.trace = trace_id(field);
      if (field.tag == sized(2)) span.id = span_id(field);
      if (field.tag == sized(3)) span.trace_state = text(field);
      if (field.tag == sized(4)) span.parent = span_id(field);
      if (field.tag == sized(5)) span.name = text(field);
      if (field.tag == varint(6)) span.kind = enum_up_to(SpanKind::consumer, field.number);
      if (field.tag == fixed64(7)) span.start_ns = field.number;
      if (field.tag == fixed64(8)) span.end_ns = field.number;
      if (field.tag == varint(10)) span.dropped_attributes = field.number;
      if (field.tag == sized(11)) add_event(field.bytes);
      if (field.tag == varint(12)) span.dropped_events = field.number;
      if (field.tag == sized(13)) add_link(field.bytes);
      if (field.tag == varint(14)) span.dropped_links = field.number;
      if (field.tag == sized(15)) status(field.bytes, span);
      if (field.tag == fixed32(16)) span.flags = field.number;
    });
    span.attributes = out_.keep(attributes_);
    span.events = out_.keep(events_);
    span.links = out_.keep(links_);
  }

  void scope(std::string_view message, Origin& origin) {
    inner_.clear();
    fields(message, "a scope", [&](const Wire& field) {
      if (field.tag == sized(1)) origin.scope_name = text(field);
      if (field.tag == sized(2)) origin.scope_version = text(field);
      if (field.tag == sized(3)) attribute(field.bytes, inner_);
      if (field.tag == varint(4)) origin.scope_dropped_attributes = field.number;
    });
    origin.scope_attributes = out_.keep(inner_);
  }

  void scope_spans(std::string_view message, Origin& origin) {
    fields(message, "a scope's list of spans", [&](const Wire& field) {
      if (field.tag == sized(1)) scope(field.bytes, origin);
      if (field.tag == sized(2)) out_.span([&](auto& span) { read_span(field.bytes, span); });
      if (field.tag == sized(3)) origin.scope_schema_url = text(field);
      if (field.tag > sized(3)) skip_if_spans(field, "a ScopeSpans");
    });
  }

  void add_entity_ref(std::string_view message, std::string& into) {
    EntityRef entity;
    std::string id_keys;
    std::string description_keys;
    fields(message, "an entity", [&](const Wire& field) {
      if (field.tag == sized(1)) entity.schema_url = text(field);
      if (field.tag == sized(2)) entity.type = text(field);
      if (field.tag == sized(3)) put_sized(id_keys, text(field));
      if (field.tag == sized(4)) put_sized(description_keys, text(field));
    });
    put_entity_ref(into, {entity.schema_url, entity.type, id_keys, description_keys});
  }

  void resource(std::string_view message, Origin& origin) {
    inner_.clear();
    std::string entities;
    fields(message, "a resource", [&](const Wire& field) {
      if (field.tag == sized(1)) attribute(field.bytes, inner_);
      if (field.tag == varint(2)) origin.resource_dropped_attributes = field.number;
      if (field.tag == sized(3)) add_entity_ref(field.bytes, entities);
    });
    origin.resource_entities = out_.keep(entities);
    origin.resource_attributes = out_.keep(inner_);
  }

  void resource_spans(std::string_view message, Origin& origin) {
    fields(message, "a resource's list of scopes", [&](const Wire& field) {
      if (field.tag == sized(1)) resource(field.bytes, origin);
      if (field.tag == sized(2)) out_.scope([&](auto& own) { scope_spans(field.bytes, own); });
      if (field.tag == sized(3)) origin.resource_schema_url = text(field);
      if (field.tag > sized(3)) skip_if_spans(field, "a ResourceSpans");
    });
  }

  SpanCollector out_;
  std::string attributes_;
  std::string events_;
  std::string links_;
  std::string inner_;  // the attributes of anything but a span
};

}  // namespace

Result<SpanDelivery> read_otlp_protobuf(std::string_view body, const Limits& limits) {
  return OtlpProtobufReader(limits).read(body);
}

}  // namespace hotspring::traces
