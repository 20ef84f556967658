#include "features/committer.h"
#include "features/ingest.h"
#include "lake/notices.h"

// The way back in for dead letters.
namespace hotspring {
namespace {

constexpr std::size_t kLettersAtOnce = 1'000;

// The reason is the one that the intake has just given.
Result<void> verdict(bool accepted, const Intake& intake) {
  if (accepted) return {};
  return fail(Code::invalid_input, "{}", intake.last_reason());
}

Result<std::string> uri_in(const DeadLetter& letter) {
  HS_LET(const auto members, read_members(fmt::format(R"({{"uri":{}}})", letter.event), {}));
  return std::string(members.front().second.view().bytes());
}

// Any other letter that is only text keeps the reason that it could not be read for. One that met
// a fault is written even with the same reason, so that a fault of the store fails the replay.
bool needs_restating(const DeadLetter& letter, const Error& error) {
  if (error.code == Code::unavailable) return true;
  return error.message != letter.reason &&
         (letter.form == DeadLetter::Form::object || !letter.event.starts_with('"'));
}

// Loads all that it can. It fails if an object is neither loaded nor a dead letter of its own.
Result<void> follow_notice(const Plan& plan, const CloudEvent& notice, const auto& load) {
  HS_LET(const std::vector<std::string> uris, read_notice(notice));
  Result<void> outcome;
  for (const std::string& uri : uris) {
    bool declared = false;
    for (const SourceRules& source : plan.declared_sources()) {
      const Placement place = source.place(uri);
      declared = declared || place != Placement::outside;
      if (place != Placement::inside) continue;
      const Result<Receipt> loaded = load(source.name, uri);
      if (!loaded) outcome = std::unexpected(loaded.error());
    }
    if (!declared && outcome) {
      outcome = fail(Code::invalid_input, "'{}' lies under no source's 'objects'", uri);
    }
  }
  return outcome;
}

}  // namespace

Task<Result<Replayed>> Ingest::replay() {
  co_await loaders_.enter();
  const std::scoped_lock one_at_a_time(replaying_);
  co_return replay_all();
}

Result<Replayed> Ingest::replay_all() {
  Replayed replayed;
  for (std::optional<std::string> cursor = ""; cursor;) {
    HS_LET(DeadLetterPage page, wait(list_dead_letters(tiers_.store, *cursor, kLettersAtOnce)));
    cursor = page.next;
    const auto reader = committer_.reader();
    Intake intake = make_intake(reader->plan());
    Intake in_utc = make_intake(reader->plan(), true);
    std::vector<std::uint64_t> resolved;
    std::vector<DeadLetter> restated;
    std::vector<Batch> attribute_batches;
    for (DeadLetter& letter : page.letters) {
      Intake& taker = letter.options == kTimesInUtc ? in_utc : intake;
      const Result<void> tried = letter.form == DeadLetter::Form::attributes
                                     ? retry_attributes(reader->plan(), letter, attribute_batches)
                                     : retry(reader->plan(), letter, taker);
      ++(tried ? replayed.passed : replayed.remaining);
      if (tried) {
        resolved.push_back(letter.id());
      } else if (needs_restating(letter, tried.error())) {
        letter.reason = tried.error().message;
        restated.push_back(std::move(letter));
      }
    }
    Submission submission = intake.take();
    const Submission pushed = in_utc.take();
    submission.batches.append_range(pushed.batches);
    submission.accepted += pushed.accepted;
    submission.batches.append_range(attribute_batches);
    submission.letters = std::move(restated);
    submission.rejected = 0;
    submission.resolved = std::move(resolved);
    HS_TRY(wait(commit(std::move(submission))));
  }
  return replayed;
}

Result<void> Ingest::retry(const Plan& plan, const DeadLetter& letter, Intake& intake) {
  intake.set_times(tiers_.clock.now(), letter.received);
  intake.set_postmark(Postmark::from_options(letter.options));
  const Limits& limits = plan.definitions.limits;
  if (letter.form == DeadLetter::Form::cloud_event) {
    return read_cloud_events(letter.event, false, limits, [&](const CloudEvent& event) {
      if (!intake.is_notice(event)) return verdict(intake.add(event), intake);
      return follow_notice(plan, event, std::bind_front(&Ingest::load_noticed, this));
    });
  }
  HS_LET(const SourceRules* source, plan.source(letter.source));
  if (letter.form == DeadLetter::Form::object) {
    HS_LET(const std::string uri, uri_in(letter));
    if (source->place(uri) != Placement::inside) {
      return fail(Code::invalid_input, "'{}' no longer lies under the source's 'objects'", uri);
    }
    HS_TRY(load(source->name, uri, {}));
    return {};
  }
  return read_body(letter.event, Format::json, {.limits = limits},
                   [&](Record record) -> Result<void> {
                     record.occurrence = letter.occurrence;
                     HS_LET(const bool accepted, intake.add(*source, record));
                     return verdict(accepted, intake);
                   });
}

}  // namespace hotspring
