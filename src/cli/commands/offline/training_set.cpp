#include "offline/training/training_set.h"

#include <cstdio>

#include "base/convert/convert.h"
#include "base/nearest.h"
#include "cli/commands/commands.h"
#include "cli/commands/offline/store_view.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "offline/shards/stages.h"

namespace hotspring::cli {
namespace {

Result<void> check_training_usage(const Options& options) {
  const bool has_store = options.manifest.empty();
  if (has_store && options.features.empty())
    return fail(Code::invalid_input, "--features is required");
  if (has_store && !options.entity.empty()) {
    return fail(Code::invalid_input, "--entity needs --manifest");
  }
  if (has_store && !options.stage.empty()) {
    return fail(Code::invalid_input, "--stage needs --manifest");
  }
  if (!has_store && !options.features.empty()) {
    return fail(Code::invalid_input, "--manifest names the features; leave out --features");
  }
  if (options.time_format.empty()) return {};
  return check_time_format(options.time_format).transform_error([](const Error& error) {
    return Error{error.code, "--time-format: " + error.message};
  });
}

TrainingRequest request_of(const Options& options) {
  return {.rows = options.rows,
          .time_column = options.time_column,
          .time_format = options.time_format,
          .out = options.out,
          .visibility = {options.exclude_own_time, options.as_known},
          .escape_formulas = options.escape_formulas,
          .open_types = !options.manifest.empty(),
          .is_scratch = options.await_rows};
}

// The caller writes only the columns that are needed, and then a line to standard input.
void await_rows(const StoreView& view) {
  // Not as a note, which would respell some characters.
  std::ignore = std::fputs(fmt::format("needs: {}\n", view.needs()).c_str(), stderr);
  std::ignore = std::fflush(stderr);
  std::ignore = std::getchar();
}

Result<TrainingReport> write_with_progress(const Options& options, StoreView& view,
                                           Resources resources) {
  if (view.selection().columns.empty()) {
    return fail(Code::unavailable, "there is no feature to add; new ones may still be backfilling");
  }
  Progress progress;
  resources.progress = [&](std::string_view status) -> Result<void> {
    progress.update(status);
    return {};
  };
  return write_training_set(view.plan(), view.selection(), view.events(), request_of(options),
                            resources);
}

// A wrong folder, key or attribute's name is no error, so its empty values are pointed out.
void note_empty_values(const TrainingReport& report) {
  for (const std::string& warning : report.warnings) print_note("warning: " + warning);
  if (report.no_events) {
    print_note(
        "warning: no stored event bears on any row, so every value is that of no events; check "
        "the rows' keys and times, and --data or --server");
  } else if (report.all_arrived_later) {
    print_note(
        "--as-known hid every event, since all arrived after the rows' times. History that was "
        "loaded in bulk arrived when it was loaded, unless its source names an `arrived` field.");
  } else {
    for (const std::string& name : report.null_attributes) {
      print_note(
          fmt::format("warning: the attribute '{}' is null in every row; check its spelling and "
                      "letter case, and that it was written by the rows' times",
                      name));
    }
  }
}

void print_training_report(const Options& options, const Selection& selection,
                           const TrainingReport& report) {
  // With a manifest the rows are one partition of many.
  if (options.manifest.empty()) note_empty_values(report);
  if (options.json) {
    print_json(fmt::format(R"({{"rows":{},"features":{},"events":{},"spilled_bytes":{},"out":{}}})",
                           report.rows, json_strings(names_of(selection.columns)), report.events,
                           report.spilled_bytes, json_string(options.out)));
  } else {
    print_line(fmt::format("wrote {} with {} to {}", counted(report.rows, "row"),
                           counted(selection.columns.size(), "feature"), options.out));
  }
}

}  // namespace

Result<Exit> training_set(const Options& options) {
  HS_TRY(check_training_usage(options).transform_error(blame_usage));
  HS_LET(Resources resources, resources_of(options));
  std::optional<Link> link;
  if (options.manifest.empty()) {
    HS_LET(link, Link::open_as_found(options));
  }
  HS_LET(const auto view, (link ? StoreView::open(options, *link) : StoreView::of_files(options))
                              .transform_error(blame_usage));
  if (options.await_rows) await_rows(*view);
  if (!options.stage.empty()) {
    HS_TRY(run_stage(options.stage, view->plan(), view->selection(), view->events(),
                     request_of(options), resources)
               .transform_error(blame_usage));
    if (options.json) print_json(fmt::format(R"({{"out":{}}})", json_string(options.out)));
    return Exit::done;
  }
  HS_LET(const TrainingReport report,
         write_with_progress(options, *view, std::move(resources)).transform_error(blame_usage));
  print_training_report(options, view->selection(), report);
  return Exit::done;
}

Result<Exit> manifest(const Options& options) {
  HS_LET(Link link, Link::open_as_found(options));
  HS_LET(const std::string whole, StoreView::whole_manifest(options, link));
  print_json(whole);
  return Exit::done;
}

}  // namespace hotspring::cli
