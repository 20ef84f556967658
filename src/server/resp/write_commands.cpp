#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "server/resp/attributes.h"
#include "server/resp/values.h"

// Commands that change attributes by name. Each checks all its changes before it makes the first.
namespace hotspring::resp {
namespace {

// As in a Redis hash, a field that is written loses its own expiry, and the key keeps its one.
Result<void> store(const Call& call, const Target& target, std::string_view name,
                   std::string_view text) {
  return call.edit->set(target.slot, name, value_to_write(target, name, text),
                        target.reading->key_expiry());
}

Result<void> check_store(const Call& call, const Target& target, std::string_view name,
                         std::string_view text) {
  return call.edit->check(target.slot, name, value_to_write(target, name, text));
}

// Gives how many of the fields are new.
Result<std::int64_t> store_pairs(const Call& call) {
  if (call.args.size() % 2 != 0) return wrong_arity(call.args);
  const Target& target = call.target();
  std::vector<std::size_t> names;
  names.reserve(call.args.size() / 2);
  for (std::size_t i = 2; i < call.args.size(); i += 2) {
    HS_TRY(check_store(call, target, call.args[i], call.args[i + 1]));
    names.push_back(i);
  }
  // A reading keeps them in this order, and so adds each at its end.
  std::ranges::sort(names, {}, [&](std::size_t i) { return std::pair(call.args[i], i); });
  const std::int64_t before = std::ssize(target.reading->attributes());
  for (const std::size_t i : names) HS_TRY(store(call, target, call.args[i], call.args[i + 1]));
  return std::ssize(target.reading->attributes()) - before;
}

Result<void> hset(const Call& call) {
  HS_LET(const std::int64_t added, store_pairs(call));
  call.reply.integer(added);
  return {};
}

Result<void> hmset(const Call& call) {
  HS_TRY(store_pairs(call));
  call.reply.ok();
  return {};
}

Result<void> store_if_absent(const Call& call, std::string_view name) {
  const Target& target = call.target();
  HS_TRY(check_store(call, target, name, call.args.back()));
  const bool absent = target.reading->attribute(name).is_null();
  call.reply.integer(absent ? 1 : 0);
  return absent ? store(call, target, name, call.args.back()) : Result<void>{};
}

Result<void> hsetnx(const Call& call) { return store_if_absent(call, call.args[2]); }
Result<void> setnx(const Call& call) { return store_if_absent(call, call.target().field); }

Result<void> mset(const Call& call) {
  if (call.args.size() % 2 == 0) return wrong_arity(call.args);
  const auto value = [&](std::size_t i) { return call.args[2 + 2 * i]; };
  for (std::size_t i = 0; i < call.targets.size(); ++i) {
    HS_TRY(check_store(call, call.targets[i], call.targets[i].field, value(i)));
  }
  for (std::size_t i = 0; i < call.targets.size(); ++i) {
    HS_TRY(store(call, call.targets[i], call.targets[i].field, value(i)));
  }
  call.reply.ok();
  return {};
}

Result<void> hdel(const Call& call) {
  const Target& target = call.target();
  const Args names = call.args.subspan(2);
  for (const std::string_view name : names) HS_TRY(call.edit->check(target.slot, name, Datum{}));
  std::int64_t removed = 0;
  for (const std::string_view name : names) {
    if (!target.reading->attribute(name).is_null()) ++removed;
    HS_TRY(call.edit->set(target.slot, name, Datum{}));
  }
  call.reply.integer(removed);
  return {};
}

Result<void> del(const Call& call) {
  for (const Target& target : call.targets) HS_TRY(check_writable(call, target));
  std::int64_t removed = 0;
  for (const Target& target : call.targets) {
    if (!attributes_of(target).empty()) ++removed;
    HS_TRY(remove_attributes(call, target));
  }
  call.reply.integer(removed);
  return {};
}

// The field that an increment starts from, whose expiry it keeps.
struct Counter {
  std::string text = "0";
  Time expires;
};

Counter counter_of(const Call& call) {
  const Reading& reading = *call.target().reading;
  const std::span<const Attribute> found = attribute_named(reading, call.args[2]);
  if (found.empty()) return {.expires = reading.key_expiry()};
  std::string scratch;
  std::string_view text = text_of(found.front().value, scratch);
  // A declared float64 or decimal that was written as 5 reads as 5.0 or 5.00.
  if (found.front().value.is_number() && is_declared(call.target(), call.args[2])) {
    const std::size_t last = text.find_last_not_of('0');
    if (last != text.npos && text[last] == '.') text = text.substr(0, last);
  }
  return {std::string(text), found.front().expires};
}

Result<void> hincrby(const Call& call) {
  HS_LET(const std::int64_t step, integer_argument(call.args[3]));
  const Counter counter = counter_of(call);
  const std::optional<std::int64_t> start = parse_integer(counter.text);
  if (!start) return fail(Code::invalid_input, "hash value is not an integer");
  std::int64_t sum = 0;
  if (__builtin_add_overflow(*start, step, &sum)) {
    return fail(Code::invalid_input, "increment or decrement would overflow");
  }
  call.reply.integer(sum);
  return call.edit->set(call.target().slot, call.args[2], Datum::int64(sum), counter.expires);
}

std::optional<long double> parse_real(const std::string& text) {
  if (text.empty() || absl::ascii_isspace(text.front())) return std::nullopt;
  char* end = nullptr;
  const long double real = std::strtold(text.c_str(), &end);
  if (end != text.data() + text.size() || std::isnan(real)) return std::nullopt;
  return real;
}

// Redis adds in extended precision and keeps 17 decimals, which makes 0.1 + 0.2 come to 0.3.
Result<void> hincrbyfloat(const Call& call) {
  const std::optional<long double> step = parse_real(std::string(call.args[3]));
  if (!step) return fail(Code::invalid_input, "value is not a valid float");
  if (std::isinf(*step)) return fail(Code::invalid_input, "value is NaN or Infinity");
  const Counter counter = counter_of(call);
  const std::vector<Field>& declared = call.target().owner.entity->attributes;
  if (const auto index = index_named(declared, call.args[2]);
      index && declared[*index].type.kind == Kind::decimal && !declared[*index].type.list) {
    HS_LET(const Datum total, add_to_decimal(call.target().reading->attribute(call.args[2]),
                                             call.args[3], declared[*index].type));
    call.reply.value(total);
    return call.edit->set(call.target().slot, call.args[2], total, counter.expires);
  }
  const std::optional<long double> start = parse_real(counter.text);
  if (!start) return fail(Code::invalid_input, "hash value is not a float");
  if (!std::isfinite(*start + *step)) {
    return fail(Code::invalid_input, "increment would produce NaN or Infinity");
  }
  std::string sum = fmt::format("{:.17f}", *start + *step);
  sum.erase(sum.find_last_not_of('0') + 1);
  if (sum.ends_with('.')) sum.pop_back();
  if (sum == "-0") sum = "0";
  call.reply.bulk(sum);
  const Datum value = value_to_write(call.target(), call.args[2], sum);
  return call.edit->set(call.target().slot, call.args[2], value, counter.expires);
}

}  // namespace

std::span<const Command> write_commands() {
  using enum Command::Effect;
  using enum Command::Fields;
  static constexpr auto kCommands = std::to_array<Command>({
      Command{"hset", -4, hset, write}.touching(paired),
      Command{"hmset", -4, hmset, write}.touching(paired),
      Command{"hsetnx", 4, hsetnx, write}.touching(one),
      Command{"hdel", -3, hdel, write}.touching(listed),
      // Their replies give the stored value away.
      Command{"hincrby", 4, hincrby, write}.touching(one).needing(always<Need::read_and_write>),
      Command{"hincrbyfloat", 4, hincrbyfloat, write}.touching(one).needing(
          always<Need::read_and_write>),
      {"setnx", 3, setnx, write, KeyForm::field},
      {"mset", -3, mset, write, KeyForm::field, 2},
      {"del", -2, del, write, KeyForm::either, 1},
      {"unlink", -2, del, write, KeyForm::either, 1},
  });
  return kCommands;
}

}  // namespace hotspring::resp
