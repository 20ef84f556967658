#include "traces/spans/facts.h"

#include <algorithm>

#include "traces/calls/dimensions.h"
#include "traces/spans/identifiers.h"
#include "traces/spans/uri.h"

namespace hotspring::traces {
namespace {

// Positions in keys_. Those before the channel's give a URI, the best first, and those after
// it the remote service. A provider's own spans have its address too, so only a consumer's is read.
constexpr std::uint8_t kTemplateKey = 2;
constexpr std::uint8_t kFirstUrlKey = 3;
constexpr std::uint8_t kChannelKey = 8;
constexpr std::uint8_t kFirstRemoteKey = 9;
constexpr std::uint8_t kFirstConsumerKey = 11;
constexpr std::uint8_t kDatabaseKey = 13;
constexpr std::uint8_t kOldDatabaseKey = 14;

Datum datum_of(const AnyValue& value) {
  switch (value.type) {
    case AnyValue::Type::string:
      return Datum::string(value.bytes);
    case AnyValue::Type::boolean:
      return Datum::boolean(value.number != 0);
    case AnyValue::Type::int64:
      return Datum::int64(value.number);
    case AnyValue::Type::float64:
      return Datum::float64(value.as_double());
    default:
      return {};
  }
}

}  // namespace

void put_facts(std::string& out, const SpanFacts& facts) {
  out.push_back(static_cast<char>(facts.kind));
  out.push_back(static_cast<char>(facts.failed));
  out.push_back(static_cast<char>(facts.uri_rank));
  for (const std::string_view text :
       {facts.service, facts.remote_service, facts.uri, facts.channel}) {
    put_sized(out, text);
  }
  out.push_back(static_cast<char>(facts.remote_rank));
  if (!facts.dimensions.empty()) put_sized(out, facts.dimensions);
}

SpanFacts read_facts(ByteReader& reader) {
  const auto kind = static_cast<SpanKind>(reader.byte());
  if (kind > SpanKind::consumer) reader.mark_damaged();
  SpanFacts facts{kind,           reader.byte() != 0, reader.byte(), reader.sized(),
                  reader.sized(), reader.sized(),     reader.sized()};
  if (!reader.at_end()) {
    facts.remote_rank = reader.byte();
    if (!reader.at_end()) facts.dimensions = reader.sized();
  } else if (facts.uri_rank >= kTemplateKey) {
    ++facts.uri_rank;  // facts that end here were ranked without url.template
  }
  return facts;
}

std::string_view clip_name(std::string_view name) {
  std::size_t size = kKiB;
  if (name.size() <= size) return name;
  while (size > 0 && (name[size] & 0xc0) == 0x80) --size;  // not inside a character
  return name.substr(0, size);
}

FactFinder::FactFinder(const TraceSettings& settings)
    : settings_(settings),
      keys_{settings.uri_attribute,
            "http.route",
            "url.template",
            "url.path",
            "http.path",
            "http.target",
            "url.full",
            "http.url",
            settings.channel_attribute,
            "service.peer.name",
            "peer.service",
            "server.address",
            "net.peer.name",
            "db.namespace",
            "db.name",
            "db.system.name",
            "db.system",
            "messaging.system"} {
  for (const std::string& name : settings.dimensions) dimensions_.emplace_back(name);
  std::ranges::sort(dimensions_, {}, &Dimension::name);
}

void FactFinder::enter(const Origin& origin) {
  const auto value_of = [&](std::string_view key) {
    return find_attribute(origin.resource_attributes, key).value_or(AnyValue{});
  };
  origin_channel_ = text_of(value_of(settings_.channel_attribute), texts_[kChannelKey]);
  for (Dimension& each : dimensions_) each.of_origin = value_of(each.name);
}

std::string_view FactFinder::pack_dimensions() {
  packed_.clear();
  std::string scratch;
  for (Dimension& each : dimensions_) {
    std::string_view value = text_of(std::exchange(each.of_span, {}), scratch);
    if (value.empty()) value = text_of(each.of_origin, scratch);
    if (!value.empty()) put_dimension(packed_, each.name, clip_name(value));
  }
  return packed_;
}

SpanFacts FactFinder::find(const Span& span) {
  values_.fill({});
  const std::size_t keys = is_consumer(span.kind) ? kKeys : kFirstConsumerKey;
  for (ByteReader reader(span.attributes); !reader.at_end();) {
    const Attribute each = read_attribute(reader);
    if (each.key.empty()) continue;
    for (std::size_t i = 0; i < keys; ++i) {
      if (each.key == keys_[i] && values_[i].type == AnyValue::Type::empty) values_[i] = each.value;
    }
    for (Dimension& dimension : dimensions_) {
      if (each.key == dimension.name && dimension.of_span.type == AnyValue::Type::empty) {
        dimension.of_span = each.value;
      }
    }
  }
  if (std::exchange(origin_, span.origin) != span.origin) enter(*origin_);
  const std::string_view channel = text_at(kChannelKey);
  SpanFacts facts{
      .kind = span.kind,
      .service = clip_name(origin_->service),
      .channel = clip_name(channel.empty() ? std::string_view(origin_channel_) : channel),
      .dimensions = pack_dimensions()};
  find_remote(span, facts);
  if (is_provider(span.kind) || is_consumer(span.kind)) {
    facts.failed = span.status == StatusCode::error || meets_failure_rule(span);
    find_uri(span, facts);
  }
  return facts;
}

void FactFinder::find_uri(const Span& span, SpanFacts& facts) {
  for (; facts.uri_rank < kChannelKey; ++facts.uri_rank) {
    std::string_view uri = text_at(facts.uri_rank);
    if (facts.uri_rank >= kFirstUrlKey && !uri.empty()) {
      route_.clear();
      append_route(route_, uri);
      uri = route_;
    }
    facts.uri = clip_name(uri);
    if (!uri.empty()) return;
  }
  route_.clear();
  append_named_route(route_, span.name);
  facts.uri = clip_name(route_);
  if (span.name.empty()) ++facts.uri_rank;
}

void FactFinder::find_remote(const Span& span, SpanFacts& facts) {
  facts.remote_service = clip_name(span.remote_service);
  for (std::size_t key = kFirstRemoteKey; key < kKeys && facts.remote_service.empty(); ++key) {
    if (values_[key].type == AnyValue::Type::empty) continue;
    const std::string_view name = text_at(key);
    // Redis numbers its databases, and "0" names no provider.
    if ((key == kDatabaseKey || key == kOldDatabaseKey) && is_digits(name)) continue;
    facts.remote_service = clip_name(name);
    facts.remote_rank = static_cast<std::uint8_t>(key < kFirstConsumerKey ? 0 : key);
  }
}

bool FactFinder::meets_failure_rule(const Span& span) {
  if (!settings_.failed_when) return false;
  const Expression& rule = *settings_.failed_when;
  inputs_.clear();
  scratch_.clear();
  for (const std::string& name : rule.inputs()) {
    inputs_.push_back(datum_of(find_attribute(span.attributes, name).value_or(AnyValue{})));
  }
  return rule.evaluate(inputs_, scratch_).is_true();
}

}  // namespace hotspring::traces
