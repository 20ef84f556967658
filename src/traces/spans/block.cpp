#include "traces/spans/block.h"

#include <algorithm>

#include "base/hash.h"
#include "store/store.h"
#include "traces/spans/columns.h"
#include "traces/spans/skeleton.h"

namespace hotspring::traces {
namespace {

std::uint32_t read_small(ByteReader& reader) { return static_cast<std::uint32_t>(reader.varint()); }

Origin read_origin(ByteReader& reader) {
  Origin origin{reader.sized(), reader.sized(), read_small(reader), reader.sized(), reader.sized(),
                reader.sized(), reader.sized(), read_small(reader), reader.sized()};
  if (!reader.at_end()) origin.resource_entities = reader.sized();
  return origin;
}

// The fields that many spans have alike.
void put_heading(std::string& out, const Span& span) {
  out.push_back(static_cast<char>(span.status));
  for (const std::uint32_t number :
       {span.flags, span.dropped_attributes, span.dropped_events, span.dropped_links}) {
    put_varint(out, number);
  }
  for (const std::string_view text : {span.name, span.remote_service, span.status_message,
                                      span.trace_state, span.zipkin, span.events, span.links}) {
    put_sized(out, text);
  }
}

void read_heading(ByteReader& reader, Span& span) {
  span.status = static_cast<StatusCode>(reader.byte());
  if (span.status > StatusCode::error) reader.mark_damaged();
  for (std::uint32_t* number :
       {&span.flags, &span.dropped_attributes, &span.dropped_events, &span.dropped_links}) {
    *number = read_small(reader);
  }
  for (std::string_view* text : {&span.name, &span.remote_service, &span.status_message,
                                 &span.trace_state, &span.zipkin, &span.events, &span.links}) {
    *text = reader.sized();
  }
}

void split_attributes(std::string_view attributes, std::vector<std::string_view>& each) {
  each.clear();
  for (ByteReader reader(attributes); !reader.at_end();) {
    const std::string_view before = reader.rest();
    read_attribute(reader);
    each.push_back(before.substr(0, before.size() - reader.rest().size()));
  }
}

Result<void> find_values(ByteReader& block, std::size_t spans, const ValueFinder& finder) {
  TextsReader body(block);
  const auto name_of = [&](std::string_view key) -> std::size_t {
    return std::ranges::find(finder.names, key) - finder.names.begin();
  };
  std::vector<std::pair<std::size_t, AnyValue>> of_origin;
  std::optional<std::size_t> origin;
  for (std::size_t span = 0; span < spans && body.ok(); ++span) {
    if (const std::size_t own = body.next_number(); std::exchange(origin, own) != own) {
      of_origin.clear();
      ByteReader encoded(body[own]);
      for (ByteReader each(read_origin(encoded).resource_attributes); !each.at_end();) {
        const auto [key, value] = read_attribute(each);
        if (name_of(key) < finder.names.size()) of_origin.emplace_back(name_of(key), value);
      }
    }
    const auto offer = [&](std::size_t name, const AnyValue& value) {
      for_each_text(value, [&](std::string_view text) { finder.visit(span, name, text); });
    };
    for (const auto& [name, value] : of_origin) offer(name, value);
    body.next();  // the heading
    for (std::size_t left = body.count(); left > 0; --left) {
      ByteReader attribute(body.next());
      const std::size_t name = name_of(attribute.sized());
      if (name < finder.names.size()) offer(name, read_value(attribute));
    }
  }
  if (!block.ok() || !body.ok()) return damaged(Table::spans);
  return {};
}

}  // namespace

void put_origin(std::string& out, const Origin& origin) {
  put_sized(out, origin.service);
  put_sized(out, origin.resource_attributes);
  put_varint(out, origin.resource_dropped_attributes);
  put_sized(out, origin.resource_schema_url);
  put_sized(out, origin.scope_name);
  put_sized(out, origin.scope_version);
  put_sized(out, origin.scope_attributes);
  put_varint(out, origin.scope_dropped_attributes);
  put_sized(out, origin.scope_schema_url);
  // An origin without any has the bytes of format 1, and so its spans have their digests.
  if (!origin.resource_entities.empty()) put_sized(out, origin.resource_entities);
}

std::pair<std::uint64_t, std::uint64_t> span_digest(const Span& span) {
  std::string bytes(1, static_cast<char>(span.kind));
  for (const std::uint64_t number : {span.id, span.parent, span.start_ns, span.end_ns}) {
    put_fixed(bytes, number);
  }
  put_origin(bytes, *span.origin);
  put_heading(bytes, span);
  bytes += span.attributes;
  return {stable_hash(bytes, 1), stable_hash(bytes, 2)};
}

std::string encode_block(std::span<const Span> spans, FactFinder& finder,
                         const FactObserver& observe) {
  TextsWriter all_facts;
  TextsWriter body;
  absl::flat_hash_map<const Origin*, std::string> origins;
  std::string scratch;
  std::vector<std::string_view> attributes;
  for (const Span& span : spans) {
    const SpanFacts facts = finder.find(span);
    observe(span, facts);
    scratch.clear();
    put_facts(scratch, facts);
    all_facts.add_copy(scratch);

    std::string& origin = origins[span.origin];
    if (origin.empty()) put_origin(origin, *span.origin);
    body.add_copy(origin);
    scratch.clear();
    put_heading(scratch, span);
    body.add_copy(scratch);
    split_attributes(span.attributes, attributes);
    body.add_number(attributes.size());
    for (const std::string_view attribute : attributes) body.add(attribute);
  }
  std::string block;
  put_skeleton(block, spans);
  all_facts.put(block);
  body.put(block);
  return block;
}

Result<void> read_outline(std::string_view block, std::vector<SpanOutline>& spans,
                          const std::function<std::size_t(std::string_view)>& number,
                          const ValueFinder& values) {
  ByteReader reader(block);
  const std::size_t first = spans.size();
  read_skeleton(reader, spans);
  TextsReader all_facts(reader);
  std::vector<std::size_t> numbers;
  for (SpanOutline& span : std::span(spans).subspan(first)) {
    const std::size_t own = all_facts.next_number();
    if (own == numbers.size()) {
      ByteReader facts(all_facts[own]);
      read_facts(facts);
      if (!facts.ok()) return damaged(Table::spans);
      numbers.push_back(number(all_facts[own]));
    }
    span.facts = numbers[own];
  }
  if (!reader.ok() || !all_facts.ok()) return damaged(Table::spans);
  if (values.names.empty()) return {};
  return find_values(reader, spans.size() - first, values);
}

Result<void> read_spans(std::string_view block, const std::function<bool(TraceId)>& wanted,
                        const FactObserver& visit) {
  ByteReader reader(block);
  std::vector<SpanOutline> outlines;
  read_skeleton(reader, outlines);
  while (!outlines.empty() && !wanted(outlines.back().trace)) outlines.pop_back();
  TextsReader all_facts(reader);
  TextsReader body(reader);
  std::string attributes;
  for (const SpanOutline& outline : outlines) {
    const bool is_wanted = wanted(outline.trace);
    ByteReader facts_reader(all_facts.next());
    ByteReader origin_reader(body.next());
    ByteReader heading_reader(body.next());
    attributes.clear();
    for (std::size_t left = body.count(); left > 0; --left) {
      const std::string_view attribute = body.next();
      if (is_wanted) attributes += attribute;
    }
    if (!reader.ok() || !all_facts.ok() || !body.ok()) break;
    if (!is_wanted) continue;
    const SpanFacts facts = read_facts(facts_reader);
    const Origin origin = read_origin(origin_reader);
    Span span{outline.trace,  outline.id, outline.parent, outline.start_ns,
              outline.end_ns, &origin,    facts.kind};
    read_heading(heading_reader, span);
    if (!facts_reader.ok() || !origin_reader.ok() || !heading_reader.ok())
      return damaged(Table::spans);
    span.attributes = attributes;
    visit(span, facts);
  }
  if (!reader.ok() || !all_facts.ok() || !body.ok()) return damaged(Table::spans);
  return {};
}

}  // namespace hotspring::traces
