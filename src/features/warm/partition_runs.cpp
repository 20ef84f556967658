#include "features/warm/partition_runs.h"

#include <algorithm>

namespace hotspring {
namespace {

// The edges of runs are chosen among so many events for each.
constexpr std::size_t kSamplesInRun = 32;
// About what an event takes beside its row, packed and as an Event.
constexpr std::size_t kEventOverhead = 18 + sizeof(Event);

Block waiting_block(std::string events) { return {sortable(UINT64_MAX), std::move(events)}; }

Result<Block> block_of(Row& row) {
  Partition parsed;
  HS_TRY(add_row(parsed, row));
  return std::move(parsed.blocks.front());
}

}  // namespace

Result<BoundedPartition> read_partition_within(Store& store, std::string name, std::string waiting,
                                               std::size_t most_bytes) {
  const Scan scan{.table = Table::timelines,
                  .partition = name,
                  .max_rows = most_bytes / sizeof(Row),
                  .max_bytes = most_bytes};
  HS_LET(Page page, wait(scan_page(store, scan)));
  BoundedPartition read{{.name = name}};
  const bool in_runs = page.more || waiting.size() > most_bytes;
  std::optional<std::string> head_row;
  if (in_runs) {
    const bool has_head_row = !page.rows.empty() && page.rows.front().clustering.empty();
    if (has_head_row) head_row = page.rows.front().value;
    page.rows.resize(std::min(page.rows.size(), 1UZ));
  }
  for (Row& row : page.rows) HS_TRY(add_row(read.partition, row));
  if (in_runs) {
    std::vector<Block> blocks = std::exchange(read.partition.blocks, {});
    std::optional<Block> first;
    if (head_row && !blocks.empty()) first = std::move(blocks.front());
    read.runs.emplace(store, std::move(name), std::move(head_row), std::move(first),
                      std::exchange(waiting, {}), most_bytes);
  }
  if (!waiting.empty()) read.partition.blocks.push_back(waiting_block(std::move(waiting)));
  return read;
}

PartitionRuns::PartitionRuns(Store& store, std::string name, std::optional<std::string> head_row,
                             std::optional<Block> first, std::string waiting, std::size_t run_bytes)
    : store_(store),
      name_(std::move(name)),
      head_row_(std::move(head_row)),
      first_(std::move(first)),
      waiting_(waiting_block(std::move(waiting))),
      run_bytes_(run_bytes) {}

// `visit` returns false for damage.
Result<void> PartitionRuns::for_each_block(const std::function<bool(const Block&)>& visit) {
  const Scan scan{.table = Table::timelines,
                  .partition = name_,
                  .from = key_after(""),
                  .max_bytes = std::min(run_bytes_, kMiB)};
  const Block* pending = first_ ? &*first_ : nullptr;
  HS_TRY(wait(scan_all(store_, scan, [&](Row& row) -> Result<void> {
    HS_LET(const Block block, block_of(row));
    if (pending != nullptr && pending->clustering < block.clustering &&
        !visit(*std::exchange(pending, nullptr))) {
      return damaged(Table::timelines);
    }
    return visit(block) ? Result<void>{} : damaged(Table::timelines);
  })));
  if (pending != nullptr && !visit(*pending)) return damaged(Table::timelines);
  return visit(waiting_) ? Result<void>{} : damaged(Table::timelines);
}

Result<bool> PartitionRuns::is_unchanged() {
  HS_LET(const auto head_row, wait(read_one(store_, Table::timelines, name_, "")));
  return head_row == head_row_;
}

Result<bool> PartitionRuns::for_each_delivery(const std::function<void(const Event&)>& visit) {
  HS_TRY(for_each_block([&](const Block& block) { return for_each_event(block.events, visit); }));
  return is_unchanged();
}

Result<bool> PartitionRuns::for_each_run(const TakeRun& take) {
  std::vector<Extent> blocks;
  std::vector<Identity> samples;
  std::size_t passed = 0;
  HS_TRY(for_each_block([&](const Block& block) {
    Extent& extent = blocks.emplace_back(block.clustering);
    return for_each_event(block.events, [&](const Event& event) {
      extent.first = std::min(extent.first, event.identity());
      extent.last = std::max(extent.last, event.identity());
      passed += kEventOverhead + event.row.size();
      if (passed < 2 * run_bytes_ / kSamplesInRun) return;
      samples.push_back(event.identity());
      passed = 0;
    });
  }));
  std::ranges::sort(samples);

  std::string packed;
  std::vector<Event> run;
  constexpr Identity kEnd{kNever, UINT64_MAX};
  Identity from{kDawn, 0};
  for (std::size_t next = kSamplesInRun; from != kEnd; next += kSamplesInRun) {
    const Identity to = next < samples.size() ? samples[next] : kEnd;
    packed.clear();
    HS_LET(const bool is_whole, read_run(blocks, std::exchange(from, to), to, packed));
    if (!is_whole) return false;
    run.clear();
    for_each_event(packed, [&](const Event& event) { run.push_back(event); });
    HS_TRY(take(run));
  }
  return is_unchanged();
}

Result<bool> PartitionRuns::read_run(std::span<const Extent> blocks, Identity from, Identity to,
                                     std::string& out) {
  const auto copy = [&](const Block& block) {
    return for_each_event(block.events, [&](const Event& event) {
      if (from <= event.identity() && event.identity() < to) put_event(out, event);
    });
  };
  for (const Extent& extent : blocks.first(blocks.size() - 1)) {
    if (extent.last < from || extent.first >= to) continue;
    if (first_ && first_->clustering == extent.clustering) {
      copy(*first_);
      continue;
    }
    HS_LET(auto value, wait(read_one(store_, Table::timelines, name_, extent.clustering)));
    if (!value) return false;
    Row row{extent.clustering, *std::move(value)};
    HS_LET(const Block block, block_of(row));
    if (!copy(block)) return damaged(Table::timelines);
  }
  if (blocks.back().last >= from && blocks.back().first < to) copy(waiting_);
  return true;
}

}  // namespace hotspring
