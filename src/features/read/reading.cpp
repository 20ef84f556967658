#include "features/read/reading.h"

#include <algorithm>
#include <array>

#include "aggregate/distinct_limit.h"

namespace hotspring {

std::string_view tier_name(Tier tier) {
  return std::array<std::string_view, 3>{"hot", "warm", "cold"}.at(std::to_underlying(tier));
}

Datum Reading::attribute(std::string_view name) const {
  const auto found = std::ranges::lower_bound(attributes_, name, {}, &Attribute::name);
  return found != attributes_.end() && found->name == name ? found->value : Datum{};
}

bool Reading::has_events() const {
  return std::any_of(newest_.begin(), newest_.end() - 1, [](Time time) { return time != kDawn; });
}

void Reading::fill(const EntityPlan& entity, std::string_view finalized, Time at) {
  entity_ = &entity;
  at_ = at;
  tier_ = Tier::hot;
  finalized_.assign(finalized.begin(), finalized.end());
  effort_ = 0;
  values_.assign(entity.features.size(), {});
  newest_.resize(entity.timelines.size());
  attributes_.clear();
  unseen_.clear();
  failures_.clear();
  moved_.clear();
  key_expiry_ = kNever;

  ByteReader reader({finalized_.data(), finalized_.size()});
  for (Time& newest : newest_) newest = from_micros(static_cast<std::int64_t>(reader.fixed()));
  while (!reader.at_end()) {
    const std::uint64_t mark = reader.varint();
    const std::size_t index = mark / 2;
    Datum value = read_datum(reader);
    if (index == values_.size()) {
      last_sequence_ = for_each_attribute(value, [this](const Attribute& each) {
        if (each.value.is_null()) unseen_.push_back(each.name);
        apply(each);
      });
      continue;
    }
    const FeaturePlan& feature = entity.features[index];
    if (mark % 2 == 1) failures_.push_back(index);
    if (feature.moving) value = value_at(*feature.moving, value, at, moved_);
    values_[index] = value.is_null() ? feature.fallback.view() : value;
  }
  if (!entity.derived.empty()) derive();
}

void Reading::preview(const Attribute& attribute) {
  std::erase(unseen_, attribute.name);
  if (attribute.value.is_null() && attribute.written > at_ && !attribute.name.empty()) {
    unseen_.push_back(attribute.name);
  }
  apply(attribute);
  derive();
}

void Reading::show_later_writes(std::string encoded) {
  later_writes_ = std::make_unique<Scratch>();
  for (Attribute write : direct_writes_in(later_writes_->emplace_back(std::move(encoded)))) {
    if (write.written <= at_) continue;
    write.value =
        entity_->attribute_types().read(write.name, write.value, later_writes_->emplace_back());
    preview(write);
  }
}

void Reading::apply(const Attribute& attribute) {
  const bool live = attribute.is_live(at_);
  if (attribute.name.empty()) {
    key_expiry_ = live ? attribute.expires : kNever;
    return;
  }
  // A feature that was defined later hides an attribute of its name.
  if (index_named(entity_->features, attribute.name)) return;
  const auto place = std::ranges::lower_bound(attributes_, attribute.name, {}, &Attribute::name);
  if (place == attributes_.end() || place->name != attribute.name) {
    if (live) attributes_.insert(place, attribute);
  } else if (live) {
    *place = attribute;
  } else {
    attributes_.erase(place);
  }
}

Result<void> Reading::check(std::size_t feature) const {
  if (!std::ranges::contains(failures_, feature)) return {};
  return past_distinct_limit(entity_->features[feature].name,
                             entity_->timelines.front().limits.distinct);
}

void Reading::derive() {
  if (!scratch_) scratch_ = std::make_unique<Scratch>();
  scratch_->clear();
  thread_local std::vector<Datum> inputs;
  for (const DerivedPlan& plan : entity_->derived) {
    inputs.clear();
    for (const auto& input : plan.inputs) {
      const auto* feature = std::get_if<std::size_t>(&input);
      inputs.push_back(feature != nullptr ? values_[*feature] : attribute(std::get<1>(input)));
      if (feature != nullptr && std::ranges::contains(failures_, *feature)) {
        failures_.push_back(plan.feature);
      }
    }
    const Datum value = plan.expression.evaluate(inputs, *scratch_, at_);
    values_[plan.feature] =
        value.is_null() ? entity_->features[plan.feature].fallback.view() : value;
  }
}

}  // namespace hotspring
