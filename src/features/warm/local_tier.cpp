#include "features/warm/local_tier.h"

#include <pthread.h>

#include <array>

#include "base/hash.h"
#include "base/log.h"

namespace hotspring {
namespace {

constexpr const char* kCheckpoint = "checkpoint";
constexpr auto kQuiet = std::chrono::milliseconds{500};
// Less than this is replayed in a few milliseconds, and is not worth many small blocks.
constexpr std::size_t kWorthWriting = kMiB;
// Of one key's events, while the committer waits.
constexpr std::size_t kCopiedAtOnce = 4'096;

void log_failure(const Error& error) {
  log(Level::error, "cannot write timelines", {{"error", Datum::string(error.message)}});
}

}  // namespace

Task<Result<std::uint64_t>> LocalTier::load_checkpoint(Store& store) {
  HS_CO_LET(const auto stored, co_await read_one(store, Table::catalog, kCheckpoint, ""));
  co_return stored ? ByteReader(*stored).sortable() : 0;
}

LocalTier::LocalTier(Store& store, std::size_t buffer_bytes, std::uint64_t checkpoint)
    : store_(store),
      buffer_bytes_(buffer_bytes),
      appended_(checkpoint),
      writing_through_(checkpoint),
      checkpointed_(checkpoint),
      writer_([this](const std::stop_token& stop) { run(stop); }) {
  pthread_setname_np(writer_.native_handle(), "timelines");
}

LocalTier::~LocalTier() {
  writer_ = {};
  if (const auto done = checkpoint(); !done) log_failure(done.error());
}

Result<void> LocalTier::make_room() {
  {
    const std::scoped_lock lock(mutex_);
    // The margin lets the writer's thread be the one to start, when it keeps up.
    if (filling_.bytes() < buffer_bytes_ + (buffer_bytes_ / 4)) return {};
  }
  HS_TRY(checkpoint());
  return {};
}

Result<void> LocalTier::read_journal(std::uint64_t after, std::uint64_t through,
                                     const JournalSink& sink, std::size_t max_bytes) {
  return wait(hotspring::read_journal(store_, after, through, sink, max_bytes));
}

Result<void> LocalTier::trim_journal(std::span<const std::uint64_t> sequences) {
  std::vector<Mutation> trims;
  std::ranges::transform(sequences, std::back_inserter(trims), trim_from_journal);
  // If this is lost, the events are archived again, and are then all repeats.
  return wait(store_.write(trims, Durability::buffered));
}

// A read takes these first: an event leaves the buffers only after it is in the store.
std::string LocalTier::copy_waiting(std::uint64_t timeline, std::string_view key) {
  std::vector<std::string> pieces;  // newest first
  std::unique_lock lock(mutex_);
  const std::uint64_t swaps = swaps_;
  std::array places{filling_.newest(timeline, key), writing_.newest(timeline, key)};
  for (std::size_t age = 0; age < places.size(); ++age) {
    while (places[age]) {
      const std::uint64_t age_now = age + (swaps_ - swaps);
      if (age_now > 1 || (age_now == 1 && writing_.empty())) break;
      pieces.push_back((age_now == 0 ? filling_ : writing_).copy_back(places[age], kCopiedAtOnce));
      if (!places[age]) break;
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
  lock.unlock();
  std::string waiting;
  for (; !pieces.empty(); pieces.pop_back()) waiting += pieces.back();
  return waiting;
}

Result<BoundedPartition> LocalTier::read_within(std::uint64_t timeline, std::string_view key,
                                                std::size_t most_bytes) {
  HS_LET(BoundedPartition read, read_partition_within(store_, partition_name(timeline, key),
                                                      copy_waiting(timeline, key), most_bytes));
  if (!read.partition.key.empty() && read.partition.key != key) return damaged(Table::timelines);
  return read;
}

Result<Partition> LocalTier::read(std::uint64_t timeline, std::string_view key) {
  std::string waiting = copy_waiting(timeline, key);
  HS_LET(Partition partition, wait(read_partition(store_, partition_name(timeline, key))));
  if (!partition.key.empty() && partition.key != key) return damaged(Table::timelines);
  if (!waiting.empty()) partition.blocks.push_back({sortable(UINT64_MAX), std::move(waiting)});
  return partition;
}

// One at a time, since any of them may be large.
Result<std::vector<Partition>> LocalTier::read_stored(std::span<const std::string> names) {
  std::vector<Partition> first;
  HS_LET(first.emplace_back(), wait(read_partition(store_, names.front())));
  return first;
}

Result<std::vector<BoundedPartition>> LocalTier::read_stored_within(
    std::span<const std::string> names, std::size_t most_bytes) {
  HS_LET(BoundedPartition read, read_partition_within(store_, names.front(), "", most_bytes));
  std::vector<BoundedPartition> first;
  first.push_back(std::move(read));
  return first;
}

Result<std::vector<std::string>> LocalTier::rewrite(std::span<const Rewrite> rewrites) {
  std::vector<Mutation> mutations;
  const std::uint64_t stamp = random_id();
  for (const auto& [partition, through, events, head, plan] : rewrites) {
    PartitionWriter(partition.name, partition.key, stamp, mutations)
        .replace(partition, through, events, head);
  }
  HS_TRY(wait(store_.write(mutations, Durability::buffered)));
  return {};
}

Result<std::uint64_t> LocalTier::checkpoint() {
  const std::scoped_lock one_at_a_time(checkpoint_mutex_);
  HS_TRY(write_out());  // what a failed attempt left
  {
    const std::scoped_lock lock(mutex_);
    std::swap(filling_, writing_);
    ++swaps_;
    writing_through_ = appended_;
  }
  HS_TRY(write_out());
  return checkpointed_;
}

Result<void> LocalTier::write_out() {
  if (writing_through_ == checkpointed_) return {};
  HS_TRY(writing_.write(store_, writing_through_));
  const Mutation mark{Table::catalog, kCheckpoint, "", sortable(writing_through_)};
  HS_TRY(wait(write_one(store_, mark, Durability::synced)));
  checkpointed_ = writing_through_;
  const std::scoped_lock lock(mutex_);
  writing_.clear();
  return {};
}

void LocalTier::run(const std::stop_token& stop) {
  bool was_quiet = false;
  for (bool failed = false; !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const std::uint64_t before = appended_;
    const bool full = wake_.wait_for(lock, stop, kQuiet,
                                     [&] { return !failed && filling_.bytes() >= buffer_bytes_; });
    const bool went_quiet = appended_ == before && !was_quiet && !stop.stop_requested();
    const bool write = full || failed || (went_quiet && filling_.bytes() >= kWorthWriting);
    was_quiet = appended_ == before;
    lock.unlock();

    Result<void> done;
    if (write) done = checkpoint().transform([](std::uint64_t) {});
    if (done && went_quiet) done = wait(store_.use_idle_time());
    if (!done && !failed) log_failure(done.error());
    failed = !done;
    if (!went_quiet || !write) continue;
    // Gives the buffers' memory back until the next burst.
    const std::scoped_lock both(checkpoint_mutex_, mutex_);
    for (WriteBuffer* buffer : {&filling_, &writing_}) {
      if (buffer->empty()) std::ignore = std::exchange(*buffer, {});
    }
  }
}

}  // namespace hotspring
