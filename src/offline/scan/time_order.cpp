#include "offline/scan/time_order.h"

#include <algorithm>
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

}  // namespace

void order_by_time(std::span<TimedRecord> records) {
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
