#include "maintenance/sweep/edited_partitions.h"

namespace hotspring {
namespace {

constexpr const char* kEditedPartitions = "edited";

}  // namespace

Result<void> list_edited_partitions(Store& store, std::span<const std::string> partitions) {
  if (store.is_shared() || partitions.empty()) return {};
  std::vector<Mutation> rows;
  rows.reserve(partitions.size());
  for (const std::string& name : partitions) {
    rows.push_back({Table::metadata_log, kEditedPartitions, name, ""});
  }
  return wait(store.write(rows, Durability::buffered));
}

Result<Page> load_edited_partitions(Store& store) {
  if (store.is_shared()) return Page{};
  return wait(scan_page(store, {Table::metadata_log, kEditedPartitions}));
}

Result<void> forget_edited_partitions(Store& store) {
  if (store.is_shared()) return {};
  const Scan from_the_end{
      .table = Table::metadata_log, .partition = kEditedPartitions, .reverse = true, .max_rows = 1};
  HS_LET(const Page last, wait(scan_page(store, from_the_end)));
  if (last.rows.empty()) return {};
  const Mutation all{.table = Table::metadata_log,
                     .partition = kEditedPartitions,
                     .until = key_after(last.rows.front().clustering)};
  return wait(write_one(store, all, Durability::buffered));
}

}  // namespace hotspring
