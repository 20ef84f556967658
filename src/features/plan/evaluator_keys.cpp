// The part of Evaluator that finds which entities a visit reads.

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/convert/json_list.h"
#include "features/plan/evaluator.h"
#include "features/plan/keys.h"

namespace hotspring {
namespace {

// The items of a list, and of the lists in it. Those are what a lookup of lists gives.
class KeysOfList {
 public:
  explicit KeysOfList(std::string_view items) : items_(items) {}

  // `opened` makes a list of an item that holds one in another form.
  std::optional<Datum> next(const auto& opened) {
    for (;;) {
      if (items_.at_end()) {
        if (outer_.empty()) return std::nullopt;
        items_ = outer_.back();
        outer_.pop_back();
        continue;
      }
      const Datum item = opened(read_datum(items_));
      if (item.kind() != Kind::list) return item;
      outer_.push_back(std::exchange(items_, ByteReader(item.bytes())));
    }
  }

 private:
  ByteReader items_;
  std::vector<ByteReader> outer_;
};

}  // namespace

Result<std::optional<std::string_view>> Evaluator::key_from_parts(const EntityPlan& entity) {
  // Most keys are one string, which is its own key.
  if (parts_.size() == 1 && parts_[0].kind() == Kind::string &&
      entity.keys[0].type.kind == Kind::string &&
      parts_[0].bytes().size() <= plan_.definitions.limits.key) {
    return parts_[0].bytes();
  }
  if (parts_.size() == 1 && parts_[0].kind() == Kind::int64 &&
      entity.keys[0].type.kind == Kind::int64) {
    const fmt::format_int text(parts_[0].as_int64());
    if (text.size() <= plan_.definitions.limits.key) return keep({text.data(), text.size()});
  }
  HS_LET(const std::optional<std::string> key, make_key(plan_, entity, parts_));
  if (!key) return std::nullopt;
  return keep(std::string_view(*key));
}

Result<void> Evaluator::find_own_keys(std::size_t visit) {
  const ReadPlan::Visit& planned = reads_.visits[visit];
  parts_.resize(planned.key.size());
  for (std::uint32_t row = 0; row < rows(); ++row) {
    for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i] = values_[planned.key[i]][row];
    failed_row_ = row;
    const auto key = key_from_parts(plan_.entities[planned.entity]);
    if (!key) return std::unexpected(key.error());
    // Member by member, since to copy an optional that was just written stalls the processor.
    Target& target = visits_[visit].targets.emplace_back(std::nullopt, times_[row].at, row);
    if (*key) target.key.emplace((*key)->data(), (*key)->size());
  }
  return {};
}

Result<void> Evaluator::find_keys(std::size_t visit) {
  const std::size_t from = reads_.visits[visit].from;
  const auto row_of = [&](std::size_t index) {
    return from == ReadPlan::kRow ? static_cast<std::uint32_t>(index)
                                  : visits_[from].targets[index].row;
  };
  Visited& visited = visits_[visit];
  for (std::size_t index = 0; index < count_of(from);) {
    const std::uint32_t row = row_of(index);
    const std::size_t before = visited.targets.size();
    if (!seen_.empty()) seen_.erase(seen_.begin(), seen_.end());  // clear() would free it
    for (; index < count_of(from) && row_of(index) == row; ++index) {
      HS_LET(visited.links.emplace_back(), link(visit, index, row));
    }
    HS_TRY(check_fan_out(visit, row, visited.targets.size() - before));
  }
  return {};
}

Result<Evaluator::Link> Evaluator::link(std::size_t visit, std::size_t index, std::uint32_t row) {
  const ReadPlan::Visit& planned = reads_.visits[visit];
  parts_.clear();
  for (const std::size_t step : planned.key) parts_.push_back(values_[step][index]);
  if (std::ranges::any_of(parts_, &Datum::is_null)) return Link{};
  // That is how an undeclared attribute holds a list.
  const auto opened = [this](Datum value) {
    if (value.kind() != Kind::json) return value;
    const auto items = read_json_list(value.bytes());
    return items ? keep(Datum::list(*items)) : value;
  };
  for (Datum& part : parts_) part = opened(part);

  std::vector<std::uint32_t>& members = visits_[visit].members;
  Link made{Link::Shape::single, static_cast<std::uint32_t>(members.size()), 1};
  const auto list = std::ranges::find(parts_, Kind::list, &Datum::kind);
  if (list == parts_.end()) {
    const std::uint32_t target = target_for_parts(visit, row, planned.from != ReadPlan::kRow);
    if (target == kNoTarget) return Link{};
    members.push_back(target);
    return made;
  }
  KeysOfList keys(list->bytes());
  while (const std::optional<Datum> key = keys.next(opened)) {
    *list = *key;
    members.push_back(target_for_parts(visit, row, true));
    if (seen_.size() > plan_.definitions.limits.rows) return too_many(visit, row);
  }
  made.shape = Link::Shape::list;
  made.count = static_cast<std::uint32_t>(members.size() - made.first);
  return made;
}

std::uint32_t Evaluator::target_for_parts(std::size_t visit, std::uint32_t row, bool may_repeat) {
  const ReadPlan::Visit& planned = reads_.visits[visit];
  const auto made = key_from_parts(plan_.entities[planned.entity]);
  // No entity has a key that is too long, so that is an unknown one. A value that does not convert
  // is null, as it is in an expression.
  if (made ? !*made : made.error().code != Code::limit_exceeded) return kNoTarget;
  const std::optional<std::string_view> key = made.value_or(std::nullopt);
  Visited& visited = visits_[visit];
  const auto next = static_cast<std::uint32_t>(visited.targets.size());
  if (may_repeat && key) {
    if (const auto [known, is_new] = seen_.try_emplace(*key, next); !is_new) return known->second;
  }
  visited.targets.push_back({key, time_of(planned.moment, row), row});
  for (const Datum part : parts_) visited.parts.push_back(part);
  return next;
}

Result<void> Evaluator::check_fan_out(std::size_t visit, std::uint32_t row, std::size_t added) {
  const std::size_t limit = plan_.definitions.limits.rows;
  visited_[row] += added;
  if (added == 0 || visited_[row] <= limit) return {};
  // An entity that several lookups reach counts once.
  absl::flat_hash_set<std::pair<std::size_t, std::string_view>> entities;
  for (std::size_t each = 0; each < visits_.size(); ++each) {
    if (reads_.visits[each].own) continue;
    for (const Target& target :
         std::ranges::equal_range(visits_[each].targets, row, {}, &Target::row)) {
      if (target.key) entities.emplace(reads_.visits[each].entity, *target.key);
    }
  }
  if (entities.size() > limit) return too_many(visit, row);
  visited_[row] = entities.size();
  return {};
}

std::unexpected<Error> Evaluator::too_many(std::size_t visit, std::uint32_t row) {
  failed_row_ = row;
  const ReadPlan::Visit& planned = reads_.visits[visit];
  return fail(Code::limit_exceeded,
              "the lookup '{0}' makes one row visit more than {1} entities, and limits.rows is {1}",
              planned.feature, plan_.definitions.limits.rows);
}

}  // namespace hotspring
