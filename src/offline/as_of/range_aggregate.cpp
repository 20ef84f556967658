#include "offline/as_of/range_aggregate.h"

namespace hotspring {

Result<void> finalize_ranges(RangeAggregate& aggregate, const Presence& presence,
                             std::span<const Question> questions,
                             std::span<const SampleRange> ranges, FeatureValues& out,
                             FeatureValues* past_limit) {
  Presence::Replay replay(presence);
  std::string finalized;
  Result<void> done;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    bool same = i > 0 && ranges[i] == ranges[i - 1] && !aggregate.moves();
    for (const Presence::Change& change : replay.advance(questions[i].at)) {
      aggregate.set(change.position, change.enters);
      same = same && !ranges[i].holds(change.position);
    }
    if (same) {
      out[i] = out[i - 1];
    } else {
      finalized.clear();
      done = aggregate.finalize(ranges[i], questions[i].at, finalized);
      ByteReader reader(finalized);
      out.set(i, done ? read_datum(reader) : Datum{});
    }
    if (done) continue;
    if (past_limit == nullptr) return done;
    (*past_limit)[i] = Datum::boolean(true);
  }
  return {};
}

}  // namespace hotspring
