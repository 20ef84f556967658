#include "store/rocksdb/layout.h"

#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "store/rocksdb/purge.h"

namespace hotspring::rocks {
namespace {

constexpr std::size_t kLittleMemory = 64 * kMiB;

std::uint64_t unix_seconds(Time time) {
  return std::chrono::ceil<std::chrono::seconds>(time).time_since_epoch().count();
}

class DropExpired final : public rocksdb::CompactionFilter {
 public:
  const char* Name() const override { return "hotspring.DropExpired"; }

  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& value,
              std::string* /*new_value*/, bool* /*changed*/) const override {
    if (is_being_purged(key, value)) return true;
    const std::uint64_t expires = ByteReader(value.ToStringView()).varint();
    return expires != 0 && expires < unix_seconds(Clock::system_time());
  }
};

// Lets a Bloom filter say that a file has no row of a partition.
class PartitionPrefix final : public rocksdb::SliceTransform {
 public:
  const char* Name() const override { return "hotspring.PartitionPrefix"; }

  rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    ByteReader reader(key.ToStringView());
    reader.sized();
    return {key.data(), key.size() - reader.rest().size()};
  }

  bool InDomain(const rocksdb::Slice& /*key*/) const override { return true; }
};

// Otherwise every file's index and filter stay in memory, and so grow with the data.
void page_index_and_filter(rocksdb::BlockBasedTableOptions& blocks) {
  blocks.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  blocks.partition_filters = true;
}

void tune_for_little_memory(Table table, rocksdb::ColumnFamilyOptions& options,
                            rocksdb::BlockBasedTableOptions& blocks) {
  page_index_and_filter(blocks);
  blocks.enable_index_compression = false;
  // Flushes are small, and each few are merged with the whole first level, so that is small too.
  options.max_bytes_for_level_base = 8 * options.write_buffer_size;
  options.target_file_size_base = std::max(4 * options.write_buffer_size, 8 * kMiB);
  // These keys are hashes, so each flush overlaps every file. Merging only runs of like size
  // rewrites a row far less often than levels do, and needs more disk while it runs.
  if (table == Table::timelines || table == Table::first_arrivals) {
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
  }
}

// Each write of a version or a decision looks for its record, which is mostly new, and else is in
// few files.
void tune_for_lookups(rocksdb::ColumnFamilyOptions& options,
                      rocksdb::BlockBasedTableOptions& blocks) {
  options.prefix_extractor = std::make_shared<PartitionPrefix>();
  options.memtable_prefix_bloom_size_ratio = 0.008;  // an empty table takes it too
  blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  blocks.whole_key_filtering = false;
  blocks.block_size = 4 * kKiB;
  options.compaction_style = rocksdb::kCompactionStyleUniversal;  // its keys are hashes
}

void tune_for_traces(Table table, rocksdb::ColumnFamilyOptions& options,
                     rocksdb::BlockBasedTableOptions& blocks) {
  switch (table) {
    case Table::spans:
      options.compression = rocksdb::kNoCompression;  // the rows come compressed
      return;
    case Table::span_queue:
    case Table::call_changes:
      // Every scan steps over the rows deleted since the last compaction.
      options.write_buffer_size = 512 * kKiB;
      options.level0_file_num_compaction_trigger = 2;
      return;
    case Table::span_search:
      // Its flushes are tiny and never overlap, so each would stay a file of its own. Having to
      // compress them makes a compaction merge them, where it would only move them.
      options.compression_per_level = {rocksdb::kNoCompression, options.compression};
      return;
    case Table::trace_index:
    case Table::value_index:
      // A trace is in few of the files. The filters grow with the traces, so they are paged.
      options.prefix_extractor = std::make_shared<PartitionPrefix>();
      blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
      blocks.whole_key_filtering = false;
      page_index_and_filter(blocks);
      blocks.block_size = 4 * kKiB;
      if (table == Table::value_index) return;
      // Its keys are not in time order, so only compaction drops the expired rows.
      options.periodic_compaction_seconds = std::chrono::seconds(std::chrono::days{2}).count();
      return;
    case Table::calls:
    case Table::call_index:
    case Table::recent_reports:
    case Table::reports:
      // The newest rows are written again and again.
      options.level0_file_num_compaction_trigger = 4;
      return;
    default:
      return;
  }
}

rocksdb::ColumnFamilyOptions family_options(Table table, std::size_t memory,
                                            std::shared_ptr<rocksdb::Cache> cache) {
  static const DropExpired kDropExpired;
  rocksdb::BlockBasedTableOptions blocks;
  blocks.block_cache = std::move(cache);
  blocks.block_size = 8 * kKiB;
  // Nearly every lookup there is for a row that does not exist.
  if (table == Table::first_arrivals) blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::ColumnFamilyOptions options;
  options.compaction_filter = &kDropExpired;
  options.write_buffer_size = std::min(memory / 6, 64 * kMiB);
  options.level0_file_num_compaction_trigger = 8;
  // The journal is gone within minutes, so compressing it would only slow ingest.
  options.compression =
      table == Table::journal ? rocksdb::kNoCompression : rocksdb::kLZ4Compression;
  // An erasure rewrites one file for each timeline.
  if (table == Table::timelines) options.target_file_size_base = 16 * kMiB;
  if (memory < kLittleMemory) tune_for_little_memory(table, options, blocks);
  if (table == Table::versions || table == Table::decisions) tune_for_lookups(options, blocks);
  // Most of its keys are hashes too.
  if (table == Table::decision_index) options.compaction_style = rocksdb::kCompactionStyleUniversal;
  tune_for_traces(table, options, blocks);
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  return options;
}

}  // namespace

std::string row_key(std::string_view partition, std::string_view clustering) {
  std::string key;
  key.reserve(partition.size() + clustering.size() + 2);
  put_sized(key, partition);
  key.append(clustering);
  return key;
}

std::string partition_end(std::string_view partition) {
  std::string key = row_key(partition, "");
  // The length's last byte is under 0x80, so this stops there at the latest.
  while (key.back() == '\xff') key.pop_back();
  key.back() = static_cast<char>(static_cast<unsigned char>(key.back()) + 1);
  return key;
}

std::string_view partition_of(std::string_view key) { return ByteReader(key).sized(); }

std::string value_prefix(Duration ttl) {
  std::string prefix;
  put_varint(prefix, ttl == Duration{} ? 0 : unix_seconds(Clock::system_time() + ttl));
  return prefix;
}

std::string_view without_prefix(std::string_view value) {
  ByteReader reader(value);
  reader.varint();
  return reader.rest();
}

rocksdb::DBOptions database_options(std::size_t memory) {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.db_write_buffer_size = memory / 3;
  // Two compactions at once, so that writes do not stall for the length of a merge of large runs.
  if (memory < kLittleMemory) options.max_background_jobs = 3;
  // Each open file takes a descriptor and some memory, and their number grows with the data.
  options.max_open_files = static_cast<int>(std::max<std::size_t>(memory / (64 * kKiB), 64));
  options.table_cache_numshardbits = 2;
  options.max_total_wal_size = 256 * kMiB;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.stats_dump_period_sec = 0;
  // These three shorten the start.
  options.avoid_flush_during_recovery = true;
  options.skip_stats_update_on_db_open = true;
  options.max_file_opening_threads = 2;
  // Files reach the disk a little at a time, so that the journal's syncs do not queue behind one.
  options.bytes_per_sync = kMiB;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> column_families(std::size_t memory) {
  // Small, because what is read often is in the hot tier, and the files are in the page cache.
  const auto cache = rocksdb::NewLRUCache(std::min(memory / 3, 4 * kMiB), 2);
  // A timeline's block is read again only by a sweep, for the next partition. Its index needs room
  // too, where that is paged.
  const auto of_timelines = memory < kLittleMemory ? cache : rocksdb::NewLRUCache(512 * kKiB, 1);
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  families.reserve(kTableNames.size());
  for (std::size_t i = 0; i < kTableNames.size(); ++i) {
    const auto table = static_cast<Table>(i);
    families.emplace_back(
        std::string(kTableNames.at(i)),
        family_options(table, memory, table == Table::timelines ? of_timelines : cache));
  }
  families.emplace_back(rocksdb::kDefaultColumnFamilyName, families.front().options);
  return families;
}

}  // namespace hotspring::rocks
