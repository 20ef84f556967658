#include "events/intake.h"

#include <algorithm>

#include "base/hash.h"
#include "base/nearest.h"
#include "base/render.h"

namespace hotspring {
namespace {

// Each kind of identity hashes with its own seed. They are stored, in every id.
constexpr std::uint64_t kDeclaredIdSeed = 0x1d;
constexpr std::uint64_t kCloudEventSeed = 0xce;

constexpr std::string_view kUntimedRows =
    "the source has neither 'time' nor 'id', so a row that equals one of an earlier file is taken "
    "for a repeat; declare one of them if such rows are different events";

// Events of different sources never share an identity.
std::uint64_t stored_id(const SourceRules& source, std::uint64_t id) {
  return stable_hash(source.name, id);
}

Batch& batch_in(std::vector<Batch>& batches, const SourceRules& source) {
  const auto batch = std::ranges::find(batches, &source, &Batch::source);
  return batch != batches.end() ? *batch : batches.emplace_back(&source);
}

}  // namespace

Batch& Submission::batch_of(const SourceRules& source) { return batch_in(batches, source); }

Result<bool> Intake::add(const SourceRules& source, const Record& record) {
  if (!source.decided.empty()) {
    return fail(Code::invalid_input,
                "the source '{}' takes no rows: only its decision writes to it", source.name);
  }
  if (source.is_debezium() && is_tombstone(record)) return false;
  std::uint64_t content = 0;
  std::uint64_t occurrence = record.occurrence;
  // With a declared id, only a rejected row needs these, and counting would slow every load.
  const auto identify = [&]() -> Result<void> {
    if (origin_) return {};
    content = record.problem.empty() ? content_hash(record) : stable_hash(record.original);
    if (occurrence == 0) {
      HS_LET(occurrence, occurrences_.next(content));
    }
    return {};
  };
  if (source.id.empty()) HS_TRY(identify());
  const std::uint64_t id = origin_ ? origin_->id : stable_hash(sortable(content), occurrence);
  auto accepted = accept_row(source, record, id);
  if (accepted) return true;
  if (!source.id.empty()) HS_TRY(identify());
  const RowOrigin origin{record.origin.file && !source.time && !source.versioning,
                         record.origin.respelling};
  if (origin.file && record.problem.empty()) note_first_load(source, record, id);
  reject(record, {.form = DeadLetter::Form::row,
                  .source = source.name,
                  .reason = std::move(accepted).error().message,
                  .occurrence = occurrence,
                  .options = origin.as_options()});
  return false;
}

bool Intake::add(const CloudEvent& event) {
  auto accepted = accept_cloud_event(event);
  if (!accepted) set_aside(event, accepted.error().message);
  return accepted.has_value();
}

void Intake::set_aside(const CloudEvent& event, std::string reason) {
  const SourceRules* source = source_for(event.type);
  std::uint64_t lasting = 0;
  for (const std::string_view part : {event.source, event.id, event.type, event.time, event.data}) {
    lasting = stable_hash(part, lasting);
  }
  reject(event.record, {.form = DeadLetter::Form::cloud_event,
                        .source = source != nullptr ? source->name : "",
                        .reason = std::move(reason),
                        .occurrence = event.id.empty() ? 0 : lasting});
}

bool Intake::is_notice(const CloudEvent& event) const {
  return source_for(event.type) == nullptr && hotspring::is_notice(event);
}

void Intake::set_times(Time now, Time received) {
  now_ = now;
  received_ = std::min(received, now);
}

Submission Intake::take() {
  bytes_ = 0;
  return std::exchange(submission_, {});
}

void Intake::note_first_load(const SourceRules& source, const Record& record, std::uint64_t id) {
  if (!source.id.empty()) {
    typer_.type_loosely(source, record, zone_);
    const Result<std::uint64_t> declared = declared_id(source);
    if (!declared) return;
    id = *declared;
  }
  Batch& batch = batch_in(submission_.rejected_untimed, source);
  put_event(batch.events, {kNever, stored_id(source, id), received_, {}});
  batch.has_untimed = batch.from_file = true;
}

Result<void> Intake::accept_row(const SourceRules& source, const Record& record, std::uint64_t id) {
  if (source.is_debezium()) return accept_change(source, record);
  if (source.versioning) return accept_version(source, record);
  HS_TRY(check_row(source, record));
  if (!source.id.empty()) {
    HS_LET(id, declared_id(source));
  }
  if (!source.time) {
    if (record.origin.file) {
      HS_TRY(accept(source, kNever, id));
      submission_.batch_of(source).from_file = true;
      if (source.id.empty() && receipt_.accepted == 1) warn(std::string(kUntimedRows));
      return {};
    }
    if (!source.id.empty()) return accept(source, kNever, id);
    if (origin_) return accept(source, origin_->time, id);
    return accept(source, received_, delivery_ ? *delivery_ : random_id());
  }
  // Taking the arrival instead would put an old row in today's windows, anew at each load.
  const Datum time = typer_.values()[*source.time];
  if (!time.is_null()) return accept(source, time.as_time(), id);
  return fail(Code::invalid_input, "field '{}' holds the event's time, and is missing or empty",
              source.fields[*source.time].name);
}

Result<void> Intake::accept_cloud_event(const CloudEvent& event) {
  if (!event.record.problem.empty()) return fail(Code::invalid_input, "{}", event.record.problem);
  const SourceRules* source = source_for(event.type);
  if (source == nullptr) {
    std::vector<std::string> types;
    for (const SourceRules& each : sources_) types.append_range(each.event_types);
    return fail(Code::invalid_input, "no source takes events of type {}{}",
                excerpt(Datum::string(event.type)), did_you_mean(event.type, types));
  }
  if (source->is_debezium()) return accept_change(*source, event.record);
  if (source->versioning) {
    return accept_version(*source, unwrapper_.row_in(event.record, source->fields));
  }
  HS_TRY(check_row(*source, unwrapper_.row_in(event.record, source->fields)));
  std::uint64_t id = stable_hash(event.id, stable_hash(event.source, kCloudEventSeed));
  if (!source->id.empty()) {
    HS_LET(id, declared_id(*source));
  }
  if (source->time && !typer_.values()[*source->time].is_null()) {
    return accept(*source, typer_.values()[*source->time].as_time(), id);
  }
  if (event.time.empty()) return accept(*source, kNever, id);
  if (const auto time = parse_time(event.time, zone_)) return accept(*source, *time, id);
  return fail(Code::invalid_input, "the CloudEvent's time {} is not RFC 3339",
              excerpt(Datum::string(event.time)));
}

Result<void> Intake::check_row(const SourceRules& source, const Record& record) {
  if (!record.problem.empty()) return fail(Code::invalid_input, "{}", record.problem);
  HS_TRY(typer_.type(source, record, zone_));
  // Spelling a part out takes at most three times its bytes, or 40 for a number or a time.
  const std::size_t longest = (3 * typer_.row().size()) + (40 * source.fields.size());
  for (const KeyBinding& binding : source.keys) {
    if (binding.fields.empty() || (longest <= limits_.key && !binding.is_derived())) continue;
    if (binding.find(typer_.values(), scratch_) && scratch_.size() > limits_.key) {
      return fail(
          Code::limit_exceeded, "field '{}': the key of '{}' has {} bytes, and limits.key is {}",
          source.fields[binding.fields.front()].name, binding.entity, scratch_.size(), limits_.key);
    }
  }
  return {};
}

Time Intake::arrival_of(const SourceRules& source, Time otherwise) const {
  if (!source.arrived || typer_.values()[*source.arrived].is_null()) return otherwise;
  return std::min(typer_.values()[*source.arrived].as_time(), now_);
}

Result<void> Intake::accept(const SourceRules& source, Time time, std::uint64_t id,
                            std::string_view row) {
  // What its time will be, unless an earlier delivery has decided that.
  Time offered = time == kNever && origin_ ? origin_->time : time;
  if (offered == kNever) offered = received_;
  if (offered > now_ + kFurthestAhead || keep_) HS_TRY(check_time(source, offered));
  const Time arrived = arrival_of(source, time == kNever ? offered : now_);
  Batch& batch = submission_.batch_of(source);
  const std::size_t before = batch.events.size();
  put_event(batch.events, {time, stored_id(source, id), arrived, row});
  batch.has_untimed = batch.has_untimed || time == kNever;
  bytes_ += batch.events.size() - before;
  ++receipt_.accepted;
  ++submission_.accepted;
  return {};
}

Result<void> Intake::check_time(const SourceRules& source, Time time) {
  too_old_ = keep_ && time < now_ - *keep_;
  if (!too_old_ && time <= now_ + kFurthestAhead) return {};
  const std::string name = source.time ? fmt::format("field '{}'", source.fields[*source.time].name)
                                       : "the event's time";
  if (too_old_) {
    return fail(Code::invalid_input, "{} is {}, older than tiers.cold.keep allows ({})", name,
                format_time(time), format_time(now_ - *keep_));
  }
  return fail(Code::invalid_input, "{} is {}, more than an hour ahead of the clock ({})", name,
              format_time(time), format_time(now_));
}

Result<void> Intake::check_id(const SourceRules& source) const {
  const auto values = typer_.values();
  const auto is_empty = [&](std::size_t field) {
    const Datum value = values[field];
    return value.is_null() || (value.kind() == Kind::string && value.bytes().empty());
  };
  if (std::ranges::all_of(source.id, is_empty)) {
    return fail(Code::invalid_input, "field '{}' holds the event's id, and is missing or empty",
                source.fields[source.id.front()].name);
  }
  return {};
}

Result<std::uint64_t> Intake::declared_id(const SourceRules& source) {
  HS_TRY(check_id(source));
  scratch_.clear();
  for (const std::size_t field : source.id) put_datum(scratch_, typer_.values()[field]);
  return stable_hash(scratch_, kDeclaredIdSeed);
}

const SourceRules* Intake::source_for(std::string_view event_type) const {
  const auto found = std::ranges::find_if(sources_, [&](const SourceRules& source) {
    return std::ranges::contains(source.event_types, event_type);
  });
  return found == sources_.end() ? nullptr : &*found;
}

void Intake::reject(const Record& record, DeadLetter letter) {
  receipt_.reject(record.row, letter.reason);
  ++submission_.rejected;
  last_reason_ = letter.reason;
  if (std::exchange(too_old_, false)) return;
  letter.hold(record);
  letter.received = received_;
  if (origin_) letter.options = origin_->as_options();
  if (origin_ && !origin_->encoded.empty()) letter.bytes = origin_->encoded;
  bytes_ += sizeof letter + letter.reason.size() + letter.event.size() + letter.bytes.size();
  submission_.letters.push_back(std::move(letter));
}

}  // namespace hotspring
