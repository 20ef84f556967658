#pragma once

#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/commands/offline/typed_events.h"
#include "events/receipt.h"
#include "features/plan/plan.h"
#include "offline/tables/event_files.h"

namespace hotspring::cli {

// Events from files such as `ingest` takes, typed and identified as it would, and never stored. A
// read fails if a row is rejected. Warnings are printed, each once.
class InputEvents final : public EventSource {
 public:
  // `plan` must outlive it. `rest` gives the sources that have no file, such as attributes. Events
  // arrive at `now`.
  InputEvents(const Plan& plan, const Limits& limits, Time now, std::vector<EventFiles::File> files,
              std::unique_ptr<EventSource> rest)
      : plan_(plan), limits_(limits), now_(now), files_(std::move(files)), rest_(std::move(rest)) {}

  Result<void> read(std::span<const WantedEvents> wanted, const Resources& resources,
                    const Sink& sink) override;

 private:
  // One thread's part of a file: every so many blocks of its rows.
  struct Share {
    std::size_t file;
    std::size_t number;  // the first is the job's own thread's
    std::size_t count;
    std::stop_token stop;
  };

  Result<bool> read_source(const WantedEvents& wanted, const Resources& resources,
                           const Sink& sink);
  Result<void> type_source(const SourceRules& source, const Resources& resources,
                           TypedEvents& events);
  Result<void> type_file(const SourceRules& source, std::size_t file, const Resources& resources,
                         TypedEvents& events);
  Result<Receipt> type_share(const SourceRules& source, const Share& share,
                             const Resources& resources, TypedEvents& events);
  void warn(const std::string& message);

  const Plan& plan_;
  Limits limits_;
  Time now_;
  std::vector<EventFiles::File> files_;
  std::unique_ptr<EventSource> rest_;
  std::map<std::string, TypedEvents> typed_;  // by source, since a job may read one many times
  std::set<std::string> warned_;
};

}  // namespace hotspring::cli
