#include "store/rocksdb/rocksdb_store.h"

#include <rocksdb/convenience.h>
#include <rocksdb/write_batch.h>

#include <mutex>
#include <ranges>

#include "base/system/files.h"
#include "store/rocksdb/background_priority.h"
#include "store/rocksdb/layout.h"
#include "store/rocksdb/page_reader.h"
#include "store/rocksdb/purge.h"
#include "store/rocksdb/recovery.h"
#include "store/rocksdb/resumer.h"
#include "store/rocksdb/status.h"
#include "store/store_files.h"

namespace hotspring {
namespace {

using Family = rocksdb::ColumnFamilyHandle;
using rocks::checked;

class RocksDbStore final : public Store, public StoreInFiles {
 public:
  RocksDbStore(std::unique_ptr<rocksdb::DB> db, std::vector<Family*> families,
               std::shared_ptr<rocks::Resumer> resumer, std::unique_ptr<rocks::SyncedMark> mark,
               Workers& workers)
      : db_(std::move(db)),
        families_(std::move(families)),
        resumer_(std::move(resumer)),
        mark_(std::move(mark)),
        workers_(workers) {
    resumer_->watch(*db_);
  }

  ~RocksDbStore() override {
    // If this fails, the next start replays the log instead.
    std::ignore = flush();
    rocksdb::CancelAllBackgroundWork(db_.get(), true);
    resumer_->finish();
    for (Family* handle : families_) db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }

  Task<Result<void>> write(std::span<const Mutation> mutations, Durability durability) override {
    co_await workers_.leave_event_loop();
    co_return apply({mutations}, durability);
  }

  Task<Result<std::vector<PutOutcome>>> put_if(std::span<const ConditionalPut> puts,
                                               Durability durability) override {
    co_await workers_.leave_event_loop();
    HS_CO_TRY(resumer_->resume(*db_));
    std::vector<PutOutcome> outcomes;
    for (const ConditionalPut& put : puts) {
      HS_CO_LET(outcomes.emplace_back(), compare_and_put(put));
    }
    if (durability == Durability::synced) {
      const std::uint64_t written = db_->GetLatestSequenceNumber();
      HS_CO_TRY(checked(db_->SyncWAL()));
      mark_->record(written);
    }
    co_return outcomes;
  }

  Task<Result<std::vector<Page>>> scan(std::span<const Scan> scans) override {
    co_await workers_.leave_event_loop();
    std::vector<Page> pages;
    pages.reserve(scans.size());
    rocks::PageReader reader(*db_);
    for (const Scan& one : scans) {
      HS_CO_TRY(checked(reader.read(one, family(one.table), pages.emplace_back())));
    }
    co_return pages;
  }

  Task<Result<std::vector<std::string>>> partitions(Table table, std::optional<std::string> after,
                                                    std::size_t limit) override {
    co_await workers_.leave_event_loop();
    const auto rows = all_rows(table);
    std::vector<std::string> found;
    for (rows->Seek(after ? rocks::partition_end(*after) : "");
         rows->Valid() && found.size() < limit; rows->Seek(rocks::partition_end(found.back()))) {
      found.emplace_back(rocks::partition_of(rows->key().ToStringView()));
    }
    HS_CO_TRY(checked(rows->status()));
    co_return found;
  }

  Task<Result<void>> purge(Table table) override {
    co_await workers_.leave_event_loop();
    // The log holds deleted rows too, and goes only when every table has been flushed.
    HS_CO_TRY(flush());
    if (rocks::is_one_run(*db_, family(table))) co_return {};
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    co_return checked(db_->CompactRange(options, family(table), nullptr, nullptr));
  }

  Task<Result<void>> purge_partitions(Table table,
                                      std::span<const std::string> partitions) override {
    co_await workers_.leave_event_loop();
    HS_CO_TRY(flush());
    if (rocks::purge_in_place(*db_, family(table), partitions)) co_return {};
    co_return co_await purge(table);
  }

  Task<Result<void>> expire(Table table, std::string first, std::string end) override {
    co_await workers_.leave_event_loop();
    const std::string from = rocks::row_key(first, "");
    const std::string to = rocks::row_key(end, "");
    const rocksdb::Slice lower(from);
    const rocksdb::Slice upper(to);
    {
      const auto rows = all_rows(table);
      rows->Seek(lower);
      if (!rows->Valid() || rows->key().compare(upper) >= 0) co_return checked(rows->status());
    }
    HS_CO_TRY(resumer_->resume(*db_));
    // Files inside the range are unlinked, so only those at its edges are rewritten.
    HS_CO_TRY(checked(db_->DeleteRange({}, family(table), lower, upper)));
    HS_CO_TRY(
        checked(rocksdb::DeleteFilesInRange(db_.get(), family(table), &lower, &upper, false)));
    co_return checked(db_->CompactRange({}, family(table), &lower, &upper));
  }

  bool is_shared() const override { return false; }

  Task<Result<void>> use_idle_time() override {
    co_await workers_.leave_event_loop();
    std::uint64_t unflushed = 0;
    db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
    if (unflushed < 4 * kMiB) co_return {};
    co_return flush();
  }

  std::uint64_t bytes(Table table) const override {
    std::uint64_t files = 0;
    std::uint64_t unflushed = 0;
    db_->GetIntProperty(family(table), rocksdb::DB::Properties::kLiveSstFilesSize, &files);
    db_->GetIntProperty(family(table), rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
    return files + unflushed;
  }

  Result<HeldFiles> hold_files() override {
    HS_TRY(resumer_->resume(*db_));
    HS_TRY(checked(db_->DisableFileDeletions()));
    HeldFiles held{.folder = db_->GetName()};
    held.hold = std::shared_ptr<void>(
        db_.get(), [](rocksdb::DB* db) { db->EnableFileDeletions().PermitUncheckedError(); });
    std::vector<rocksdb::LiveFileStorageInfo> live;
    HS_TRY(checked(db_->GetLiveFilesStorageInfo({}, &live)));
    for (const rocksdb::LiveFileStorageInfo& file : live) {
      held.files.push_back({file.relative_filename, file.size, file.replacement_contents});
    }
    return held;
  }

 private:
  Family* family(Table table) const { return families_[std::to_underlying(table)]; }

  Result<void> flush() {
    HS_TRY(resumer_->resume(*db_));
    return checked(db_->Flush({}, families_));
  }

  std::unique_ptr<rocksdb::Iterator> all_rows(Table table) const {
    rocksdb::ReadOptions options;
    options.total_order_seek = true;
    return std::unique_ptr<rocksdb::Iterator>(db_->NewIterator(options, family(table)));
  }

  Result<void> apply(std::initializer_list<std::span<const Mutation>> lists,
                     Durability durability) {
    const auto mutations = std::views::join(lists);
    std::size_t size = 0;
    for (const Mutation& each : mutations) size += 64 + (each.value ? each.value->size() : 0);
    rocksdb::WriteBatch batch(size);
    for (const Mutation& each : mutations) {
      const std::string key = rocks::row_key(each.partition, each.clustering);
      if (each.until) {
        const std::string end = rocks::row_key(each.partition, *each.until);
        if (key < end) HS_TRY(checked(batch.DeleteRange(family(each.table), key, end)));
        continue;
      }
      if (!each.value) {
        HS_TRY(checked(batch.Delete(family(each.table), key)));
        continue;
      }
      const std::string prefix = rocks::value_prefix(each.ttl);
      const rocksdb::Slice key_part(key);
      const std::array<rocksdb::Slice, 2> value{prefix, *each.value};
      HS_TRY(checked(batch.Put(family(each.table), {&key_part, 1}, {value.data(), 2})));
    }
    HS_TRY(resumer_->resume(*db_));
    rocksdb::WriteOptions options;
    options.sync = durability == Durability::synced;
    // Other threads' writes may come in between, so this is the least that it can reach.
    const std::uint64_t reached = db_->GetLatestSequenceNumber() + batch.Count();
    HS_TRY(checked(db_->Write(options, &batch)));
    if (options.sync) mark_->record(reached);
    return {};
  }

  Result<PutOutcome> compare_and_put(const ConditionalPut& put) {
    const std::scoped_lock lock(conditional_);
    const Mutation& row = put.mutation;
    std::string stored;
    const rocksdb::Status status =
        db_->Get({}, family(row.table), rocks::row_key(row.partition, row.clustering), &stored);
    PutOutcome outcome;
    if (!status.IsNotFound()) {
      HS_TRY(checked(status));
      outcome.found = rocks::without_prefix(stored);
    }
    outcome.applied = outcome.found == put.expected;
    if (outcome.applied) HS_TRY(apply({std::span(&row, 1), put.along}, Durability::buffered));
    return outcome;
  }

  std::unique_ptr<rocksdb::DB> db_;
  std::vector<Family*> families_;
  std::shared_ptr<rocks::Resumer> resumer_;
  std::unique_ptr<rocks::SyncedMark> mark_;
  Workers& workers_;
  std::mutex conditional_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_rocksdb_store(const std::filesystem::path& folder,
                                                  std::size_t memory, Workers& workers,
                                                  HalfRestored half_restored) {
  if (std::error_code ignored; half_restored == HalfRestored::refuse &&
                               std::filesystem::exists(folder / kRestoreMarker, ignored)) {
    return fail(Code::unavailable,
                "a restore into '{}' has not finished; run `hotspring restore` again",
                folder.string());
  }
  std::unique_ptr<rocksdb::DB> db;
  std::vector<Family*> families;
  const auto resumer = std::make_shared<rocks::Resumer>();
  rocksdb::DBOptions options = rocks::database_options(memory);
  options.listeners.push_back(resumer);
  options.listeners.push_back(std::make_shared<rocks::BackgroundPriority>());
  HS_LET(auto mark, rocks::prepare_recovery(folder, options));
  HS_TRY(checked(
      rocksdb::DB::Open(options, folder.string(), rocks::column_families(memory), &families, &db)));
  auto store = std::make_unique<RocksDbStore>(std::move(db), std::move(families), resumer,
                                              std::move(mark), workers);
  HS_TRY(rocks::forget_torn_log(folder));
  HS_TRY(sync_folders_above(folder));
  return store;
}

}  // namespace hotspring
