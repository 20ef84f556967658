#include "offline/reads/source_joiner.h"

#include <algorithm>

#include "base/convert/convert.h"

namespace hotspring {
namespace {

BulkRead::Options join_options(const std::string& source, bool as_known) {
  const auto blame = [&source](const RowBatch& /*batch*/, std::size_t /*row*/,
                               std::string_view /*payload*/, const Error& error) {
    return Error{error.code, fmt::format("a join of source '{}': {}", source, error.message)};
  };
  return {.visibility = {.as_known = as_known},
          .blame = blame,
          .finds_changes = as_known,
          .skips_past_limits = true};
}

}  // namespace

SourceJoiner::Round::Round(const Setting& setting, const JoinStep& step)
    : scan(setting.plan, setting.spill, setting.resources),
      read(scan, step.reads, join_options(step.before.source, setting.as_known)) {}

SourceJoiner::SourceJoiner(const Setting& setting, const JoinStep& step,
                           std::span<const Field> wanted)
    : setting_(setting),
      step_(step),
      wanted_(wanted),
      next_(std::make_unique<Round>(setting, step)),
      desks_(setting.resources.threads) {
  const std::vector<Field>& given = step.before.fields;
  for (const Field& input : step.reads.inputs) inputs_.push_back(*index_named(given, input.name));
  for (const Field& field : wanted) {
    const auto output = index_named(step.columns, field.name);
    places_.push_back(output ? given.size() + *output : *index_named(given, field.name));
  }
}

// An event waits as the record that a scan would make of it.
Result<void> SourceJoiner::add(const EventSource::Origin& origin, const Event& event) {
  if (event.time < step_.before.from || event.time > step_.before.through) return {};
  RowTimes times{event.time};
  if (setting_.as_known) {
    const auto [first, last] = setting_.cuts;
    times.cut = {std::max({event.time, event.arrived, first}),
                 std::min(origin.lifetime.known_until, last + Duration{1})};
    if (times.cut.known >= times.cut.until) return {};
  }
  Desk& desk = desks_[origin.thread];
  read_row(event.row, desk.cells);
  desk.inputs.clear();
  for (const std::size_t place : inputs_) desk.inputs.push_back(desk.cells[place]);
  desk.payload.resize_and_overwrite(
      kRecordOverhead + event.row.size(), [&](char* bytes, std::size_t /*capacity*/) {
        Packer out(bytes);
        pack_delivery(out, {}, 0, event, origin.rank, origin.lifetime);
        return out.end() - bytes;
      });
  if (!next_->has_rows) next_->has_rows = true;
  return next_->read.add(origin.thread, times, desk.inputs, desk.payload);
}

Result<void> SourceJoiner::give(const EventSource::Sink& sink) {
  while (next_->has_rows) {
    const auto round = std::exchange(next_, std::make_unique<Round>(setting_, step_));
    HS_TRY(round->read.run(setting_.stored));
    HS_TRY(
        round->read.read_all(true, [&](std::size_t thread, const RowGroup& group) -> Result<void> {
          for (std::size_t row = 0; row < group.size; ++row)
            HS_TRY(give_row(thread, group, row, sink));
          return {};
        }));
  }
  return {};
}

Result<void> SourceJoiner::give_row(std::size_t thread, const RowGroup& group, std::size_t row,
                                    const EventSource::Sink& sink) {
  Unpacker in(group.payloads[row].data());
  unpack_name(in);
  const RankedDelivery delivery = unpack_delivery(in);
  EventSource::Origin origin{thread, 0, delivery.rank, delivery.read_lifetime()};
  Event event = delivery.event;
  // From the last piece back, so that the first is left, whose values these are.
  for (std::size_t i = setting_.as_known ? group.changes[row].size() : 0; i > 0; --i) {
    const Time change = group.changes[row][i - 1];
    HS_TRY(add(origin, {event.time, event.id, change, event.row}));
    origin.lifetime.known_until = change;
  }

  Desk& desk = desks_[thread];
  read_row(event.row, desk.cells);
  const std::size_t given = step_.before.fields.size();
  desk.row.clear();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (places_[i] < given) {
      put_datum(desk.row, desk.cells[places_[i]]);
    } else if (!put_converted(desk.row, group.values[places_[i] - given][row], wanted_[i].type,
                              {})) {
      put_datum(desk.row, {});
    }
  }
  event.row = desk.row;
  return sink(origin, event);
}

}  // namespace hotspring
