#pragma once

#include <memory>

#include "engine/parts.h"
#include "maintenance/backup/replay.h"
#include "maintenance/job.h"

namespace hotspring {

// As much of an engine as the end of a restore takes. It goes by the definitions that the store
// has, and deletes nothing for its age. Every call blocks.
class RestoredStore {
 public:
  static Result<std::unique_ptr<RestoredStore>> open(const Definitions& settings,
                                                     const Backends& backends);

  std::uint64_t cold_bytes() const {
    return parts_.tiers->cold.manifest()->total(&ColdFile::bytes);
  }
  TombstoneStore& tombstones() const { return parts_.committer->tombstones(); }

  // As replay_cold_files and apply_tombstones.
  Result<void> replay(std::uint64_t files_done, const ReplayProgress& progress);
  Result<void> apply_tombstones();
  // One thorough pass.
  Result<void> maintain() const;

 private:
  explicit RestoredStore(EngineParts parts) : parts_(std::move(parts)) {}
  Job job() const;
  Result<void> under_lease(const std::function<Result<void>()>& work) const;

  EngineParts parts_;
};

// Whether any replica or restore has begun on the shared store. It blocks.
Result<bool> has_metadata_log(Store& shared);

}  // namespace hotspring
