#include "features/plan/evaluator.h"

#include <algorithm>
#include <cstring>

#include "base/convert/convert.h"
#include "base/render.h"

namespace hotspring {
namespace {

// The first row whose lists would hold more than `most` bytes of text, lists and maps. A key may
// repeat, so along a chain they can multiply however few entities are visited.
std::optional<std::uint32_t> oversized_row(std::span<const std::uint32_t> members,
                                           std::span<const Evaluator::Target> targets,
                                           std::span<const Datum> found, std::size_t most) {
  std::uint32_t row = 0;
  std::size_t bytes = 0;
  for (const std::uint32_t member : members) {
    if (member >= targets.size()) continue;  // a null key
    const Datum value = found[member];
    if (value.kind() != Kind::string && !is_nested(value.kind())) continue;
    if (std::exchange(row, targets[member].row) != targets[member].row) bytes = 0;
    bytes += value.bytes().size();
    if (bytes > most) return row;
  }
  return std::nullopt;
}

bool is_converted(Datum value, FieldType type) {
  return value.kind() == type.kind && !type.list && type.kind != Kind::decimal;
}

}  // namespace

Evaluator::Evaluator(const Plan& plan, const ReadPlan& reads)
    : plan_(plan),
      reads_(reads),
      ops_(reads.steps.size()),
      values_(reads.steps.size()),
      visits_(reads.visits.size()) {
  for (std::size_t step = 0; step < reads.steps.size(); ++step) {
    const auto* const gathered = std::get_if<ReadPlan::Gathered>(&reads.steps[step].rule);
    if (gathered != nullptr && gathered->lookup.op != nullptr) {
      ops_[step] = std::make_unique<ListOp>(gathered->lookup, plan.definitions.limits);
    }
  }
}

void Evaluator::start(std::size_t rows) {
  times_.resize(rows);
  visited_.assign(rows, 0);
  for (const ReadPlan::Input& input : reads_.inputs) values_[input.step].assign(rows, Datum{});
  for (Visited& visit : visits_) {
    visit.targets.clear();
    visit.parts.clear();
    visit.links.clear();
    visit.members.clear();
  }
  bytes_.release();
  if (!scratch_.empty()) scratch_.clear();
}

std::string_view Evaluator::keep(std::string_view bytes) {
  if (bytes.empty()) return "";
  auto* const kept = static_cast<char*>(bytes_.allocate(bytes.size(), 1));
  std::memcpy(kept, bytes.data(), bytes.size());
  return {kept, bytes.size()};
}

Datum Evaluator::keep(Datum value) {
  switch (value.kind()) {
    case Kind::string:
      return Datum::string(keep(value.bytes()));
    case Kind::list:
      return Datum::list(keep(value.bytes()));
    case Kind::map:
      return Datum::map(keep(value.bytes()));
    case Kind::json:
      return Datum::json(keep(value.bytes()));
    default:
      return value;
  }
}

Result<Datum> Evaluator::convert(Datum value, FieldType type, std::string_view time_format) {
  if (is_converted(value, type)) return keep(value);
  buffer_.clear();
  HS_TRY(put_converted(buffer_, value, type, {plan_.definitions.zone, time_format}));
  ByteReader reader(buffer_);
  return keep(read_datum(reader));
}

Result<void> Evaluator::give(std::size_t input, std::size_t row, Datum value) {
  const ReadPlan::Input& wanted = reads_.inputs[input];
  if (is_converted(value, wanted.type)) {
    values_[wanted.step][row] = keep(value);
    return {};
  }
  const Result<Datum> converted = convert(value, wanted.type, wanted.time_format);
  if (converted) {
    values_[wanted.step][row] = *converted;
    return {};
  }
  const std::string& cause = converted.error().message;
  if (wanted.entity) return fail(Code::invalid_input, "join key '{}': {}", wanted.name, cause);
  return fail(Code::invalid_input, "request field '{}', which '{}' needs: {}", wanted.name,
              wanted.needed_by, cause);
}

std::size_t Evaluator::count_of(std::size_t visit) const {
  return visit == ReadPlan::kRow ? rows() : visits_[visit].targets.size();
}

Time Evaluator::time_of(ReadPlan::Moment moment, std::size_t row) const {
  if (moment == ReadPlan::Moment::read) return times_[row].at;
  return times_[row].request - Duration{moment == ReadPlan::Moment::before ? 1 : 0};
}

Result<void> Evaluator::run(std::size_t level) {
  for (const std::size_t index : reads_.levels[level].steps) {
    const ReadPlan::Step& step = reads_.steps[index];
    if (const auto* computed = std::get_if<ReadPlan::Computed>(&step.rule)) {
      compute(index, *computed);
    } else if (const auto* gathered = std::get_if<ReadPlan::Gathered>(&step.rule)) {
      const Visited& visit = visits_[gathered->visit];
      const std::size_t most = plan_.definitions.limits.request;
      const bool makes_lists = gathered->lookup.takes_list && gathered->lookup.op == nullptr;
      if (const auto row = makes_lists ? oversized_row(visit.members, visit.targets,
                                                       values_[gathered->step], most)
                                       : std::nullopt) {
        failed_row_ = *row;
        return fail(Code::limit_exceeded,
                    "a lookup by the keys of '{}' gives one row more than limits.request, {} bytes",
                    reads_.visits[gathered->visit].feature, most);
      }
      const auto list = gathered->lookup.takes_list
                            ? visit.links.end()
                            : std::ranges::find(visit.links, Link::Shape::list, &Link::shape);
      if (list != visit.links.end()) {
        const ReadPlan::Visit& planned = reads_.visits[gathered->visit];
        const auto from = static_cast<std::size_t>(list - visit.links.begin());
        failed_row_ =
            planned.from == ReadPlan::kRow ? from : visits_[planned.from].targets[from].row;
        // As a limit, it holds up neither a join's event nor a snapshot.
        return fail(Code::limit_exceeded,
                    "the key of '{}' holds a list, but the lookup of '{}' by it gives one {}; "
                    "declare the key's attribute as a list",
                    planned.feature, gathered->lookup.target.text(),
                    type_name(gathered->lookup.target_type));
      }
      gather(index, *gathered);
    } else if (const auto* scored = std::get_if<ReadPlan::Scored>(&step.rule)) {
      HS_TRY(predict(index, *scored));
    } else if (const auto* part = std::get_if<ReadPlan::KeyPart>(&step.rule)) {
      take_key_part(index, *part);
    } else if (std::holds_alternative<ReadPlan::Keys>(step.rule)) {
      const ReadPlan::Visit& visit = reads_.visits[step.visit];
      HS_TRY(visit.own ? find_own_keys(step.visit) : find_keys(step.visit));
      for (const std::size_t stored : visit.stored) values_[stored].resize(count_of(step.visit));
    }
  }
  return {};
}

void Evaluator::answer_as(std::size_t visit, std::size_t target, std::size_t earlier) {
  for (const std::size_t step : reads_.visits[visit].stored) {
    values_[step][target] = values_[step][earlier];
  }
}

void Evaluator::take_key_part(std::size_t step, ReadPlan::KeyPart rule) {
  const ReadPlan::Step& planned = reads_.steps[step];
  const std::size_t width = reads_.visits[planned.visit].key.size();
  const std::vector<Datum>& parts = visits_[planned.visit].parts;
  std::vector<Datum>& out = values_[step];
  out.resize(count_of(planned.visit));
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = convert(parts[(i * width) + rule.part], planned.type, {}).value_or(Datum{});
  }
}

void Evaluator::compute(std::size_t step, const ReadPlan::Computed& rule) {
  const ReadPlan::Step& planned = reads_.steps[step];
  std::vector<Datum>& out = values_[step];
  out.resize(count_of(planned.visit));
  parts_.resize(rule.inputs.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    for (std::size_t n = 0; n < parts_.size(); ++n) parts_[n] = values_[rule.inputs[n]][i];
    const Time at =
        planned.visit == ReadPlan::kRow ? times_[i].at : visits_[planned.visit].targets[i].at;
    const Datum value = rule.expression.evaluate(parts_, scratch_, at);
    out[i] = value.is_null() ? planned.fallback.view() : value;
  }
}

void Evaluator::gather(std::size_t step, const ReadPlan::Gathered& rule) {
  const Visited& visit = visits_[rule.visit];
  const std::vector<Datum>& found = values_[rule.step];
  const auto value_of = [&](std::uint32_t member) {
    return member == kNoTarget ? Datum{} : found[member];
  };
  std::vector<Datum>& out = values_[step];
  out.resize(visit.links.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Link key = visit.links[i];
    const auto members = std::span(visit.members).subspan(key.first, key.count);
    const bool is_list = key.shape == Link::Shape::list;
    Datum value;
    if (key.shape == Link::Shape::null) {
      value = {};
    } else if (ListOp* const op = ops_[step].get()) {
      for (const std::uint32_t member : members) op->add(value_of(member));
      value = keep(op->finish());
    } else if (is_list) {
      buffer_.clear();
      for (const std::uint32_t member : members) put_datum(buffer_, value_of(member));
      value = keep(Datum::list(buffer_));
    } else {
      value = value_of(members.front());
    }
    if (rule.lookup.as_text && !value.is_null() && value.kind() != Kind::string) {
      buffer_.clear();
      append_text(buffer_, value);
      value = keep(Datum::string(buffer_));
    }
    out[i] = value.is_null() ? reads_.steps[step].fallback.view() : value;
  }
}

}  // namespace hotspring
