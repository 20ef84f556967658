#pragma once

#include <string>
#include <vector>

#include "features/plan/selection.h"
#include "offline/as_of/visibility.h"
#include "offline/scan/event_source.h"

namespace hotspring {

struct TrainingRequest {
  std::string rows;  // a path or a URI, as is `out`
  std::string time_column;
  std::string time_format;  // as a source's
  std::string out;
  Visibility visibility;
  bool escape_formulas = false;
  // A column whose type only its values can tell is a struct of every type that it might have, so
  // that the outputs for different rows have one schema.
  bool open_types = false;
  bool is_scratch = false;  // the output need not survive a power cut
};

struct TrainingReport {
  std::uint64_t rows = 0;
  std::uint64_t events = 0;  // deliveries read
  std::uint64_t spilled_bytes = 0;
  bool all_arrived_later = false;  // there were events, and `as_known` hid them all
  bool no_events = false;          // there were rows, and no event or attribute bore on any
  std::vector<std::string> null_attributes;  // the columns of those that no row has
  std::vector<std::string> warnings;
};

// Writes the rows, each with the selection's values as of its time. The output appears whole or not
// at all. A mistake in the request or the rows is Code::invalid_input or Code::not_found, and is
// found before any event is read. It blocks.
Result<TrainingReport> write_training_set(const Plan& plan, const Selection& selection,
                                          EventSource& events, const TrainingRequest& request,
                                          const Resources& resources);

}  // namespace hotspring
