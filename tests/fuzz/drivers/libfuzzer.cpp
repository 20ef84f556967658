// Runs the target that FUZZ_TARGET names under libFuzzer; without one, lists the targets. If
// FUZZ_CORPUS names a folder, the target's seeds are first written there.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/targets/target.h"

namespace {

const hotspring::fuzz::Target* chosen = nullptr;

}  // namespace

// The names are the runtimes', and the first of libFuzzer's runs before any thread.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier, concurrency-mt-unsafe)

// Abseil's headers poison a table's free slots, and its packaged library never unpoisons them.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0"; }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("FUZZ_TARGET");
  const char* const corpus = std::getenv("FUZZ_CORPUS");
  for (const auto& target : hotspring::fuzz::all_targets()) {
    if (name == nullptr) fmt::println("{}", target.name);
    if (name != nullptr && target.name == name) chosen = &target;
  }
  if (name == nullptr) std::exit(0);
  if (chosen == nullptr) {
    fmt::println(stderr, "there is no target '{}'", name);
    std::exit(2);
  }
  for (int number = 0; const std::string& seed : chosen->seeds()) {
    if (corpus == nullptr) break;
    std::ofstream(std::filesystem::path(corpus) / fmt::format("seed-{}", number++)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier, concurrency-mt-unsafe)
