#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string_view>
#include <vector>

#include "offline/scan/records.h"
#include "offline/scan/time_order.h"

namespace hotspring {

// Gathers one bucket's records by entity. It keeps its memory for the next bucket.
class BucketGrouper {
 public:
  // Which entities of one type it gathers.
  enum class Takes : std::uint8_t { none, asked, all };
  using Runs = std::span<const std::string_view>;

  // `takes` is by the plan's entities. Both must outlive it.
  BucketGrouper(const Plan& plan, std::span<const Takes> takes, std::size_t askers);

  // The records must outlive the calls that follow.
  void group(Runs questions, Runs deliveries);

  std::size_t size() const { return names_.size(); }
  void fill_events(std::size_t entity, ScannedEntity& out);
  // Returns false if the asker has none for it.
  bool fill_questions(std::size_t entity, std::size_t asker, ScannedEntity& out);

 private:
  static constexpr std::uint32_t kUnknown = UINT32_MAX;

  struct Placed {
    std::size_t slot;
    const char* body;
  };

  void place(std::size_t entity, std::size_t stream, Unpacker body);
  // Gives kUnknown for a new one, unless it `adds` it.
  std::uint32_t number_of(EntityName name, bool adds);
  // In order of time, and valid until the next call.
  std::span<const TimedRecord> stream(std::size_t entity, std::size_t number);
  void fill_timeline(std::span<const TimedRecord> records, std::vector<Event>& events,
                     std::vector<Lifetime>& lifetimes);

  const Plan* plan_;
  std::span<const Takes> takes_;
  std::size_t askers_;
  std::size_t streams_ = 0;  // of each entity: those of the askers, then those of its timelines
  absl::flat_hash_map<EntityName, std::uint32_t> numbers_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> short_numbers_;  // of names that fit a word
  std::vector<EntityName> names_;
  std::vector<Placed> unsorted_;
  std::vector<std::size_t> ends_;  // in `bodies_`, of each stream of each entity
  std::vector<const char*> bodies_;
  std::vector<TimedRecord> timed_;
  std::vector<RankedDelivery> ties_;
};

}  // namespace hotspring
