#include "offline/values/statistics.h"

#include <algorithm>
#include <tuple>

#include "base/decimals.h"
#include "base/hash.h"
#include "base/render.h"
#include "formats/guess.h"

namespace hotspring {

void Statistics::OfFeature::widen(Datum number) {
  if (number.is_null()) return;
  if (min.is_null() || number < min) min = number;
  if (max.is_null() || number > max) max = number;
}

Statistics::OfEntity& Statistics::of(std::string_view entity) {
  const auto found = by_entity_.find(entity);
  return found != by_entity_.end() ? found->second : by_entity_[std::string(entity)];
}

void Statistics::add_value(std::string_view entity, std::string_view feature, Datum value) {
  OfEntity& owner = of(entity);
  ++owner.values;
  OfFeature& held = owner.features[feature];
  if (value.is_null()) return;
  ++held.present;
  if (value.kind() == Kind::boolean) value = Datum::int64(value.as_int64());
  if (!value.is_number()) return;
  const Sample sample{.value = value};
  held.mean.add(sample);
  held.spread.add({&sample, 1});
  held.widen(value);
}

void Statistics::add_row(const ValueRow& row, Datum value) {
  add_value(row.entity_type, row.feature_name, value);
  if (value.kind() != Kind::string) return;
  const Datum guessed = guess_value(value.bytes()).value_or(value);
  if (!guessed.is_number() && guessed.kind() != Kind::boolean) return;
  of(row.entity_type).features[row.feature_name].texts.insert(stable_hash(row.entity_id));
}

void Statistics::end_file() {
  for (auto& [entity, owner] : by_entity_) {
    for (auto& [feature, held] : owner.features) {
      if (held.mean.count == 0) held.texts = absl::flat_hash_set<std::uint64_t>();
    }
  }
}

void Statistics::merge(const Statistics& other) {
  for (const auto& [entity, theirs] : other.by_entity_) {
    OfEntity& ours = of(entity);
    ours.entities += theirs.entities;
    ours.values += theirs.values;
    for (const auto& [feature, more] : theirs.features) {
      OfFeature& held = ours.features[feature];
      held.present += more.present;
      held.mean.merge(more.mean);
      held.spread.merge(more.spread);
      held.widen(more.min);
      held.widen(more.max);
    }
  }
}

std::uint64_t Statistics::entities() const {
  std::uint64_t total = 0;
  for (const auto& [entity, owner] : by_entity_) total += owner.entities;
  return total;
}

std::uint64_t Statistics::values() const {
  std::uint64_t total = 0;
  for (const auto& [entity, owner] : by_entity_) total += owner.values;
  return total;
}

bool Statistics::has_numbers(std::string_view entity, std::string_view feature) const {
  const auto owner = by_entity_.find(entity);
  if (owner == by_entity_.end()) return false;
  const auto held = owner->second.features.find(feature);
  return held != owner->second.features.end() && held->second.mean.count > 0;
}

Datum Statistics::value_of(const ValueRow& row) const {
  if (!row.feature_value) return {};
  const std::string_view text = *row.feature_value;
  const Datum as_text = Datum::string(text);
  if (!has_numbers(row.entity_type, row.feature_name)) return as_text;
  const OfFeature& held =
      by_entity_.find(row.entity_type)->second.features.find(row.feature_name)->second;
  if (held.texts.contains(stable_hash(row.entity_id))) return as_text;
  const Datum exact = held.min.kind() == Kind::decimal ? decimals::from_text(text) : Datum{};
  if (!exact.is_null()) return exact;
  const Datum value = guess_value(text).value_or(as_text);
  return value.is_null() ? as_text : value;
}

std::vector<FeatureFigures> Statistics::figures() const {
  std::vector<FeatureFigures> all;
  for (const auto& [entity, owner] : by_entity_) {
    for (const auto& [feature, held] : owner.features) {
      FeatureFigures& made =
          all.emplace_back(entity, feature, owner.entities, owner.entities - held.present,
                           held.mean.finish(), held.min, held.max);
      for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
        aggregate::Percentile percentile(kPercentiles.at(i));
        percentile.merge(held.spread);
        made.percentiles.at(i) = percentile.finish();
      }
    }
  }
  std::ranges::sort(all, {}, [](const auto& each) { return std::tie(each.entity, each.feature); });
  return all;
}

// Any `texts` come last, after an empty name in place of an entity's.
std::string Statistics::encode() const {
  std::string out;
  std::string texts;
  for (const auto& [entity, owner] : by_entity_) {
    put_sized(out, entity);
    put_varint(out, owner.entities);
    put_varint(out, owner.values);
    put_varint(out, owner.features.size());
    for (const auto& [feature, held] : owner.features) {
      put_sized(out, feature);
      put_varint(out, held.present);
      held.mean.encode(out);
      put_datum(out, held.min);
      put_datum(out, held.max);
      held.spread.encode(out);
      if (held.mean.count == 0 || held.texts.empty()) continue;
      put_sized(texts, entity);
      put_sized(texts, feature);
      put_varint(texts, held.texts.size());
      for (const std::uint64_t key : held.texts) put_fixed(texts, key);
    }
  }
  if (!texts.empty()) put_sized(out, "");
  return out + texts;
}

void Statistics::decode_texts(ByteReader& reader) {
  while (!reader.at_end()) {
    OfEntity& owner = of(reader.sized());
    const auto held = owner.features.find(reader.sized());
    if (held == owner.features.end()) return reader.mark_damaged();
    for (auto count = reader.varint(); count > 0 && reader.ok(); --count) {
      held->second.texts.insert(reader.fixed());
    }
  }
}

std::optional<Statistics> Statistics::decode(std::string_view bytes) {
  Statistics made;
  ByteReader reader(bytes);
  while (!reader.at_end()) {
    const std::string_view entity = reader.sized();
    if (entity.empty()) {
      made.decode_texts(reader);
      break;
    }
    OfEntity& owner = made.of(entity);
    owner.entities = reader.varint();
    owner.values = reader.varint();
    for (auto count = reader.varint(); count > 0 && reader.ok(); --count) {
      const auto [entry, is_new] = owner.features.try_emplace(reader.sized());
      if (!is_new) return std::nullopt;
      OfFeature& held = entry->second;
      held.present = reader.varint();
      held.mean.decode(reader);
      for (Datum* bound : {&held.min, &held.max}) {
        *bound = read_datum(reader);
        if (!bound->is_null() && !bound->is_number()) reader.mark_damaged();
      }
      held.spread.decode(reader);
    }
  }
  return reader.ok() ? std::optional(std::move(made)) : std::nullopt;
}

Statistics merged(const std::map<std::string, Statistics>& parts) {
  Statistics whole;
  for (const auto& [name, part] : parts) whole.merge(part);
  return whole;
}

std::vector<std::string> describe_statistics(Day day, const Statistics& statistics,
                                             const StatisticsFilter& filter) {
  return describe_figures(day, statistics.figures(), filter);
}

std::vector<std::string> describe_figures(Day day, std::span<const FeatureFigures> figures,
                                          const StatisticsFilter& filter) {
  std::vector<std::string> rows;
  for (const FeatureFigures& each : figures) {
    if (!filter.entity.empty() && each.entity != filter.entity) continue;
    if (!filter.feature.empty() && each.feature != filter.feature) continue;
    std::string& row = rows.emplace_back(fmt::format(
        R"({{"day":"{}","entity":{},"feature":{},"entities":{},"nulls":{},"mean":{},"min":{},"max":{})",
        format_day(day), to_json(Datum::string(each.entity)), to_json(Datum::string(each.feature)),
        each.entities, each.nulls, to_json(each.mean), to_json(each.min), to_json(each.max)));
    for (std::size_t i = 0; i < kPercentiles.size(); ++i) {
      row += fmt::format(R"(,"p{}":{})", kPercentiles.at(i), to_json(each.percentiles.at(i)));
    }
    row += '}';
  }
  return rows;
}

}  // namespace hotspring
