#include "formats/protobuf/decode.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/json/json.h>

#include <algorithm>
#include <map>

#include "base/render.h"
#include "formats/expansion.h"
#include "formats/json/json_parser.h"
#include "formats/json/logical_types.h"

namespace hotspring::protobuf {
namespace {

using FieldDescriptor = pb::FieldDescriptor;

// What a parsed message takes in memory, roughly.
constexpr std::size_t kBytesOfField = 16;
constexpr std::size_t kFieldsOfHeading = 4;

std::unexpected<Error> not_of_type(const pb::Descriptor& type, std::string_view cause) {
  return fail(Code::invalid_input, "the Protobuf data does not fit '{}': {}", type.full_name(),
              cause);
}

// Finds what the library's parser would meet with no cause, or with no bound on its memory: two
// bytes make a message, which has room for all its fields.
struct Preflight {
  const Limits& limits;
  std::size_t memory = 0;

  Result<void> message(const pb::Descriptor& type, ByteReader& bytes, std::size_t depth) {
    if (depth > std::min(limits.depth, kDeepestJson)) {
      return fail(Code::limit_exceeded, "{}", too_deep(limits));
    }
    memory += kBytesOfField * (kFieldsOfHeading + type.field_count());
    if (memory > most_decoded_bytes(limits) / 4) {
      return fail(Code::limit_exceeded, "{}", too_large(limits));
    }
    while (!bytes.at_end()) {
      const std::uint64_t tag = bytes.varint();
      const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
      const pb::Descriptor* inner = field != nullptr ? field->message_type() : nullptr;
      enum : std::uint8_t { varint, fixed64, sized, group, group_end, fixed32 };
      switch (tag & 7) {
        case varint:
          bytes.varint();
          break;
        case fixed64:
        case fixed32:
          bytes.bytes((tag & 7) == fixed64 ? 8 : 4);
          break;
        case sized:
          if (const std::string_view part = bytes.sized(); field != nullptr) {
            HS_TRY(sized_value(*field, part, depth));
          }
          break;
        case group:
          HS_TRY(message(inner != nullptr ? *inner : type, bytes, depth + 1));
          break;
        case group_end:
          return {};
        default:
          return not_of_type(type, "a field has an unknown wire type");
      }
    }
    if (!bytes.ok()) return not_of_type(type, "it ends too soon");
    return {};
  }

  Result<void> sized_value(const FieldDescriptor& field, std::string_view part, std::size_t depth) {
    if (ByteReader inner(part); field.message_type() != nullptr) {
      return message(*field.message_type(), inner, depth + 1);
    }
    if (!field.requires_utf8_validation() || is_utf8(part)) return {};
    return not_of_type(*field.containing_type(), fmt::format("'{}' is not UTF-8", field.name()));
  }
};

// One value of a field: the item at `index`, if it is repeated.
struct Slot {
  const pb::Message& message;
  const FieldDescriptor* field;
  int index = 0;

  template <class One, class Item>
  decltype(auto) get(One one, Item item) const {
    const pb::Reflection& reflection = *message.GetReflection();
    return field->is_repeated() ? (reflection.*item)(message, field, index)
                                : (reflection.*one)(message, field);
  }

  std::int32_t int32() const {
    return get(&pb::Reflection::GetInt32, &pb::Reflection::GetRepeatedInt32);
  }
  std::string text() const {
    return get(&pb::Reflection::GetString, &pb::Reflection::GetRepeatedString);
  }
  const pb::Message& inner() const {
    const pb::Reflection& reflection = *message.GetReflection();
    return field->is_repeated() ? reflection.GetRepeatedMessage(message, field, index)
                                : reflection.GetMessage(message, field);
  }
};

// Whether its first fields are single values of these types. A schema may reuse any name.
bool starts_with_fields(const pb::Descriptor& type,
                        std::initializer_list<FieldDescriptor::CppType> wanted) {
  int place = 0;
  return std::cmp_greater_equal(type.field_count(), wanted.size()) &&
         std::ranges::all_of(wanted, [&](FieldDescriptor::CppType each) {
           const FieldDescriptor& field = *type.field(place++);
           return field.cpp_type() == each && !field.is_repeated();
         });
}

struct JsonWriter {
  const Limits& limits;
  std::string& json;

  bool is_full() const { return json.size() > limits.event; }

  void members(const pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    json += '{';
    for (int i = 0; i < type.field_count() && !is_full(); ++i) {
      const FieldDescriptor* field = type.field(i);
      if (i > 0) json += ',';
      append_json_string(json, field->name());
      json += ':';
      if (field->is_repeated()) {
        items(message, field);
      } else if (!field->has_presence() || field->has_default_value() ||
                 message.GetReflection()->HasField(message, field)) {
        value({message, field});
      } else {
        json += "null";
      }
    }
    json += '}';
  }

  void items(const pb::Message& message, const FieldDescriptor* field) {
    const int count = message.GetReflection()->FieldSize(message, field);
    if (field->is_map()) return entries(message, field, count);
    json += '[';
    for (int i = 0; i < count && !is_full(); ++i) {
      if (i > 0) json += ',';
      value({message, field, i});
    }
    json += ']';
  }

  // In order of key, since the library's order differs from run to run.
  void entries(const pb::Message& message, const FieldDescriptor* field, int count) {
    const pb::Descriptor& entry_type = *field->message_type();
    std::map<std::string, const pb::Message*> sorted;
    for (int i = 0; i < count; ++i) {
      const pb::Message& entry = Slot{message, field, i}.inner();
      std::string key;
      JsonWriter{limits, key}.value({entry, entry_type.map_key()});
      sorted[key.starts_with('"') ? key : to_json(Datum::string(key))] = &entry;
    }
    json += '{';
    for (const auto& [key, entry] : sorted) {
      if (is_full()) break;
      if (!json.ends_with('{')) json += ',';
      json.append(key).append(":");
      value({*entry, entry_type.map_value()});
    }
    json += '}';
  }

  void value(const Slot& slot) {
    using R = pb::Reflection;
    const auto number = [&](auto whole) { json += std::to_string(whole); };
    switch (slot.field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_INT32:
        return number(slot.int32());
      case FieldDescriptor::CPPTYPE_INT64:
        return number(slot.get(&R::GetInt64, &R::GetRepeatedInt64));
      case FieldDescriptor::CPPTYPE_UINT32:
        return number(slot.get(&R::GetUInt32, &R::GetRepeatedUInt32));
      case FieldDescriptor::CPPTYPE_UINT64:
        return number(slot.get(&R::GetUInt64, &R::GetRepeatedUInt64));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return append_json(json, Datum::float64(slot.get(&R::GetDouble, &R::GetRepeatedDouble)));
      case FieldDescriptor::CPPTYPE_FLOAT:
        return append_float32(json, slot.get(&R::GetFloat, &R::GetRepeatedFloat));
      case FieldDescriptor::CPPTYPE_BOOL:
        return append_json(json, Datum::boolean(slot.get(&R::GetBool, &R::GetRepeatedBool)));
      case FieldDescriptor::CPPTYPE_ENUM: {
        const int code = slot.get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
        const pb::EnumValueDescriptor* known = slot.field->enum_type()->FindValueByNumber(code);
        return known != nullptr ? append_json_string(json, known->name()) : number(code);
      }
      case FieldDescriptor::CPPTYPE_STRING:
        return append_binary(json, slot.text());
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return nested(slot.inner());
    }
  }

  void nested(const pb::Message& message) {
    constexpr auto kInt32 = FieldDescriptor::CPPTYPE_INT32;
    constexpr auto kString = FieldDescriptor::CPPTYPE_STRING;
    const pb::Descriptor& type = *message.GetDescriptor();
    const std::string_view name = type.full_name();
    const auto part = [&](int place) { return Slot{message, type.field(place)}; };
    if (type.is_placeholder()) {
      append_unreadable(json, fmt::format("the registry does not define {}", name));
    } else if (name == "confluent.type.Decimal" &&
               starts_with_fields(type, {kString, FieldDescriptor::CPPTYPE_UINT32, kInt32})) {
      append_decimal(json, part(0).text(), part(2).int32());
    } else if (type.file()->name() == "google/protobuf/wrappers.proto" ||
               (name == "google.type.Decimal" && starts_with_fields(type, {kString}))) {
      value(part(0));
    } else if (name == "google.type.Date" && starts_with_fields(type, {kInt32, kInt32, kInt32})) {
      json +=
          fmt::format(R"("{:04}-{:02}-{:02}")", part(0).int32(), part(1).int32(), part(2).int32());
    } else if (is_well_known(type.file()->name()) && name != "google.protobuf.Any") {
      well_known(message);
    } else {
      members(message);
    }
  }

  void well_known(const pb::Message& message) {
    std::string text;
    if (const absl::Status done = pb::json::MessageToJsonString(message, &text); !done.ok()) {
      return append_unreadable(json, done.message());
    }
    json += text.empty() ? "null" : text;  // the library gives nothing for a Value that is not set
  }
};

}  // namespace

bool is_well_known(std::string_view file) {
  return file.starts_with("google/protobuf/") &&
         pb::DescriptorPool::generated_pool()->FindFileByName(file) != nullptr;
}

Result<void> decode_message(const pb::Message& prototype, std::string_view bytes,
                            const Limits& limits, std::string& json) {
  const pb::Descriptor& type = *prototype.GetDescriptor();
  ByteReader reader(bytes);
  HS_TRY(Preflight{limits}.message(type, reader, 1));
  const std::unique_ptr<pb::Message> message(prototype.New());
  pb::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
  input.SetRecursionLimit(kDeepestJson);
  if (!message->MergePartialFromCodedStream(&input) || !input.ConsumedEntireMessage()) {
    return not_of_type(type, "it cannot be parsed");
  }
  json.clear();
  JsonWriter writer{limits, json};
  writer.members(*message);
  if (writer.is_full()) return fail(Code::limit_exceeded, "{}", too_large(limits));
  return {};
}

}  // namespace hotspring::protobuf
