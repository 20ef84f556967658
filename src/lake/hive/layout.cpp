#include "lake/hive/layout.h"

#include <absl/strings/str_split.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <ranges>

#include "lake/uri.h"

namespace hotspring {
namespace {

constexpr std::uint32_t kHiveSeed = 104729;

std::uint32_t scrambled(std::uint32_t word) {
  return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

// MurmurHash3 as Hive has it. Unlike every library's, it takes the last one to three bytes as
// signed, and so differs for keys that end outside ASCII.
std::uint32_t hive_murmur(std::string_view bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  std::uint32_t hash = kHiveSeed;
  for (std::uint32_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    hash = (std::rotl(hash ^ scrambled(word), 13) * 5) + 0xe6546b64U;
  }
  std::uint32_t tail = 0;
  for (const char byte : bytes | std::views::reverse) {
    tail = (tail << 8U) ^ static_cast<std::uint32_t>(static_cast<std::int8_t>(byte));
  }
  hash ^= scrambled(tail) ^ size;
  hash = (hash ^ (hash >> 16U)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13U)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16U);
}

}  // namespace

std::size_t hive_bucket(std::string_view key) {
  return (hive_murmur(key) & 0x7fffffffU) % kBuckets;
}

std::vector<PartitionValue> partition_values(std::string_view file) {
  const std::vector<std::string_view> segments = absl::StrSplit(file, '/');
  std::vector<PartitionValue> values;
  for (const std::string_view folder : segments | std::views::reverse | std::views::drop(1)) {
    const std::size_t equals = folder.find('=');
    if (equals == std::string_view::npos) continue;
    PartitionValue& found = values.emplace_back(hive_decoded(folder.substr(0, equals)));
    const std::string_view value = folder.substr(equals + 1);
    if (value != "__HIVE_DEFAULT_PARTITION__") found.value = hive_decoded(value);
  }
  return values;
}

}  // namespace hotspring
