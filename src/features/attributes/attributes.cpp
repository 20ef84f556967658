#include "features/attributes/attributes.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

#include "base/event.h"
#include "base/row_check.h"

namespace hotspring {
namespace {

constexpr std::string_view kSourcePrefix = "_attributes/";

// A column for each kind, so that the cold table is typed. JSON is kept as text.
constexpr std::array kValueKinds{Kind::boolean, Kind::int64, Kind::float64, Kind::string,
                                 Kind::json};

// Set in the stored sequence of a direct write.
constexpr std::uint64_t kDirectBit = std::uint64_t{1} << 63;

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
  const auto sequence = static_cast<std::uint64_t>(read_datum(row).as_int64());
  attribute.sequence = sequence & ~kDirectBit;
  attribute.direct = (sequence & kDirectBit) != 0;
  return attribute;
}

class LastWrites final : public State {
 public:
  explicit LastWrites(std::shared_ptr<const AttributeTypes> types) : types_(std::move(types)) {}

  void add(std::span<const Sample> samples) override {
    for (const Sample& sample : samples) keep({sample.time, sample.id}, sample.value.bytes());
  }

  void merge(const State& other) override {
    static_cast<const LastWrites&>(other).for_each_write(
        [this](const Write& write) { keep(write.identity, write.row); });
  }

  void clear() override {
    by_name_.clear();
    text_bytes_ = 0;
    last_sequence_ = 0;
  }

  Result<void> finalize(std::string& out) const override {
    std::string items;
    std::string converted;
    if (!by_name_.empty() || last_sequence_ != 0)
      put_datum(items, Datum::int64(static_cast<std::int64_t>(last_sequence_)));
    for (const auto& [name, writes] : by_name_) {
      const Attribute attribute = writes.last().attribute();
      if (attribute.value.is_null()) continue;
      for (const Datum item :
           {Datum::string(name), types_->read(name, attribute.value, converted),
            Datum::timestamp(attribute.written), Datum::timestamp(attribute.expires)}) {
        put_datum(items, item);
      }
    }
    put_datum(out, Datum::list(items));
    return {};
  }

  void encode(std::string& out) const override {
    std::string events;
    for_each_write([&](const Write& write) {
      const auto [time, id] = write.identity;
      put_event(events, {time, id, time, write.row});
    });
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
    return sizeof *this + (by_name_.size() * (64 + sizeof(Writes))) + text_bytes_;
  }

  // As finalize_named, before the finalizing.
  static LastWrites of_names(std::span<const State* const> states,
                             std::span<const std::string_view> names,
                             const std::function<bool(const Attribute&)>& is_set) {
    LastWrites named(of(states.front()).types_);
    for (const State* state : states) {
      named.last_sequence_ = std::max(named.last_sequence_, of(state).last_sequence_);
    }
    named.take(states, "");
    const bool wants_another = is_set && named.holds(is_set);
    for (const std::string_view name : names) named.take(states, name);
    if (wants_another) named.take_another(states, is_set);
    return named;
  }

 private:
  struct Write {
    Identity identity{kDawn, 0};
    std::uint64_t sequence = 0;
    std::string row;  // empty if there is no write

    auto by_time() const { return std::tuple(identity.first, sequence, identity.second); }
    auto by_sequence() const { return std::tuple(sequence, identity); }
    Attribute attribute() const { return attribute_of_event({identity.first, 0, {}, row}); }
  };

  // A direct write may yet give way to one with an earlier time, which the loaded one then beats.
  struct Writes {
    Write direct;
    Write loaded;

    const Write& last() const { return direct.by_time() < loaded.by_time() ? loaded : direct; }

    template <class Visit>
    void for_each(const Visit& visit) const {
      if (!direct.row.empty()) visit(direct);
      if (!loaded.row.empty()) visit(loaded);
    }
  };

  static const LastWrites& of(const State* state) { return static_cast<const LastWrites&>(*state); }

  template <class Visit>
  void for_each_write(const Visit& visit) const {
    for (const auto& [name, writes] : by_name_) writes.for_each(visit);
  }

  void take(std::span<const State* const> states, std::string_view name) {
    for (const State* state : states) {
      const auto found = of(state).by_name_.find(name);
      if (found == of(state).by_name_.end()) continue;
      found->second.for_each([this](const Write& write) { keep(write.identity, write.row); });
    }
  }

  // For any of its attributes, as their declared types.
  bool holds(const std::function<bool(const Attribute&)>& test) const {
    return std::ranges::any_of(by_name_ | std::views::values, [&](const Writes& writes) {
      Attribute attribute = writes.last().attribute();
      std::string converted;
      attribute.value = types_->read(attribute.name, attribute.value, converted);
      return test(attribute);
    });
  }

  // From the greatest name down, since names that are times or numbers go from the least up.
  void take_another(std::span<const State* const> states,
                    const std::function<bool(const Attribute&)>& is_set) {
    LastWrites one(types_);
    for (const State* state : states) {
      for (const std::string& name : of(state).by_name_ | std::views::keys | std::views::reverse) {
        if (by_name_.contains(name)) continue;
        one.clear();
        one.take(states, name);
        if (one.holds(is_set)) return merge(one);
      }
    }
  }

  void keep(Identity identity, std::string_view row) {
    ByteReader reader(row);
    const Attribute attribute = read_columns(reader, identity.first);
    const Write next{identity, attribute.sequence != 0 ? attribute.sequence : identity.second};
    auto named = by_name_.lower_bound(attribute.name);
    if (named == by_name_.end() || named->first != attribute.name) {
      named = by_name_.emplace_hint(named, attribute.name, Writes{});
      text_bytes_ += attribute.name.size();
    }
    Writes& writes = named->second;
    Write& held = attribute.direct ? writes.direct : writes.loaded;
    const bool wins = attribute.direct ? held.by_sequence() < next.by_sequence()
                                       : held.by_time() < next.by_time();
    if (!wins) return;
    held.identity = identity;
    held.sequence = next.sequence;
    text_bytes_ += row.size() - held.row.size();
    held.row = row;
    if (attribute.direct) last_sequence_ = std::max(last_sequence_, attribute.sequence);
  }

  std::shared_ptr<const AttributeTypes> types_;
  std::map<std::string, Writes, std::less<>> by_name_;
  std::size_t text_bytes_ = 0;  // of the names and the rows
  std::uint64_t last_sequence_ = 0;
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
  const auto sequence =
      static_cast<std::int64_t>(attribute.sequence | (attribute.direct ? kDirectBit : 0));
  put_datum(row, sequence == 0 ? Datum{} : Datum::int64(sequence));
  return row;
}

Attribute attribute_of_row(std::string_view row, Time written) {
  ByteReader reader(row);
  read_datum(reader);
  return read_columns(reader, written);
}

Attribute attribute_of_event(const Event& event) {
  ByteReader row(event.row);
  return read_columns(row, event.time);
}

std::unique_ptr<State> make_attribute_state(std::shared_ptr<const AttributeTypes> types) {
  return std::make_unique<LastWrites>(std::move(types));
}

void finalize_named(std::span<const State* const> states, std::span<const std::string_view> names,
                    const std::function<bool(const Attribute&)>& is_set, std::string& out) {
  std::ignore = LastWrites::of_names(states, names, is_set).finalize(out);
}

std::vector<Attribute> direct_writes_in(std::string_view encoded) {
  std::vector<Attribute> writes;
  for_each_event(ByteReader(encoded).sized(), [&](const Event& event) {
    const Attribute write = attribute_of_event(event);
    if (write.direct) writes.push_back(write);
  });
  return writes;
}

}  // namespace hotspring
