#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "features/attributes/attributes.h"
#include "features/plan/plan.h"
#include "features/plan/selection.h"

namespace hotspring {

enum class Tier : std::uint8_t { hot, warm, cold };
std::string_view tier_name(Tier tier);

// One entity's values at one time. Every Datum from it is valid until it is filled again or
// destroyed. Filling one again reuses its memory. It points into the plan that it was read by.
class Reading {
 public:
  Reading() = default;
  Reading(Reading&&) = default;
  Reading& operator=(Reading&&) = default;

  const EntityPlan& entity() const { return *entity_; }
  Time at() const { return at_; }
  // The coldest that the read touched.
  Tier tier() const { return tier_; }

  // Fails only for a feature past limits.distinct, or one derived from it. A linked one is null
  // here.
  Result<Datum> feature(std::size_t index) const {
    if (!failures_.empty()) HS_TRY(check(index));
    return values_[index];
  }
  // Null if it is unknown or has expired.
  Datum attribute(std::string_view name) const;
  // Those that are set, in order of name. Of very many, only those that were Wanted.
  std::span<const Attribute> attributes() const { return attributes_; }
  // When the entity's attributes expire together, as a Redis key does; else kNever.
  Time key_expiry() const { return key_expiry_; }

  // For edits: the greatest sequence of a direct write up to at(), or 0.
  std::uint64_t last_sequence() const { return last_sequence_; }
  // For edits: names that read as null here, yet are stored, so that deleting them takes a write.
  std::span<const std::string_view> unseen() const { return unseen_; }

  Result<Datum> value(const Column& column) const {
    return column.feature ? feature(*column.feature) : attribute(column.attribute);
  }
  // The time of the timeline's newest event up to at(), else the epoch.
  Time event_time(std::size_t timeline) const {
    return newest_[timeline] == kDawn ? Time{} : newest_[timeline];
  }

  // Whether any view has an event of the entity up to at().
  bool has_events() const;

  // For the features layer: fills this from what finalize_entity wrote.
  void fill(const EntityPlan& entity, std::string_view finalized, Time at);
  void set_tier(Tier tier) { tier_ = tier; }
  // What computing it took, as Effort counts.
  void set_effort(std::size_t effort) { effort_ = effort; }
  std::size_t effort() const { return effort_; }
  // Shows a write that is not stored yet. Its bytes must outlive this; a null value deletes.
  // One that is dated after at() is shown as if its time had come.
  void preview(const Attribute& attribute);

  // Has each later fill also show the direct writes of attributes that are dated after its time, as
  // one is if the clock has stepped back, or another replica's is ahead.
  void want_later_writes(bool wanted) { wants_later_writes_ = wanted; }
  bool wants_later_writes() const { return wants_later_writes_; }
  // For the features layer: from what encode_if_written_after gave.
  void show_later_writes(std::string encoded);

 private:
  Result<void> check(std::size_t feature) const;
  void apply(const Attribute& attribute);
  void derive();

  const EntityPlan* entity_ = nullptr;
  Time at_;
  Tier tier_ = Tier::hot;
  bool wants_later_writes_ = false;
  std::size_t effort_ = 0;
  std::unique_ptr<Scratch> later_writes_;
  std::vector<char> finalized_;  // not a string, whose bytes would move with it
  std::unique_ptr<Scratch> scratch_;
  MovedMaps moved_;
  std::vector<Datum> values_;
  std::vector<Time> newest_;
  std::vector<Attribute> attributes_;
  std::vector<std::string_view> unseen_;
  std::uint64_t last_sequence_ = 0;
  Time key_expiry_ = kNever;
  std::vector<std::size_t> failures_;
};

}  // namespace hotspring
