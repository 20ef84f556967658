#include "events/tombstones.h"

#include <algorithm>

#include "base/stored_time.h"

namespace hotspring {
namespace {

constexpr const char* kErasedEntities = "entities";

}  // namespace

void put_identity(std::string& out, Identity identity) {
  put_signed(out, to_micros(identity.first));
  put_fixed(out, identity.second);
}

Identity read_identity(ByteReader& reader) { return {read_time(reader), reader.fixed()}; }

void put_identities(std::string& out, std::span<const Identity> identities) {
  put_varint(out, identities.size());
  for (const Identity& identity : identities) put_identity(out, identity);
}

std::vector<Identity> read_identities(ByteReader& reader) {
  std::vector<Identity> identities;
  for (auto count = reader.varint(); count > 0 && reader.ok(); --count) {
    identities.push_back(read_identity(reader));
  }
  return identities;
}

Task<Result<Tombstones>> Tombstones::load(Store& store) {
  Tombstones all;
  const Scan scan{Table::tombstones, kErasedEntities};
  HS_CO_TRY(co_await scan_all(store, scan, [&](Row& row) -> Result<void> {
    ByteReader reader(row.value);
    Tombstone& stone = all.by_digest_[row.clustering];
    stone = {read_time(reader), read_identities(reader)};
    while (!reader.at_end()) all.letters_.insert(stone.letters.emplace_back(reader.fixed()));
    if (!reader.ok()) return damaged(Table::tombstones);
    return {};
  }));
  co_return all;
}

Mutation Tombstones::add(std::string_view entity, std::string_view key, Tombstone more) {
  std::string name = entity_digest(entity, key);
  Tombstone& stone = by_digest_[name];
  stone.cutoff = std::max(stone.cutoff, more.cutoff);
  stone.later.append_range(more.later);
  std::erase_if(stone.later, [&](const Identity& each) { return each.first < stone.cutoff; });
  std::ranges::sort(stone.later);
  stone.later.erase(std::ranges::unique(stone.later).begin(), stone.later.end());
  for (const std::uint64_t id : more.letters) {
    if (letters_.insert(id).second) stone.letters.push_back(id);
  }

  std::string value;
  put_signed(value, to_micros(stone.cutoff));
  put_identities(value, stone.later);
  for (const std::uint64_t id : stone.letters) put_fixed(value, id);
  return {Table::tombstones, kErasedEntities, std::move(name), std::move(value)};
}

void Tombstones::filter(Submission& submission) const {
  if (by_digest_.empty()) return;
  std::erase_if(submission.letters, [&](const DeadLetter& letter) { return covers(letter); });
  for (Batch& batch : submission.batches) {
    std::string kept;
    for_each_event(batch.events, [&](const Event& event) {
      if (!covers(*batch.source, event)) put_event(kept, event);
    });
    batch.events = std::move(kept);
  }
  std::erase_if(submission.batches, [](const Batch& batch) { return batch.events.empty(); });
}

bool Tombstones::covers(const SourceRules& source, const Event& event) const {
  thread_local std::vector<Datum> values;
  thread_local std::string key;
  read_row(event.row, values);
  return std::ranges::any_of(source.keys, [&](const KeyBinding& binding) {
    if (!key_of(values, binding.fields, key)) return false;
    const auto found = by_digest_.find(entity_digest(binding.entity, key));
    if (found == by_digest_.end()) return false;
    const Tombstone& stone = found->second;
    return event.time < stone.cutoff || std::ranges::binary_search(stone.later, event.identity());
  });
}

}  // namespace hotspring
