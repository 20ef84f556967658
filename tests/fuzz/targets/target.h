#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hotspring::fuzz {

using Seeds = std::vector<std::string>;

// A parser, and what must hold of it whatever its input.
struct Target {
  std::string_view name;
  Seeds (*seeds)();
  // Gives whether the parser took the input. It must take every seed.
  bool (*run)(std::string_view input);
  int quick_runs = 2'000;  // how many mutations the seeded test tries
  // Inputs of kinds that the parser has mishandled. It must refuse each.
  Seeds (*unsound)() = [] { return Seeds{}; };
};

std::span<const Target> all_targets();

// Each file's share of those.
std::vector<Target> language_targets();
std::vector<Target> protocol_targets();
std::vector<Target> schema_targets();
std::vector<Target> state_targets();
std::vector<Target> row_targets();
std::vector<Target> engine_targets();
std::vector<Target> trace_targets();

inline void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it is not true that " + std::string(property));
}

// Takes the first byte of `input`, as a choice among `count` things.
inline std::size_t take_choice(std::string_view& input, std::size_t count) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte % count;
}

inline std::string with_choice(std::size_t choice, std::string_view rest) {
  return static_cast<char>(choice) + std::string(rest);
}

}  // namespace hotspring::fuzz
