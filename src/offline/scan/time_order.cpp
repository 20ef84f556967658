#include "offline/scan/time_order.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace hotspring {
namespace {

// Which run is next is a coin's toss, so it is chosen without a branch.
void merge_runs(const TimedRecord* left, const TimedRecord* middle, const TimedRecord* end,
                TimedRecord* out) {
  const TimedRecord* right = middle;
  while (left != middle && right != end) {
    const std::ptrdiff_t takes_right = right->at < left->at ? 1 : 0;
    *out++ = left[(right - left) & -takes_right];
    right += takes_right;
    left += 1 - takes_right;
  }
  std::copy(right, end, std::copy(left, middle, out));
}

// Deals the records into as many equal spans of time, and then mends the order within each. Returns
// false, with nothing changed, if some span is crowded.
bool order_by_spreading(std::span<TimedRecord> records, std::span<std::size_t> starts,
                        std::span<TimedRecord> dealt) {
  constexpr std::size_t kCrowd = 16;
  const auto [first, last] = std::ranges::minmax(records, {}, &TimedRecord::at);
  const auto micros = [](Time time) { return static_cast<double>(to_micros(time)); };
  const double origin = micros(first.at);
  const double scale = static_cast<double>(records.size() - 1) / (micros(last.at) - origin + 1);
  const auto span_at = [&](Time time) {
    return static_cast<std::int64_t>((micros(time) - origin) * scale);
  };
  std::ranges::fill(starts, 0);
  for (const TimedRecord& record : records) {
    if (++starts[span_at(record.at)] > kCrowd) return false;
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
  for (const TimedRecord& record : records) dealt[starts[span_at(record.at)]++] = record;
  for (std::size_t i = 0; i < records.size(); ++i) {
    std::size_t place = i;
    for (; place > 0 && dealt[i].at < records[place - 1].at; --place) {
      records[place] = records[place - 1];
    }
    records[place] = dealt[i];
  }
  return true;
}

}  // namespace

void order_by_time(std::span<TimedRecord> records) {
  constexpr std::size_t kFewRuns = 8;
  thread_local std::vector<std::size_t> run_ends;
  thread_local std::vector<TimedRecord> spare;
  std::vector<std::size_t>& ends = run_ends;
  if (ends.size() < records.size()) ends.resize(records.size());
  std::size_t runs = 0;
  for (std::size_t i = 1; i < records.size(); ++i) {
    ends[runs] = i;
    runs += records[i].at < records[i - 1].at ? 1 : 0;
  }
  if (runs == 0) return;
  ends[runs++] = records.size();

  if (spare.size() < records.size()) spare.resize(records.size());
  if (runs > kFewRuns) {
    thread_local std::vector<std::size_t> starts;
    starts.resize(records.size());
    if (order_by_spreading(records, starts, spare)) return;
  }
  TimedRecord* from = records.data();
  TimedRecord* to = spare.data();
  for (; runs > 1; runs = (runs + 1) / 2, std::swap(from, to)) {
    for (std::size_t run = 0, start = 0; run < runs; run += 2) {
      const std::size_t end = ends[std::min(run + 1, runs - 1)];
      merge_runs(from + start, from + ends[run], from + end, to + start);
      ends[run / 2] = start = end;
    }
  }
  if (from != records.data()) std::copy_n(from, records.size(), records.data());
}

}  // namespace hotspring
