#include "features/evidence.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/event.h"
#include "base/render.h"

namespace hotspring {
namespace {

constexpr std::size_t kEventsPerFetch = 1'000;
constexpr std::size_t kMostEventsExamined = 100'000;

Value evaluate_on(const Expression& expression, std::span<const Field> fields,
                  std::span<const Datum> row) {
  std::vector<Datum> inputs;
  for (const std::string& name : expression.inputs()) {
    inputs.push_back(row[*index_named(fields, name)]);
  }
  Scratch scratch;
  return Value(expression.evaluate(inputs, scratch));
}

// Nothing if the aggregation does not see the event.
std::optional<Value> contribution(const Aggregation& rule, std::span<const Field> fields,
                                  const Event& event) {
  std::vector<Datum> row;
  read_row(event.row, row);
  row.resize(fields.size());
  if (rule.where && !evaluate_on(*rule.where, fields, row).view().is_true()) return std::nullopt;
  if (!rule.of) return Value{};
  Value value = evaluate_on(*rule.of, fields, row);
  return value.view().is_null() ? std::nullopt : std::optional(std::move(value));
}

std::string evidence_cursor(Identity last) {
  return fmt::format("{}_{}", to_micros(last.first), last.second);
}

Result<std::optional<Identity>> read_evidence_cursor(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::pair<std::string_view, std::string_view> halves =
      absl::StrSplit(text, absl::MaxSplits('_', 1));
  std::int64_t time = 0;
  std::uint64_t id = 0;
  if (absl::SimpleAtoi(halves.first, &time) && absl::SimpleAtoi(halves.second, &id) &&
      is_writable(from_micros(time))) {
    return Identity{from_micros(time), id};
  }
  return fail(Code::invalid_input, "{} is not a cursor of evidence", excerpt(Datum::string(text)));
}

}  // namespace

std::optional<DefinedFeature> find_defined(const Plan& plan, const EntityPlan& entity,
                                           std::string_view name) {
  for (const View& view : plan.definitions.views) {
    const auto index =
        view.entity == entity.index ? index_named(view.features, name) : std::nullopt;
    if (index) return DefinedFeature{&view, &view.features[*index]};
  }
  return std::nullopt;
}

std::vector<std::string> all_inputs(const Plan& plan, const EntityPlan& entity,
                                    std::string_view name) {
  std::vector<std::string> found{std::string(name)};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto defined = find_defined(plan, entity, found[i]);
    const auto* const rule = defined ? std::get_if<Derived>(&defined->feature->rule) : nullptr;
    if (rule == nullptr) continue;
    for (const std::string& input : rule->expression.inputs()) {
      if (!std::ranges::contains(found, input)) found.push_back(input);
    }
  }
  found.erase(found.begin());
  return found;
}

Task<Result<EvidencePage>> find_evidence(Reader& reader, const EntityPlan& entity, std::string key,
                                         EvidenceQuery query) {
  const Definitions& definitions = reader.plan().definitions;
  const auto& rule = std::get<Aggregated>(query.of.feature->rule);
  const auto* const session = std::get_if<Session>(&rule.scope);
  EvidencePage page{.through = query.at};
  if (const auto* window = std::get_if<Window>(&rule.scope)) {
    page.through -= window->offset;
    page.after = page.through - window->length;
  }

  HS_CO_LET(std::optional<Identity> last, read_evidence_cursor(query.cursor));
  const Duration tick{1};
  EventQuery fetch{.view = query.of.view->name,
                   .from = page.after ? *page.after + tick : kDawn,
                   .to = std::min(page.through, last ? last->first : kNever) + tick,
                   .limit = std::min(kEventsPerFetch, definitions.limits.rows)};
  for (std::size_t examined = 0;;) {
    HS_CO_LET(EventPage listed, co_await reader.events(entity, key, fetch));
    ByteReader packed(listed.packed);
    for (std::string& json : listed.events) {
      const Event event = read_event(packed);
      const Identity identity = event.identity();
      if (last && identity >= *last) continue;  // at the cursor's instant, on an earlier page
      const Duration gap = (last ? last->first : query.at) - identity.first;
      if (session != nullptr && gap >= session->gap) co_return page;
      std::optional<Value> value = contribution(rule.aggregation, listed.fields, event);
      if ((value && page.items.size() == query.limit) || ++examined > kMostEventsExamined) {
        page.next = evidence_cursor(*last);
        co_return page;
      }
      if (value) page.items.emplace_back(std::move(json), *std::move(value));
      last = identity;
    }
    if (!listed.next) co_return page;
    fetch.cursor = *std::move(listed.next);
  }
}

}  // namespace hotspring
