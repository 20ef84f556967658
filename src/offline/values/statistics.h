#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "aggregate/percentile.h"
#include "aggregate/sums.h"
#include "cold/hive/value_file.h"

namespace hotspring {

inline constexpr std::array kPercentiles{5, 25, 50, 75, 95, 99};

// One feature's values over all the entities of its type. Only numbers, and bools as 0 and 1, enter
// the figures after `nulls`, which are null if there are none.
struct FeatureFigures {
  std::string entity;
  std::string feature;
  std::uint64_t entities = 0;
  std::uint64_t nulls = 0;
  Datum mean;
  Datum min;
  Datum max;
  std::array<Datum, kPercentiles.size()> percentiles;
};

// What it takes to give those figures. Parts of a table merge in any order.
class Statistics {
 public:
  // Each entity is added once, before its values. One that lacks an attribute is among its nulls.
  void add_entity(std::string_view entity) { ++of(entity).entities; }
  void add_value(std::string_view entity, std::string_view feature, Datum value);
  // The same for a row of one file, which value_of is to read back.
  void add_row(const ValueRow& row, Datum value);
  // Frees what value_of will not need, once the file is whole.
  void end_file();
  void merge(const Statistics& other);

  // As many as were added.
  std::uint64_t entities() const;
  std::uint64_t values() const;

  bool has_numbers(std::string_view entity, std::string_view feature) const;
  // The value that the file has as text. It is a number or a bool only if it was added as one.
  Datum value_of(const ValueRow& row) const;
  // In order of entity and feature.
  std::vector<FeatureFigures> figures() const;

  std::string encode() const;
  // Nothing if the bytes are damaged.
  static std::optional<Statistics> decode(std::string_view bytes);

 private:
  struct OfFeature {
    std::uint64_t present = 0;  // the values that are not null
    aggregate::Average<aggregate::FloatSum> mean;
    Datum min;
    Datum max;
    aggregate::Percentile spread{0};
    // Hashes of the keys whose value is text that reads as a number. They do not merge.
    absl::flat_hash_set<std::uint64_t> texts;

    void widen(Datum number);
  };
  struct OfEntity {
    std::uint64_t entities = 0;
    std::uint64_t values = 0;
    absl::flat_hash_map<std::string, OfFeature> features;
  };

  OfEntity& of(std::string_view entity);
  void decode_texts(ByteReader& reader);

  std::map<std::string, OfEntity, std::less<>> by_entity_;
};

Statistics merged(const std::map<std::string, Statistics>& parts);

// What is empty allows all.
struct StatisticsFilter {
  std::string entity;
  std::string feature;
};
// A JSON object for each feature.
std::vector<std::string> describe_statistics(Day day, const Statistics& statistics,
                                             const StatisticsFilter& filter);
std::vector<std::string> describe_figures(Day day, std::span<const FeatureFigures> figures,
                                          const StatisticsFilter& filter);

}  // namespace hotspring
