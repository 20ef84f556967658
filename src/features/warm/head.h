#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "features/warm/summarised_versions.h"

namespace hotspring {

struct Head {
  // Every event up to this time is in the cold tier, or in a block that has not been folded in.
  Time newest = kDawn;
  std::vector<Day> days;  // on which the cold tier has them: the cold index
  // The encoded states of those events, by the hash of an aggregation's fingerprint.
  std::map<std::uint64_t, std::string> states;
  bool intact = true;  // else an erasure has made `newest` and the states wrong
  std::optional<SummarisedVersions> versions;
};

// As replicas store it, and as an embedded store of format 1 did.
void encode_head(std::string& out, const Head& head);
Head decode_head(ByteReader& reader);  // takes all the rest

// A form that more can follow, and that starts with the bytes which most heads have in common.
void put_compact_head(std::string& out, const std::optional<Head>& head);
std::optional<Head> read_compact_head(ByteReader& reader);

}  // namespace hotspring
