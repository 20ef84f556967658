#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <span>

#include "traces/wire/json_walker.h"

namespace hotspring::traces {
namespace {

// The protocol asks for numbers and camelCase. Protobuf's own printers write these names, and may
// write snake_case, which to ignore would be to lose spans in silence.
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"SPAN_KIND_UNSPECIFIED", "SPAN_KIND_INTERNAL", "SPAN_KIND_SERVER", "SPAN_KIND_CLIENT",
     "SPAN_KIND_PRODUCER", "SPAN_KIND_CONSUMER"});
constexpr auto kStatusNames =
    std::to_array<std::string_view>({"STATUS_CODE_UNSET", "STATUS_CODE_OK", "STATUS_CODE_ERROR"});

std::string camel_case(std::string_view name) {
  std::string out;
  for (char previous = '\0'; const char letter : name) {
    if (letter != '_') out.push_back(previous == '_' ? absl::ascii_toupper(letter) : letter);
    previous = letter;
  }
  return out;
}

// Every format's spans have one, whatever else they are called.
bool mentions_trace_id(std::string_view json) {
  return absl::StrContainsIgnoreCase(json, "traceid") ||
         absl::StrContainsIgnoreCase(json, "trace_id");
}

class OtlpJsonReader : JsonWalker {
 public:
  explicit OtlpJsonReader(const Limits& limits) : JsonWalker(limits) {}

  Result<SpanDelivery> read(std::string_view body) && {
    return walk(body, [&](Member& root) { request(root); });
  }

 private:
  template <class Visit>
  void fields(Member& of, Visit visit) {
    members(of, [&](Member& member) {
      if (!member.name.contains('_')) return visit(member, member.name);
      visit(member, std::string_view(camel_case(member.name)));
    });
  }

  void skip(const Member& member) {
    out().skip(fmt::format("the member {}", excerpt(Datum::string(member.name))));
  }

  // For an unknown member of what holds spans.
  void skip_if_spans(Member& member) {
    std::string_view json;
    if (token(member).find_first_of("[{") == 0) {
      passes(member.value.raw_json().get(json), member, "JSON");
    }
    if (mentions_trace_id(member.name) || mentions_trace_id(json)) skip(member);
  }

  std::string_view kept(Member& member) { return out().keep(text(member)); }
  std::uint32_t count(Member& member) { return integer<std::uint32_t>(member); }

  TraceId trace_id(Member& member) {
    const std::string_view hex = text(member);
    const auto id = parse_trace_id(hex);
    if (id && (hex.size() == 16 || hex.size() == 32)) return *id;
    if (!hex.empty()) mistake(member, "32 or 16 hex digits", hex);
    return {};
  }

  SpanId span_id(Member& member) {
    const std::string_view hex = text(member);
    if (const auto id = parse_span_id(hex); id && hex.size() == 16) return *id;
    if (!hex.empty()) mistake(member, "16 hex digits", hex);
    return 0;
  }

  template <class Enum>
  Enum choice(Member& member, std::span<const std::string_view> names) {
    const std::string_view written = scalar(member);
    std::uint64_t number = std::ranges::find(names, written) - names.begin();
    if (number == names.size() && !absl::SimpleAtoi(written, &number)) {
      mistake(member, fmt::format("a number from 0 to {}", names.size() - 1), written);
    }
    return enum_up_to(static_cast<Enum>(names.size() - 1), number);
  }

  AnyValue real(Member& member) {
    const std::string_view written = scalar(member);
    double number = 0;
    if (!absl::SimpleAtod(written, &number)) mistake(member, "a number", written);
    return AnyValue::float64(number);
  }

  AnyValue binary(Member& member) {
    const std::string_view written = text(member);
    std::string bytes;
    if (!absl::Base64Unescape(written, &bytes) && !absl::WebSafeBase64Unescape(written, &bytes)) {
      mistake(member, "base64", written);
    }
    return {AnyValue::Type::bytes, 0, out().keep(bytes)};
  }

  AnyValue collection(AnyValue::Type type, Member& of, std::size_t depth) {
    if (!out().allows_depth(depth)) return {};
    std::string packed;
    members(of, [&](Member& member) {
      if (member.name != "values") return;
      if (type == AnyValue::Type::map) return add_attributes(member, packed, depth);
      items(member, [&](Member& item) { put_value(packed, any_value(item, depth)); });
    });
    return {type, 0, out().keep(packed)};
  }

  AnyValue any_value(Member& of, std::size_t depth) {
    AnyValue value;
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "stringValue") value = AnyValue::string(text(member));
      if (name == "boolValue") value = AnyValue::boolean(boolean(member));
      if (name == "intValue") value = AnyValue::int64(integer<std::int64_t>(member));
      if (name == "doubleValue") value = real(member);
      if (name == "bytesValue") value = binary(member);
      if (name == "arrayValue") value = collection(AnyValue::Type::array, member, depth + 1);
      if (name == "kvlistValue") value = collection(AnyValue::Type::map, member, depth + 1);
    });
    return value;
  }

  void add_attributes(Member& list, std::string& into, std::size_t depth) {
    items(list, [&](Member& item) {
      Attribute found;
      members(item, [&](Member& member) {
        if (member.name == "key") found.key = text(member);
        if (member.name == "value") found.value = any_value(member, depth);
      });
      put_attribute(into, found.key, found.value);
    });
  }

  std::string_view attributes(Member& list) {
    scratch_.clear();
    add_attributes(list, scratch_, 0);
    return out().keep(scratch_);
  }

  std::string_view events(Member& list) {
    std::string packed;
    items(list, [&](Member& item) {
      SpanEvent event;
      fields(item, [&](Member& member, std::string_view name) {
        if (name == "timeUnixNano") event.time_ns = integer<std::uint64_t>(member);
        if (name == "name") event.name = text(member);
        if (name == "attributes") event.attributes = attributes(member);
        if (name == "droppedAttributesCount") event.dropped_attributes = count(member);
      });
      put_span_event(packed, event);
    });
    return out().keep(packed);
  }

  std::string_view links(Member& list) {
    std::string packed;
    items(list, [&](Member& item) {
      SpanLink link;
      fields(item, [&](Member& member, std::string_view name) {
        if (name == "traceId") link.trace = trace_id(member);
        if (name == "spanId") link.span = span_id(member);
        if (name == "traceState") link.trace_state = text(member);
        if (name == "attributes") link.attributes = attributes(member);
        if (name == "droppedAttributesCount") link.dropped_attributes = count(member);
        if (name == "flags") link.flags = count(member);
      });
      put_span_link(packed, link);
    });
    return out().keep(packed);
  }

  void status(Member& of, Span& span) {
    members(of, [&](Member& member) {
      if (member.name == "message") span.status_message = kept(member);
      if (member.name == "code") span.status = choice<StatusCode>(member, kStatusNames);
    });
  }

  void read_span(Member& of, Span& span) {
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "traceId") span.trace = trace_id(member);
      if (name == "spanId") span.id = span_id(member);
      if (name == "parentSpanId") span.parent = span_id(member);
      if (name == "traceState") span.trace_state = kept(member);
      if (name == "flags") span.flags = count(member);
      if (name == "name") span.name = kept(member);
      if (name == "kind") span.kind = choice<SpanKind>(member, kKindNames);
      if (name == "startTimeUnixNano") span.start_ns = integer<std::uint64_t>(member);
      if (name == "endTimeUnixNano") span.end_ns = integer<std::uint64_t>(member);
      if (name == "attributes") span.attributes = attributes(member);
      if (name == "droppedAttributesCount") span.dropped_attributes = count(member);
      if (name == "events") span.events = events(member);
      if (name == "droppedEventsCount") span.dropped_events = count(member);
      if (name == "links") span.links = links(member);
      if (name == "droppedLinksCount") span.dropped_links = count(member);
      if (name == "status") status(member, span);
    });
  }

  void scope(Member& of, Origin& origin) {
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "name") origin.scope_name = kept(member);
      if (name == "version") origin.scope_version = kept(member);
      if (name == "attributes") origin.scope_attributes = attributes(member);
      if (name == "droppedAttributesCount") origin.scope_dropped_attributes = count(member);
    });
  }

  void scope_spans(Member& of, Origin& origin) {
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "scope") return scope(member, origin);
      if (name == "schemaUrl") {
        origin.scope_schema_url = kept(member);
        return;
      }
      if (name != "spans") return skip_if_spans(member);
      items(member, [&](Member& item) { out().span([&](auto& span) { read_span(item, span); }); });
    });
  }

  std::string_view keys(Member& list) {
    std::string packed;
    items(list, [&](Member& item) { put_sized(packed, text(item)); });
    return out().keep(packed);
  }

  std::string_view entity_refs(Member& list) {
    std::string packed;
    items(list, [&](Member& item) {
      EntityRef entity;
      fields(item, [&](Member& member, std::string_view name) {
        if (name == "schemaUrl") entity.schema_url = text(member);
        if (name == "type") entity.type = text(member);
        if (name == "idKeys") entity.id_keys = keys(member);
        if (name == "descriptionKeys") entity.description_keys = keys(member);
      });
      put_entity_ref(packed, entity);
    });
    return out().keep(packed);
  }

  void resource(Member& of, Origin& origin) {
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "entityRefs") origin.resource_entities = entity_refs(member);
      if (name == "attributes") origin.resource_attributes = attributes(member);
      if (name == "droppedAttributesCount") origin.resource_dropped_attributes = count(member);
    });
  }

  void resource_spans(Member& of, Origin& origin) {
    fields(of, [&](Member& member, std::string_view name) {
      if (name == "resource") return resource(member, origin);
      if (name == "schemaUrl") {
        origin.resource_schema_url = kept(member);
        return;
      }
      if (name != "scopeSpans") return skip_if_spans(member);
      items(member, [&](Member& item) { out().scope([&](auto& own) { scope_spans(item, own); }); });
    });
  }

  void request(Member& root) {
    if (token(root).starts_with('[')) {
      return out().complain("the body must be an object; Zipkin's lists go to /api/v2/spans");
    }
    bool is_otlp = false;
    Member other;
    fields(root, [&](Member& member, std::string_view name) {
      if (name != "resourceSpans") {
        other.name = member.name;
        return skip_if_spans(member);
      }
      is_otlp = true;
      items(member, [&](Member& item) {
        out().resource([&](Origin& origin) { resource_spans(item, origin); });
      });
    });
    if (!is_otlp && !other.name.empty()) skip(other);
  }

  std::string scratch_;
};

}  // namespace

Result<SpanDelivery> read_otlp_json(std::string_view body, const Limits& limits) {
  return OtlpJsonReader(limits).read(body);
}

}  // namespace hotspring::traces
