// Avro and Protobuf: schemas, and values by a schema that has every kind of type.
#include <array>

#include "formats/avro/decode.h"
#include "formats/json/json_parser.h"
#include "formats/protobuf/schema.h"
#include "fuzz/targets/target.h"

namespace hotspring::fuzz {
namespace {

constexpr std::string_view kAvroSchema = R"({"type": "record", "name": "Node", "fields": [
  {"name": "ok", "type": "boolean"},
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
  {"name": "ratio", "type": "float"},
  {"name": "rate", "type": "double"},
  {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
  {"name": "code", "type": {"type": "fixed", "name": "Code", "size": 2}},
  {"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["a", "b"]}},
  {"name": "sizes", "type": {"type": "array", "items": "int"}},
  {"name": "tags", "type": {"type": "map", "values": "string"}},
  {"name": "next", "type": ["null", "Node"]}]})";

constexpr std::string_view kProtoSchema = R"(syntax = "proto3";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/type/date.proto";
message Node {
  enum Kind { A = 0; B = 1; }
  string name = 1;
  repeated sint64 sizes = 2;
  map<string, float> rates = 3;
  google.protobuf.Timestamp at = 4;
  google.protobuf.Value any = 5;
  google.type.Date day = 6;
  oneof more { Kind kind = 7; Node next = 8; bytes raw = 9; uint64 count = 10; }
})";

// Small, so that a value of endless empty items ends soon.
constexpr Limits kValueLimits{.event = 16 * kKiB};

// What follows a decoder may refuse its JSON only for being past a limit.
bool gives_json(const Result<void>& decoded, const std::string& json) {
  if (!decoded) return false;
  JsonParser parser(kValueLimits);
  const auto parsed = parser.standard(json);
  require(parsed || parsed.error().code == Code::limit_exceeded, "a decoded value is JSON");
  return true;
}

std::string avro_node(bool has_next) {
  std::string node = "\x01";
  put_signed(node, 1'773'144'000'000);
  node += "abcd12345678\x04\x04\xd2xy\x02";
  for (const int count : {2, 7, -7, 0, 1}) put_signed(node, count);
  node += "\x02k\x02v";
  for (const int count : {0, has_next ? 1 : 0}) put_signed(node, count);
  return has_next ? node + avro_node(false) : node;
}

Result<avro::Schema> parse_avro(std::string_view text) {
  return avro::Schema::parse(std::array{std::string(text)});
}

bool decode_avro(const avro::Schema& schema, std::string_view value) {
  ByteReader bytes(value);
  std::string json;
  return gives_json(avro::decode(schema.root(), bytes, kValueLimits.event, kValueLimits, json),
                    json);
}

std::string protobuf_field(int number, std::string_view bytes) {
  std::string field(1, static_cast<char>((number << 3) | 2));
  put_sized(field, bytes);
  return field;
}

std::string protobuf_node(bool has_next) {
  return protobuf_field(1, "ann") + protobuf_field(2, "\x02\x03") +
         protobuf_field(3, protobuf_field(1, "k") + "\x15wxyz") +
         protobuf_field(4, "\x08\x64\x10\x05") +
         protobuf_field(5, has_next ? protobuf_field(3, "text") : "") +
         protobuf_field(6, "\x08\xea\x0f\x10\x03\x18\x0a") +
         (has_next ? protobuf_field(8, protobuf_node(false)) : "\x38\x01");
}

Result<protobuf::Schema> parse_protobuf(std::string_view text) {
  return protobuf::Schema::parse(std::array{protobuf::File{"node.proto", std::string(text)}});
}

bool decode_protobuf(const protobuf::Schema& schema, std::string_view value) {
  std::string json;
  return gives_json(schema.decode(std::array<std::int64_t, 1>{0}, value, kValueLimits, json), json);
}

template <auto Parse, auto Decode, auto Node, const std::string_view& Text>
std::array<Target, 2> format_targets(std::string_view of_schemas, std::string_view of_values) {
  return {Target{of_schemas, [] { return Seeds{std::string(Text)}; },
                 [](std::string_view input) {
                   const auto schema = Parse(input);
                   if (schema) Decode(*schema, Node(true));
                   return schema.has_value();
                 },
                 300},
          Target{of_values, [] { return Seeds{Node(false), Node(true)}; },
                 [](std::string_view input) {
                   static const auto kSchema = Parse(Text);
                   return Decode(kSchema.value(), input);
                 }}};
}

}  // namespace

std::vector<Target> schema_targets() {
  std::vector<Target> targets;
  targets.append_range(
      format_targets<parse_avro, decode_avro, avro_node, kAvroSchema>("avro_schema", "avro_value"));
  targets.append_range(format_targets<parse_protobuf, decode_protobuf, protobuf_node, kProtoSchema>(
      "protobuf_schema", "protobuf_value"));
  return targets;
}

}  // namespace hotspring::fuzz
