#include "cli/commands/offline/typed_events.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <algorithm>

#include "events/repairs/comparison.h"

namespace hotspring::cli {
namespace {

std::size_t hash_of_identity(const Identity& identity) {
  return absl::HashOf(to_micros(identity.first), identity.second);
}

// Of an event that has several, the delivery that counts.
struct FirstDelivery {
  std::uint64_t number = 0;  // among the accepted rows, from 1
  Time arrived;
  std::string row;
  Time untimed_at;  // an event with no time of its own takes the arrival of its first row
};

}  // namespace

// Deliveries of a version may differ in time.
Identity TypedEvents::identity_of(const Event& event) const {
  return {source_.versioning ? kNever : event.time, event.id};
}

Result<TypedEvents::Chunk> TypedEvents::write(std::string_view events) {
  const Chunk chunk{file_.size(), events.size()};
  HS_TRY(file_.append(events));
  return chunk;
}

Result<std::string> TypedEvents::load(const Chunk& chunk) const {
  std::string events(chunk.size, '\0');
  HS_TRY(file_.read(chunk.offset, {events.data(), events.size()}));
  return events;
}

Result<void> TypedEvents::add(Place last, std::string_view events) {
  std::vector<std::size_t> hashes;
  if (!source_.id.empty()) {  // otherwise rows with one identity are the same
    for_each_event(events, [&](const Event& event) {
      hashes.push_back(hash_of_identity(identity_of(event)));
    });
  }
  const std::scoped_lock lock(mutex_);
  HS_LET(chunks_.emplace_back(), write(events));
  chunks_.back().last = last;
  for (const std::size_t hash : hashes) hashes_.at(hash % hashes_.size()).push_back(hash);
  return {};
}

absl::flat_hash_set<std::size_t> TypedEvents::take_repeated_hashes() {
  absl::flat_hash_set<std::size_t> repeated;
  for (std::vector<std::size_t>& part : hashes_) {
    absl::flat_hash_set<std::size_t> seen;
    seen.reserve(part.size());
    for (const std::size_t hash : std::exchange(part, {})) {
      if (!seen.insert(hash).second) repeated.insert(hash);
    }
  }
  return repeated;
}

Result<TypedEvents::Conflicts> TypedEvents::keep_first_deliveries() {
  std::ranges::sort(chunks_, {}, &Chunk::last);
  const absl::flat_hash_set<std::size_t> repeated = take_repeated_hashes();
  Conflicts conflicts;
  if (repeated.empty()) return conflicts;
  absl::flat_hash_map<Identity, FirstDelivery, decltype(&hash_of_identity)> firsts(
      repeated.size(), &hash_of_identity);
  std::uint64_t number = 0;
  for (const Chunk& chunk : chunks_) {
    HS_LET(const std::string events, load(chunk));
    for_each_event(events, [&](const Event& event) {
      ++number;
      if (!repeated.contains(hash_of_identity(identity_of(event)))) return;
      const auto [place, is_new] = firsts.try_emplace(identity_of(event));
      FirstDelivery& first = place->second;
      if (!is_new && first.arrived <= event.arrived) return;
      first = {number, event.arrived, std::string(event.row),
               is_new ? event.arrived : first.untimed_at};
    });
  }

  const std::vector<Field> fields = source_.stored_fields();
  const Comparison comparison(source_, fields);
  const std::string declared = declared_among(fields, fields);
  DeliveredRow held{.declared = declared};
  DeliveredRow later{.declared = declared};
  const auto compare = [&](const FirstDelivery& first, const Event& event) {
    read_row(first.row, held.values);
    read_row(event.row, later.values);
    const auto field = comparison.conflict(held, later);
    if (!field || ++conflicts.count > 1) return;
    conflicts.first = fmt::format("row {}, counting from 1, differs from row {} in the field '{}'",
                                  number, first.number, fields[*field].name);
  };
  number = 0;
  for (Chunk& chunk : chunks_) {
    HS_LET(const std::string events, load(chunk));
    std::string kept;
    for_each_event(events, [&](Event event) {
      ++number;
      if (const auto first = firsts.find(identity_of(event)); first != firsts.end()) {
        if (first->second.number != number) return compare(first->second, event);
        if (event.time == kNever) event.time = first->second.untimed_at;
      }
      put_event(kept, event);
    });
    HS_LET(chunk, write(kept));
  }
  return conflicts;
}

Result<void> TypedEvents::read(std::size_t chunk,
                               const std::function<Result<void>(const Event&)>& visit) const {
  HS_LET(const std::string events, load(chunks_[chunk]));
  for (ByteReader reader(events); !reader.at_end();) {
    Event event = read_event(reader);
    if (event.time == kNever) event.time = event.arrived;
    HS_TRY(visit(event));
  }
  return {};
}

}  // namespace hotspring::cli
