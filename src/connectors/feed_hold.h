#pragma once

#include "definitions/definitions.h"
#include "store/store.h"

// A round makes its target agree with the store. So a restored store, whose original may still be
// feeding that target, runs none until it is told to rebuild. `warm` is the real store, never the
// metadata log. Every call blocks.
namespace hotspring {

// For a restore: holds the feeds that the settings name, or that the original had. Safe to repeat.
Result<void> hold_feeds(Store& warm, const StorageSettings& storage);

// Comes first in a round of the feed "analytics" or "search". A rebuild ends the hold.
Result<void> check_feed_hold(Store& warm, const char* feed, bool rebuild);

}  // namespace hotspring
