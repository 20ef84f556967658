#include "events/dead_letters.h"

#include <charconv>

#include "base/datum.h"
#include "base/hash.h"
#include "base/render.h"
#include "base/stored_time.h"

namespace hotspring {
namespace {

constexpr const char* kAllLetters = "all";

std::optional<std::uint64_t> parse_id(std::string_view text) {
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id, 16);
  if (text.size() != 16 || error != std::errc{} || end != text.end()) return std::nullopt;
  return id;
}

Result<DeadLetter> decode(std::string_view bytes) {
  ByteReader reader(bytes);
  DeadLetter letter;
  letter.form = static_cast<DeadLetter::Form>(reader.byte());
  letter.source = reader.sized();
  letter.reason = reader.sized();
  letter.event = reader.sized();
  letter.occurrence = reader.varint();
  letter.received = read_time(reader);
  letter.options = reader.rest();
  if (!reader.ok() || letter.form > DeadLetter::Form::attributes)
    return damaged(Table::dead_letters);
  return letter;
}

}  // namespace

std::uint64_t DeadLetter::id() const {
  if (form == Form::cloud_event && occurrence != 0) return occurrence;
  // A CloudEvent's source follows from the definitions, so it is no part of what the event is.
  return stable_hash(event,
                     form == Form::cloud_event ? 0 : stable_hash(source + options, occurrence));
}

std::string DeadLetter::id_text() const { return fmt::format("{:016x}", id()); }

Mutation keep_letter(const DeadLetter& letter) {
  std::string value(1, static_cast<char>(letter.form));
  put_sized(value, letter.source);
  put_sized(value, letter.reason);
  put_sized(value, letter.event);
  put_varint(value, letter.occurrence);
  put_signed(value, to_micros(letter.received));
  value += letter.options;
  return {Table::dead_letters, kAllLetters, sortable(letter.id()), std::move(value)};
}

Mutation remove_letter(std::uint64_t id) {
  return {Table::dead_letters, kAllLetters, sortable(id)};
}

Task<Result<DeadLetterPage>> list_dead_letters(Store& store, std::string cursor,
                                               std::size_t limit) {
  Scan scan{.table = Table::dead_letters, .partition = kAllLetters, .max_rows = limit};
  if (!cursor.empty()) {
    const auto after = parse_id(cursor);
    if (!after) {
      co_return fail(Code::invalid_input, "{} is not a cursor of the dead letters",
                     excerpt(Datum::string(cursor)));
    }
    scan.from = key_after(sortable(*after));
  }
  HS_CO_LET(const Page page, co_await scan_page(store, scan));
  DeadLetterPage result;
  for (const Row& row : page.rows) {
    HS_CO_LET(result.letters.emplace_back(), decode(row.value));
  }
  if (page.more) result.next = result.letters.back().id_text();
  co_return result;
}

Task<Result<void>> discard_dead_letter(Store& store, std::string id) {
  if (const auto number = parse_id(id)) {
    HS_CO_LET(const auto stored,
              co_await read_one(store, Table::dead_letters, kAllLetters, sortable(*number)));
    if (stored) co_return co_await write_one(store, remove_letter(*number), Durability::synced);
  }
  co_return fail(Code::not_found, "there is no dead letter {}", excerpt(Datum::string(id)));
}

}  // namespace hotspring
