#include "features/warm/write_buffer.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "features/warm/partition.h"

namespace hotspring {
namespace {

constexpr std::size_t kKeysAhead = 32;

std::string_view name_of(std::uint64_t timeline, std::string_view key) {
  thread_local std::string name;
  name.clear();
  put_varint(name, timeline);
  return name.append(key);
}

}  // namespace

void WriteBuffer::add(std::uint64_t timeline, std::string_view key, const Event& event) {
  std::size_t& newest = newest_.try_emplace(name_of(timeline, key), log_.size()).first->second;
  const std::size_t previous = std::exchange(newest, log_.size());
  put_varint(log_, log_.size() - previous);
  put_event(log_, event);
}

void WriteBuffer::prefetch(std::uint64_t timeline, std::string_view key) const {
  newest_.prefetch(name_of(timeline, key));
}

void WriteBuffer::collect(std::size_t newest, std::vector<Event>& events) const {
  events.clear();
  for (std::size_t back = 1; back != 0; newest -= back) {
    ByteReader reader(std::string_view(log_).substr(newest));
    back = reader.varint();
    events.push_back(read_event(reader));
  }
  std::ranges::reverse(events);
}

void WriteBuffer::prefetch_chains(std::vector<std::size_t>& places) const {
  // A longer chain is dense enough in the log to need no help.
  for (int depth = 0; depth < 32 && !places.empty(); ++depth) {
    for (const std::size_t place : places) {
      __builtin_prefetch(&log_[place]);
      __builtin_prefetch(&log_[std::min(place + 48, log_.size())]);
    }
    std::size_t kept = 0;
    for (const std::size_t place : places) {
      const std::size_t back = ByteReader(std::string_view(log_).substr(place)).varint();
      if (back != 0) places[kept++] = place - back;
    }
    places.resize(kept);
  }
}

std::optional<std::size_t> WriteBuffer::newest(std::uint64_t timeline, std::string_view key) const {
  const auto found = newest_.find(name_of(timeline, key));
  return found != newest_.end() ? std::optional(found->second) : std::nullopt;
}

std::string WriteBuffer::copy_back(std::optional<std::size_t>& place, std::size_t most) const {
  std::vector<Event> events;
  while (place && events.size() < most) {
    ByteReader reader(std::string_view(log_).substr(*place));
    const std::size_t back = reader.varint();
    events.push_back(read_event(reader));
    place = back != 0 ? std::optional(*place - back) : std::nullopt;
  }
  std::ranges::reverse(events);
  return pack_events(events);
}

Result<void> WriteBuffer::write(Store& store, std::uint64_t sequence) const {
  struct Chain {
    std::uint64_t order;  // the start of its partition, which is quicker to compare
    std::string partition;
    std::string_view key;
    std::size_t newest;
  };
  std::vector<Chain> chains;
  chains.reserve(newest_.size());
  for (const auto& [name, newest] : newest_) {
    ByteReader reader(name);
    const std::uint64_t timeline = reader.varint();
    std::string partition = partition_name(timeline, reader.rest());
    chains.push_back(
        {ByteReader(partition).sortable(), std::move(partition), reader.rest(), newest});
  }
  // A store takes rows in order several times as fast.
  std::ranges::sort(chains, {},
                    [](const Chain& chain) { return std::tie(chain.order, chain.partition); });

  std::vector<Event> events;
  std::vector<std::size_t> places;
  std::vector<Mutation> mutations;
  const std::uint64_t stamp = random_id();
  std::size_t count = 0;
  for (Chain& chain : chains) {
    // A key's events lie all over the log, so a few keys' are fetched together.
    if (const std::size_t index = &chain - chains.data(); index % kKeysAhead == 0) {
      const auto ahead = std::span(chains).subspan(index) | std::views::take(kKeysAhead);
      places.assign_range(ahead | std::views::transform(&Chain::newest));
      prefetch_chains(places);
    }
    collect(chain.newest, events);
    PartitionWriter(std::move(chain.partition), chain.key, stamp, mutations)
        .add_blocks(sequence, events);
    count += events.size();
    // Small writes, so that the journal's do not wait long behind one.
    if (count < 4'000 && &chain != &chains.back()) continue;
    HS_TRY(wait(store.write(mutations, Durability::buffered)));
    mutations.clear();
    count = 0;
  }
  return {};
}

void WriteBuffer::clear() {
  log_.clear();
  newest_.erase(newest_.begin(), newest_.end());
}

}  // namespace hotspring
