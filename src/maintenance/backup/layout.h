#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/limits.h"

// What is where in a backup:
//
//   definitions.yaml   the stored definitions, and how long data is kept
//   models/SHA256.onnx a model that they name
//   warm/NAME.N        of an embedded store: the Nth piece of one of its files
//   rows/N             of a shared store: the Nth row piece; the last has its metadata
//   cold/PATH          a cold file, or one of a daily snapshot
//   CONTENTS           the list of the others, written last
//   UNFINISHED         until then: which attempt is writing, and the cold files that it may write
namespace hotspring {

inline constexpr int kBackupVersion = 2;

inline constexpr std::string_view kBackupDefinitions = "definitions.yaml";
inline constexpr std::string_view kBackupWarm = "warm/";
inline constexpr std::string_view kBackupRows = "rows/";
inline constexpr std::string_view kBackupModels = "models/";
inline constexpr std::string_view kBackupCold = "cold/";
inline constexpr std::string_view kBackupContents = "CONTENTS";
inline constexpr std::string_view kBackupUnfinished = "UNFINISHED";

inline std::string backup_path_of_model(std::string_view sha256) {
  return std::string(kBackupModels).append(sha256).append(".onnx");
}

// The most that one read of a backup point gives, and so one piece. The warm store's files have no
// bound on their size, while a cold file was in memory when it was written.
inline constexpr std::uint64_t kPieceBytes = 8 * kMiB;

}  // namespace hotspring
