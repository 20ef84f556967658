#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/event.h"
#include "events/source_rules.h"
#include "objects/temporary_file.h"

namespace hotspring::cli {

// One source's accepted rows, in a temporary file, and then the events that a store would have of
// them after maintenance.
class TypedEvents {
 public:
  struct Conflicts {
    std::uint64_t count = 0;
    std::string first;  // describes it
  };

  // `source` must outlive it.
  TypedEvents(const SourceRules& source, TemporaryFile file)
      : source_(source), file_(std::move(file)) {}

  // A file's number, and then a row's in it.
  using Place = std::pair<std::size_t, std::uint64_t>;

  // `events` are as in a Batch, and of rows that follow each other up to `last`. Safe to call from
  // many threads.
  Result<void> add(Place last, std::string_view events);
  // After the last `add`. Leaves the first delivery of each event, and counts those of the others
  // that contradict it.
  Result<Conflicts> keep_first_deliveries();

  std::size_t chunks() const { return chunks_.size(); }
  // Each event has a time. Safe to call from many threads.
  Result<void> read(std::size_t chunk,
                    const std::function<Result<void>(const Event&)>& visit) const;

 private:
  struct Chunk {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    Place last{};
  };

  Identity identity_of(const Event& event) const;
  absl::flat_hash_set<std::size_t> take_repeated_hashes();
  Result<Chunk> write(std::string_view events);
  Result<std::string> load(const Chunk& chunk) const;

  const SourceRules& source_;
  std::mutex mutex_;  // for `add`
  TemporaryFile file_;
  std::vector<Chunk> chunks_;
  // Of identities, in parts that are each small enough to search in a core's cache.
  std::array<std::vector<std::size_t>, 256> hashes_;
};

}  // namespace hotspring::cli
