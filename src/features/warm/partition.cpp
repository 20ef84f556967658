#include "features/warm/partition.h"

#include "events/source_rules.h"

namespace hotspring {
namespace {

// The first row has the empty clustering key. It holds the head, and the events that the last
// rewrite left if those are few: a row of their own would cost a quiet entity as much as they do.
// A block's clustering key is its sequence, then a random number. Every value starts with the
// entity's key.
constexpr std::size_t kBlockBytes = 256 * kKiB;
constexpr std::size_t kFirstRowEventBytes = 4 * kKiB;
// In format 1 the stamp is followed by nothing, or by a head, which starts with a time. This is
// none.
constexpr std::uint64_t kCompactMark = UINT64_MAX;

void read_first_row(ByteReader& reader, Partition& partition) {
  reader.fixed();
  if (reader.at_end()) return;
  if (ByteReader(reader).varint() != kCompactMark) {
    partition.head = decode_head(reader);
    return;
  }
  reader.varint();
  const std::uint64_t sequence = reader.varint();
  partition.head = read_compact_head(reader);
  if (reader.at_end()) return;
  partition.blocks.push_back({sortable(sequence), std::string(reader.rest()), true});
}

}  // namespace

Result<void> add_row(Partition& partition, Row& row) {
  ByteReader reader(row.value);
  partition.key = reader.sized();
  if (row.clustering.empty()) read_first_row(reader, partition);
  if (!reader.ok()) return damaged(Table::timelines);
  if (row.clustering.empty()) return {};
  row.value.erase(0, row.value.size() - reader.rest().size());
  auto& blocks = partition.blocks;
  const bool is_earlier =
      !blocks.empty() && blocks.back().in_first_row && row.clustering < blocks.back().clustering;
  blocks.insert(blocks.end() - (is_earlier ? 1 : 0),
                Block{std::move(row.clustering), std::move(row.value)});
  return {};
}

std::string partition_name(std::uint64_t timeline, std::string_view key) {
  std::string name;
  put_varint(name, timeline);
  return name + key_digest(key);
}

std::uint64_t timeline_of_partition(std::string_view name) { return ByteReader(name).varint(); }

std::uint64_t Block::sequence() const { return ByteReader(clustering).sortable(); }

Result<std::vector<Event>> Partition::events(std::uint64_t sequence) const {
  std::vector<Event> all;
  for (const Block& block : blocks) {
    if (block.sequence() > sequence) continue;
    if (!for_each_event(block.events, [&](const Event& event) { all.push_back(event); })) {
      return damaged(Table::timelines);
    }
  }
  return all;
}

std::string pack_events(std::span<const Event> events) {
  std::string packed;
  for (const Event& event : events) put_event(packed, event);
  return packed;
}

Task<Result<Partition>> read_partition(Store& store, std::string name) {
  while (true) {
    Partition partition{.name = name};
    Scan scan{Table::timelines, name};
    HS_CO_LET(Page page, co_await scan_page(store, scan));
    std::optional<std::string> head;
    if (page.more && page.rows.front().clustering.empty()) head = page.rows.front().value;
    if (page.more) scan.from = key_after(page.rows.back().clustering);
    for (Row& row : page.rows) HS_CO_TRY(add_row(partition, row));
    if (!page.more) co_return partition;
    HS_CO_TRY(co_await scan_all(store, scan, [&](Row& row) { return add_row(partition, row); }));
    HS_CO_LET(const auto head_now, co_await read_one(store, Table::timelines, name, ""));
    if (head_now == head) co_return partition;
  }
}

void PartitionWriter::add_blocks(std::uint64_t sequence, std::span<const Event> events) {
  thread_local std::string value;
  // Consecutive numbers keep the blocks of one call in order.
  for (std::uint64_t number = stamp_ / 2; !events.empty(); ++number) {
    value.clear();
    put_sized(value, key_);
    for (; !events.empty() && value.size() < kBlockBytes; events = events.subspan(1)) {
      put_event(value, events.front());
    }
    mutations_.push_back({Table::timelines, name_, sortable(sequence) + sortable(number), value});
  }
}

void PartitionWriter::add_packed(std::uint64_t sequence, std::string_view events) {
  std::vector<Event> unpacked;
  for_each_event(events, [&](const Event& event) { unpacked.push_back(event); });
  add_blocks(sequence, unpacked);
}

void PartitionWriter::replace(const Partition& partition, std::uint64_t through,
                              std::string_view events, const std::optional<Head>& head) {
  bool has_later = false;
  for (const Block& block : partition.blocks) {
    if (block.sequence() > through) {
      has_later = true;
      if (!block.in_first_row) continue;
      std::string moved;
      put_sized(moved, key_);
      mutations_.push_back(
          {Table::timelines, name_, block.clustering + sortable(stamp_), moved + block.events});
    } else if (!block.in_first_row) {
      mutations_.push_back({Table::timelines, name_, block.clustering});
    }
  }
  if (!has_later && events.empty() && !head) {
    mutations_.push_back({Table::timelines, name_, ""});
    return;
  }
  if (events.size() > kFirstRowEventBytes) add_packed(through, std::exchange(events, {}));
  std::string value;
  put_sized(value, key_);
  put_fixed(value, stamp_);  // tells read_partition that the partition was rewritten
  put_varint(value, kCompactMark);
  put_varint(value, through);
  put_compact_head(value, head);
  value += events;
  mutations_.push_back({Table::timelines, name_, "", std::move(value)});
}

}  // namespace hotspring
