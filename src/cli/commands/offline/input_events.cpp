#include "cli/commands/offline/input_events.h"

#include <filesystem>

#include "base/threads/thread_pool.h"
#include "cli/output.h"
#include "events/intake.h"
#include "events/projection.h"
#include "events/source_reading.h"
#include "formats/detect.h"
#include "offline/scan/row_cutter.h"

namespace hotspring::cli {
namespace {

constexpr std::size_t kInputChunkBytes = 256 * kKiB;

constexpr std::uint64_t kInputBlockRows = 4096;

// Each thread reads the whole file, which for Arrow's own format costs little beside typing. Rows
// without an id are told apart by counting, which takes one thread.
std::size_t typing_threads(const SourceRules& source, const std::string& uri,
                           const Resources& resources) {
  constexpr std::size_t kMostThreads = 4;
  const auto [format, compression] = read_extensions(uri);
  std::error_code absent;
  const bool splits = !source.id.empty() && !source.is_debezium() && !compression &&
                      format == format_named("arrow") &&
                      std::filesystem::is_regular_file(uri, absent);
  return splits ? std::min(resources.threads, kMostThreads) : 1;
}

Result<void> give_typed(const TypedEvents& events, std::span<const Field> stored,
                        std::span<const Field> wanted, const EventSource::Origin& origin,
                        const EventSource::Sink& sink) {
  std::optional<RowCutter> cutter = RowCutter::make(stored, wanted);
  SplitRow cells(stored.size());
  const Projection projection(stored, wanted);
  std::vector<Datum> values;
  std::string row;
  return events.read(origin.rank, [&](Event event) {
    if (cutter) {
      cells.assign(event.row);
      event.row = cutter->cut(cells);
    } else {
      projection.read(event.row, values);
      projection.write(values, row);
      event.row = row;
    }
    return sink(origin, event);
  });
}

}  // namespace

Result<void> InputEvents::read(std::span<const WantedEvents> wanted, const Resources& resources,
                               const Sink& sink) {
  return read_some_apart(*rest_, wanted, resources, sink,
                         [&](const WantedEvents& one, const Sink& its_sink) {
                           return read_source(one, resources, its_sink);
                         });
}

Result<bool> InputEvents::read_source(const WantedEvents& wanted, const Resources& resources,
                                      const Sink& sink) {
  const std::span<const SourceRules> sources = plan_.declared_sources();
  const auto index = index_named(sources, wanted.source);
  if (!index) return false;
  const SourceRules& source = sources[*index];
  if (!std::ranges::contains(files_, source.name, &EventFiles::File::source)) {
    if (source.decided.empty()) {
      warn(fmt::format("no events of source '{}' were given", source.name));
    }
    return false;
  }
  if (!typed_.contains(source.name)) {
    HS_LET(TemporaryFile kept, TemporaryFile::create());
    const auto made = typed_.try_emplace(source.name, source, std::move(kept)).first;
    if (const Result<void> typed = type_source(source, resources, made->second); !typed) {
      typed_.erase(made);
      return fail(typed.error().code, "the events of '{}': {}", source.name, typed.error().message);
    }
  }
  const TypedEvents& events = typed_.at(source.name);
  const std::vector<Field> stored = source.stored_fields();
  ThreadPool pool(resources.threads);
  for (std::size_t chunk = 0; chunk < events.chunks(); ++chunk) {
    HS_TRY(resources.report("reading {}: {}%", source.name, 100 * chunk / events.chunks()));
    HS_TRY(pool.submit([&, chunk](std::size_t thread) {
      return give_typed(events, stored, wanted.fields, {thread, 0, chunk}, sink);
    }));
  }
  HS_TRY(pool.finish());
  return true;
}

Result<void> InputEvents::type_source(const SourceRules& source, const Resources& resources,
                                      TypedEvents& events) {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (files_[file].source == source.name) HS_TRY(type_file(source, file, resources, events));
  }
  HS_LET(const TypedEvents::Conflicts conflicts, events.keep_first_deliveries());
  if (conflicts.count != 0) {
    warn(fmt::format(
        "the events of '{}': {} left out, as a store would, for a conflict with the first "
        "delivery of the same id; {}",
        source.name, counted(conflicts.count, "row"), conflicts.first));
  }
  return {};
}

Result<void> InputEvents::type_file(const SourceRules& source, std::size_t file,
                                    const Resources& resources, TypedEvents& events) {
  const std::size_t threads = typing_threads(source, files_[file].uri, resources);
  std::vector<Receipt> receipts(threads);
  std::stop_source stop;
  const auto type = [&](std::size_t number) -> Result<void> {
    HS_LET(receipts[number],
           type_share(source, {file, number, threads, stop.get_token()}, resources, events));
    return {};
  };
  ThreadPool others(threads - 1);
  for (std::size_t number = 1; number < threads; ++number) {
    HS_TRY(others.submit([&, number](std::size_t /*thread*/) { return type(number); }));
  }
  const Result<void> own = type(0);
  if (!own) stop.request_stop();
  const Result<void> rest = others.finish();
  HS_TRY(own);
  HS_TRY(rest);

  std::ranges::sort(receipts, {}, [](const Receipt& each) {
    return each.errors.empty() ? UINT64_MAX : each.errors.front().row;
  });
  Receipt receipt;
  for (const Receipt& each : receipts) receipt.add(each);
  for (const std::string& message : receipt.warnings) {
    warn(fmt::format("the events of '{}': {}", source.name, message));
  }
  if (receipt.rejected == 0) return {};
  return fail(Code::invalid_input, "{} rejected; the first is row {}, counting from 1: {}",
              counted(receipt.rejected, "row"), receipt.errors.front().row,
              receipt.errors.front().message);
}

Result<Receipt> InputEvents::type_share(const SourceRules& source, const Share& share,
                                        const Resources& resources, TypedEvents& events) {
  Intake intake(plan_.declared_sources(), plan_.definitions.zone, limits_, now_, std::nullopt);
  std::uint64_t rows = 0;  // of every share
  std::uint64_t last_own = 0;
  const auto keep = [&]() -> Result<void> {
    if (share.stop.stop_requested()) return fail(Code::unavailable, "the job has ended");
    const Submission typed = intake.take();
    if (intake.receipt().rejected != 0) return {};  // the rest is read only to count them
    if (share.number == 0) HS_TRY(resources.report("checking {}: {} rows", source.name, rows));
    for (const Batch& batch : typed.batches)
      HS_TRY(events.add({share.file, last_own}, batch.events));
    return {};
  };
  const auto on_warning = [&](const std::string& message) {
    if (share.number == 0) warn(fmt::format("the events of '{}': {}", source.name, message));
  };
  bool is_own = share.number == 0;
  HS_TRY(read_object(files_[share.file].uri, reading_of(source, limits_, on_warning),
                     [&](const Record& record) -> Result<void> {
                       const bool ends_block = ++rows % kInputBlockRows == 0;
                       if (is_own) {
                         last_own = rows;
                         HS_TRY(intake.add(source, record));
                         if (ends_block || intake.bytes() >= kInputChunkBytes) HS_TRY(keep());
                       }
                       if (ends_block)
                         is_own = rows / kInputBlockRows % share.count == share.number;
                       return {};
                     }));
  HS_TRY(keep());
  return intake.receipt();
}

void InputEvents::warn(const std::string& message) {
  if (warned_.insert(message).second) print_note("warning: " + message);
}

}  // namespace hotspring::cli
