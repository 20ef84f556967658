#include "connectors/kafka/ingest_messages.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "connectors/kafka/registry/registry.h"
#include "events/intake.h"
#include "formats/json/json_splitter.h"
#include "formats/json/unwrapper.h"

namespace hotspring::kafka {
namespace {

// The id is stored, and can never change. The value is part of it because a topic that is deleted
// and made again uses the same offsets for other messages.
MessageOrigin origin_of(const Message& message, std::string_view framed) {
  const std::array<std::uint64_t, 4> parts{
      stable_hash(message.topic), static_cast<std::uint64_t>(message.partition),
      static_cast<std::uint64_t>(message.offset), stable_hash(message.value.value_or(""))};
  return {stable_hash({reinterpret_cast<const char*>(parts.data()), sizeof parts}), message.time,
          framed};
}

Result<void> take_messages(const Plan& plan, Registry& registry, std::span<const Message> messages,
                           Intake& intake) {
  std::string_view topic;
  std::vector<const SourceRules*> takers;
  Unwrapper unwrapper(plan.definitions.limits);
  const auto add_row = [&](const Message& message, const Record& record) -> Result<void> {
    if (message.topic != topic) {
      topic = message.topic;
      takers.clear();
      for (const SourceRules& source : plan.declared_sources()) {
        if (std::ranges::contains(source.topics, topic)) takers.push_back(&source);
      }
    }
    // After a reload. The message must stay unread, for a source that names its topic later.
    if (takers.empty()) return fail(Code::not_found, "no source names the topic '{}' now", topic);
    for (const SourceRules* source : takers) {
      HS_TRY(intake.add(*source,
                        source->is_debezium() ? record : unwrapper.row_in(record, source->fields)));
    }
    return {};
  };
  const auto begin = [&](const Message& message, std::string_view framed) {
    intake.set_origin(origin_of(message, framed));
  };
  const auto add_event = [&](const Message&, const CloudEvent& event) { intake.add(event); };
  return read_messages(messages, plan.definitions.limits, registry, {begin, add_row, add_event});
}

}  // namespace

Task<Result<void>> ingest_messages(Ingest& ingest, Registry& registry,
                                   std::span<const Message> messages) {
  return ingest.submit([&registry, messages](const Plan& plan, Intake& intake) {
    return take_messages(plan, registry, messages, intake);
  });
}

MessageDecoder open_decoder(const Definitions& definitions) {
  return [&definitions, registry = std::shared_ptr<Registry>()](
             std::string_view bytes) mutable -> std::optional<Result<std::string>> {
    return Frame::of(bytes).transform([&](const Frame& frame) -> Result<std::string> {
      if (!registry) {
        HS_LET(registry, Registry::open(definitions.kafka.schema_registry));
      }
      std::string json;
      HS_TRY(registry->decode(frame, definitions.limits, json));
      if (trim_json(json).starts_with('{')) return json;
      return fail(Code::invalid_input, "schema id {}: the message is not one record",
                  frame.schema_id());
    });
  };
}

}  // namespace hotspring::kafka
