#include "features/attributes.h"

#include <array>
#include <map>

#include "base/event.h"
#include "base/row_check.h"

namespace hotspring {
namespace {

constexpr std::string_view kSourcePrefix = "_attributes/";

// A column for each kind, so that the cold table is typed. JSON is kept as text.
constexpr std::array kValueKinds{Kind::boolean, Kind::int64, Kind::float64, Kind::string,
                                 Kind::json};

// Reads what follows the key.
Attribute read_columns(ByteReader& row, Time written) {
  Attribute attribute{read_datum(row).bytes(), {}, written};
  if (const Datum expires = read_datum(row); !expires.is_null()) {
    attribute.expires = expires.as_time();
  }
  for (const Kind kind : kValueKinds) {
    const Datum value = read_datum(row);
    if (!value.is_null()) attribute.value = kind == Kind::json ? Datum::json(value.bytes()) : value;
  }
  attribute.sequence = static_cast<std::uint64_t>(read_datum(row).as_int64());
  return attribute;
}

class LastWrites final : public State {
 public:
  void add(std::span<const Sample> samples) override {
    for (const Sample& sample : samples) keep({sample.time, sample.id}, sample.value.bytes());
  }

  void merge(const State& other) override {
    for (const auto& [name, write] : static_cast<const LastWrites&>(other).by_name_) {
      keep(write.identity, write.row);
    }
  }

  void clear() override { by_name_.clear(); }

  Result<void> settle(std::string& out) const override {
    std::string items;
    for (const auto& [name, write] : by_name_) {
      ByteReader row(write.row);
      const Attribute attribute = read_columns(row, write.identity.first);
      if (attribute.value.is_null()) continue;
      for (const Datum item :
           {Datum::string(name), attribute.value, Datum::timestamp(attribute.written),
            Datum::timestamp(attribute.expires)}) {
        put_datum(items, item);
      }
    }
    put_datum(out, Datum::list(items));
    return {};
  }

  void encode(std::string& out) const override {
    std::string events;
    for (const auto& [name, write] : by_name_) {
      const auto [time, id] = write.identity;
      put_event(events, {time, id, time, write.row});
    }
    put_sized(out, events);
  }

  void decode(ByteReader& reader) override {
    clear();
    static const std::vector<Field> kFields = attribute_timeline("").fields;
    const auto restore = [&](const Event& event) {
      if (!is_row_of(kFields, event.row)) return reader.mark_damaged();
      keep(event.identity(), event.row);
    };
    if (!for_each_event(reader.sized(), restore)) reader.mark_damaged();
  }

  std::size_t bytes() const override {
    std::size_t total = sizeof *this;
    for (const auto& [name, write] : by_name_) total += 128 + name.size() + write.row.size();
    return total;
  }

 private:
  struct Write {
    Identity identity{kDawn, 0};
    WriteOrder order{kDawn, 0, 0};
    std::string row;
  };

  void keep(Identity identity, std::string_view row) {
    ByteReader reader(row);
    const Attribute attribute = read_columns(reader, identity.first);
    const WriteOrder order = write_order(attribute, identity.second);
    Write& write = by_name_[std::string(attribute.name)];
    if (write.order < order) write = {identity, order, std::string(row)};
  }

  std::map<std::string, Write> by_name_;
};

}  // namespace

Source attribute_source(std::string_view entity) {
  Source source{.name = fmt::format("{}{}", kSourcePrefix, entity)};
  source.fields = {
      {"key", {Kind::string}}, {"name", {Kind::string}}, {"expires", {Kind::timestamp}}};
  for (const Kind kind : kValueKinds) {
    source.fields.push_back(
        {type_name({kind}) + "_value", {kind == Kind::json ? Kind::string : kind}});
  }
  source.fields.push_back({"sequence", {Kind::int64}});
  return source;
}

bool is_attribute_source(std::string_view source) { return source.starts_with(kSourcePrefix); }

TimelineSpec attribute_timeline(std::string_view entity) {
  const Source source = attribute_source(entity);
  return {.entity = std::string(entity),
          .source = source.name,
          .key = {source.fields.front()},
          .fields = {source.fields.begin() + 1, source.fields.end()}};
}

std::string attribute_row(std::string_view key, const Attribute& attribute) {
  std::string row;
  put_datum(row, Datum::string(key));
  put_datum(row, Datum::string(attribute.name));
  put_datum(row, attribute.expires == kNever ? Datum{} : Datum::timestamp(attribute.expires));
  for (const Kind kind : kValueKinds) {
    const Datum value = attribute.value.kind() == kind ? attribute.value : Datum{};
    put_datum(row, value.kind() == Kind::json ? Datum::string(value.bytes()) : value);
  }
  const auto sequence = static_cast<std::int64_t>(attribute.sequence);
  put_datum(row, sequence == 0 ? Datum{} : Datum::int64(sequence));
  return row;
}

Attribute attribute_of_row(std::string_view row, Time written) {
  ByteReader reader(row);
  read_datum(reader);
  return read_columns(reader, written);
}

std::unique_ptr<State> make_attribute_state() { return std::make_unique<LastWrites>(); }

Attribute read_attribute(ByteReader& settled) {
  return {read_datum(settled).bytes(), read_datum(settled), read_datum(settled).as_time(),
          read_datum(settled).as_time()};
}

}  // namespace hotspring
