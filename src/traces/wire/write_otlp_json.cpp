#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>

#include <map>

#include "base/json_object.h"
#include "traces/wire/packed_array.h"
#include "traces/wire/write.h"

namespace hotspring::traces {
namespace {

// Leaves out the fields that have their default, as protobuf's JSON does.
class OtlpMessage {
 public:
  OtlpMessage& text(std::string_view name, std::string_view value) {
    if (!value.empty()) object_.text(name, value);
    return *this;
  }
  OtlpMessage& count(std::string_view name, std::uint32_t value) {
    if (value != 0) object_.count(name, value);
    return *this;
  }
  OtlpMessage& time(std::string_view name, std::uint64_t nanos) {
    return text(name, nanos == 0 ? "" : std::to_string(nanos));
  }
  OtlpMessage& nested(std::string_view name, std::string_view json) {
    if (json != "[]" && json != "{}") object_.raw(name, json);
    return *this;
  }
  OtlpMessage& attributes(std::string_view packed, std::uint32_t dropped);

  std::string close() { return object_.close(); }

 private:
  JsonObject object_;
};

std::string otlp_double(double value) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  return to_json(Datum::float64(value));
}

std::string otlp_attribute(ByteReader& reader);

std::string otlp_value(const AnyValue& value) {
  const auto item = [](ByteReader& reader) { return otlp_value(read_value(reader)); };
  const auto values = [&](auto render) {
    return OtlpMessage().nested("values", packed_array(value.bytes, render)).close();
  };
  JsonObject out;
  switch (value.type) {
    case AnyValue::Type::empty:
      break;
    case AnyValue::Type::string:
      return out.text("stringValue", value.bytes).close();
    case AnyValue::Type::boolean:
      return out.value("boolValue", Datum::boolean(value.number != 0)).close();
    case AnyValue::Type::int64:
      return out.text("intValue", std::to_string(value.number)).close();
    case AnyValue::Type::float64:
      return out.raw("doubleValue", otlp_double(value.as_double())).close();
    case AnyValue::Type::bytes:
      return out.text("bytesValue", absl::Base64Escape(value.bytes)).close();
    case AnyValue::Type::array:
      return out.raw("arrayValue", values(item)).close();
    case AnyValue::Type::map:
      return out.raw("kvlistValue", values(otlp_attribute)).close();
  }
  return out.close();
}

std::string otlp_attribute(ByteReader& reader) {
  const auto [key, value] = read_attribute(reader);
  return JsonObject().text("key", key).raw("value", otlp_value(value)).close();
}

OtlpMessage& OtlpMessage::attributes(std::string_view packed, std::uint32_t dropped) {
  return nested("attributes", packed_array(packed, otlp_attribute))
      .count("droppedAttributesCount", dropped);
}

std::string otlp_event(ByteReader& reader) {
  const SpanEvent event = read_span_event(reader);
  return OtlpMessage()
      .time("timeUnixNano", event.time_ns)
      .text("name", event.name)
      .attributes(event.attributes, event.dropped_attributes)
      .close();
}

std::string otlp_link(ByteReader& reader) {
  const SpanLink link = read_span_link(reader);
  return OtlpMessage()
      .text("traceId", format_trace_id(link.trace))
      .text("spanId", format_span_id(link.span))
      .text("traceState", link.trace_state)
      .attributes(link.attributes, link.dropped_attributes)
      .count("flags", link.flags)
      .close();
}

std::string otlp_span(const Span* span) {
  std::string attributes(span->attributes);
  if (!span->remote_service.empty() && !find_attribute(attributes, "peer.service")) {
    put_attribute(attributes, "peer.service", AnyValue::string(span->remote_service));
  }
  attributes += span->zipkin;
  const std::string status = OtlpMessage()
                                 .text("message", span->status_message)
                                 .count("code", std::to_underlying(span->status))
                                 .close();
  return OtlpMessage()
      .text("traceId", format_trace_id(span->trace))
      .text("spanId", format_span_id(span->id))
      .text("parentSpanId", span->parent == 0 ? "" : format_span_id(span->parent))
      .text("traceState", span->trace_state)
      .count("flags", span->flags)
      .text("name", span->name)
      .count("kind", std::to_underlying(span->kind))
      .time("startTimeUnixNano", span->start_ns)
      .time("endTimeUnixNano", span->end_ns)
      .attributes(attributes, span->dropped_attributes)
      .nested("events", packed_array(span->events, otlp_event))
      .count("droppedEventsCount", span->dropped_events)
      .nested("links", packed_array(span->links, otlp_link))
      .count("droppedLinksCount", span->dropped_links)
      .nested("status", status)
      .close();
}

using OneScope = std::vector<const Span*>;

std::string otlp_scope_spans(const OneScope& spans) {
  const Origin& origin = *spans.front()->origin;
  const std::string scope =
      OtlpMessage()
          .text("name", origin.scope_name)
          .text("version", origin.scope_version)
          .attributes(origin.scope_attributes, origin.scope_dropped_attributes)
          .close();
  return OtlpMessage()
      .nested("scope", scope)
      .nested("spans", json_array(spans, otlp_span))
      .text("schemaUrl", origin.scope_schema_url)
      .close();
}

std::string otlp_entity_ref(ByteReader& reader) {
  const EntityRef entity = read_entity_ref(reader);
  const auto key = [](ByteReader& keys) { return json_string(keys.sized()); };
  return OtlpMessage()
      .text("schemaUrl", entity.schema_url)
      .text("type", entity.type)
      .nested("idKeys", packed_array(entity.id_keys, key))
      .nested("descriptionKeys", packed_array(entity.description_keys, key))
      .close();
}

std::string otlp_resource_spans(const std::vector<OneScope>& scopes) {
  const Origin& origin = *scopes.front().front()->origin;
  const std::string resource =
      OtlpMessage()
          .attributes(origin.resource_attributes, origin.resource_dropped_attributes)
          .nested("entityRefs", packed_array(origin.resource_entities, otlp_entity_ref))
          .close();
  return OtlpMessage()
      .nested("resource", resource)
      .nested("scopeSpans", json_array(scopes, otlp_scope_spans))
      .text("schemaUrl", origin.resource_schema_url)
      .close();
}

}  // namespace

// Resources and scopes come in the order of their first spans.
std::string to_otlp_json(const SpanBatch& batch) {
  std::vector<OneScope> scopes;
  absl::flat_hash_map<const Origin*, std::size_t> scope_index;
  for (const Span& span : batch.spans) {
    const auto [found, is_new] = scope_index.try_emplace(span.origin, scopes.size());
    if (is_new) scopes.emplace_back();
    scopes[found->second].push_back(&span);
  }
  std::vector<std::vector<OneScope>> resources;
  std::map<Origin, std::size_t> resource_index;
  for (OneScope& scope : scopes) {
    const Origin& origin = *scope.front()->origin;
    Origin resource{origin.service, origin.resource_attributes, origin.resource_dropped_attributes,
                    origin.resource_schema_url};
    resource.resource_entities = origin.resource_entities;
    const auto [found, is_new] = resource_index.try_emplace(resource, resources.size());
    if (is_new) resources.emplace_back();
    resources[found->second].push_back(std::move(scope));
  }
  return JsonObject().raw("resourceSpans", json_array(resources, otlp_resource_spans)).close();
}

}  // namespace hotspring::traces
