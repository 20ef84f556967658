// Runs each target on its seeds, on its unsound inputs, and on seeded mutations.
#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <random>

#include "base/bytes.h"
#include "fuzz/targets/target.h"

namespace hotspring::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

void mutate(std::string& bytes, const Seeds& seeds, std::mt19937_64& random) {
  constexpr auto kEdges = std::to_array<std::uint64_t>(
      {0, 1, 127, 128, UINT32_MAX, 1ULL << 62, INT64_MAX, UINT64_MAX - 1, UINT64_MAX});
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t length = 1 + (random() % 8);
  const std::string& other = seeds[random() % seeds.size()];
  std::string piece;
  switch (random() % 6) {
    case 0:
      bytes.erase(at, random() % 8 == 0 ? bytes.npos : length);
      return;
    case 1:
      bytes.insert(at, other.substr(random() % (other.size() + 1), 3 * length));
      return;
    case 2:
      put_varint(piece, kEdges.at(random() % kEdges.size()));
      bytes.replace(at, length, piece);
      return;
    case 3:
      put_fixed(piece, kEdges.at(random() % kEdges.size()));
      break;
    case 4:
      piece = other.substr(random() % (other.size() + 1), 1);
      break;
    default:
      piece.push_back(static_cast<char>(bytes[at] ^ (1 << (random() % 8))));
  }
  bytes.replace(at, piece.size(), piece);
}

class Fuzz : public testing::TestWithParam<Target> {
 protected:
  static bool run(std::string_view input) {
    // Of the exact size, so that AddressSanitizer sees a read past the end.
    const std::vector<char> copy(input.begin(), input.end());
    try {
      return GetParam().run({copy.data(), copy.size()});
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << ", for \"" << absl::CEscape(input) << '"';
      return false;
    }
  }
};

TEST_P(Fuzz, TakesItsSeedsAndRefusesWhatIsUnsound) {
  const Seeds seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) EXPECT_TRUE(run(seed)) << absl::CEscape(seed);
  for (const std::string& input : GetParam().unsound())
    EXPECT_FALSE(run(input)) << absl::CEscape(input);
}

TEST_P(Fuzz, SurvivesMutations) {
  const char* const setting = std::getenv("HOTSPRING_TEST_SEED");  // NOLINT(concurrency-mt-unsafe)
  const std::uint64_t seed = setting == nullptr ? 1 : std::stoull(setting);
  std::cout << GetParam().name << ": HOTSPRING_TEST_SEED=" << seed << '\n' << std::flush;
  std::mt19937_64 random(seed);
  const Seeds seeds = GetParam().seeds();
  int refused = 0;
  for (int i = 0; i < GetParam().quick_runs && !HasFailure(); ++i) {
    std::string input = seeds[i % seeds.size()];
    for (auto count = 1 + (random() % 3); count > 0; --count) mutate(input, seeds, random);
    refused += run(input) ? 0 : 1;
  }
  EXPECT_GT(refused, 0) << "no damage was noticed";
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(all_targets().begin(), all_targets().end()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace hotspring::fuzz
