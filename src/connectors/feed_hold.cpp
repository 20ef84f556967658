#include "connectors/feed_hold.h"

namespace hotspring {
namespace {

// In the feed's partition of the catalog.
constexpr const char* kFeedHoldRow = "restored";

Result<void> hold_feed(Store& warm, const char* feed, bool is_named) {
  const Scan any_row{.table = Table::catalog, .partition = feed, .max_rows = 1};
  HS_LET(const Page fed, wait(scan_page(warm, any_row)));
  if (!is_named && fed.rows.empty()) return {};
  return wait(write_one(warm, {Table::catalog, feed, kFeedHoldRow, ""}, Durability::synced));
}

}  // namespace

Result<void> hold_feeds(Store& warm, const StorageSettings& storage) {
  HS_TRY(hold_feed(warm, "analytics", !storage.analytics.empty()));
  return hold_feed(warm, "search", !storage.search.empty());
}

Result<void> check_feed_hold(Store& warm, const char* feed, bool rebuild) {
  HS_LET(const auto hold, wait(read_one(warm, Table::catalog, feed, kFeedHoldRow)));
  if (!hold) return {};
  if (rebuild) {
    return wait(write_one(warm, {Table::catalog, feed, kFeedHoldRow}, Durability::synced));
  }
  return fail(Code::unavailable,
              "this store was restored from a backup, and storage.{0} may be its original's. Once "
              "no other store feeds that, run `hotspring {0} rebuild`",
              feed);
}

}  // namespace hotspring
