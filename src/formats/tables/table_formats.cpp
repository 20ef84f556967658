#include "formats/tables/table_formats.h"

#include <absl/strings/ascii.h>
#include <arrow/util/io_util.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <span>

#include "formats/detect.h"
#include "formats/objects.h"
#include "objects/file_systems.h"

namespace hotspring {
namespace {

struct TableKind {
  std::string_view name;
  std::string_view log;        // a folder in the table's own
  std::string_view signature;  // in the name of a file there, if the folder's name proves nothing
  std::string_view spark_format;
  std::array<std::string_view, 2> fixed_names{};  // every log has one of them
};

constexpr std::array kTableKinds{
    TableKind{
        "a Delta", "_delta_log", "", "delta", {"00000000000000000000.json", "_last_checkpoint"}},
    TableKind{"an Iceberg", "metadata", ".metadata.json", "iceberg"},
    TableKind{"a Hudi", ".hoodie", "", "hudi", {"hoodie.properties"}}};

// Fails if the path is, or is in, a table's log.
Result<void> check_entry(const Location& location, const std::string& path) {
  for (const TableKind& kind : kTableKinds) {
    const std::string log = fmt::format("/{}/", kind.log);
    const std::size_t at = (path + '/').rfind(log);
    if (at == std::string::npos || !std::string_view(path).substr(at).contains(kind.signature)) {
      continue;
    }
    return fail(Code::invalid_input,
                "{} is {} table, whose files also hold rows that were deleted or replaced; write "
                "its current rows to another folder and load that, as with Spark's "
                "read.format(\"{}\").load(TABLE).write.parquet(FOLDER)",
                location.uri_of(path.substr(0, at)), kind.name, kind.spark_format);
  }
  return {};
}

bool is_denial(const arrow::Status& status) {
  const int number = arrow::internal::ErrnoFromStatus(status);
  const auto says = [&](std::string_view words) { return status.message().contains(words); };
  return number == EACCES || number == EPERM || says("ACCESS_DENIED") || says("HTTP status 403") ||
         says("Permission denied");
}

// Fails as check_entry does. Otherwise it gives the store's answer, which may be a failure too.
Result<arrow::Status> look_for_log(const Location& location, const std::string& folder,
                                   const TableKind& kind) {
  arrow::fs::FileSelector log;
  log.base_dir = fmt::format("{}/{}", folder, kind.log);
  log.allow_not_found = true;
  // Where only a prefix may be listed, S3 can refuse to look a name up and yet list it.
  if (const auto info = location.system->GetFileInfo(log.base_dir); info.ok()) {
    if (!info->IsDirectory()) return arrow::Status::OK();
    HS_TRY(check_entry(location, log.base_dir));
  }
  const auto entries = location.system->GetFileInfo(log);
  if (!entries.ok()) {
    // These take only the right to read.
    for (const std::string_view name : kind.fixed_names) {
      if (name.empty() || !is_denial(entries.status())) continue;
      const auto info = location.system->GetFileInfo(fmt::format("{}/{}", log.base_dir, name));
      if (!info.ok() && !is_denial(info.status())) return info.status();
      if (info.ok() && info->IsFile()) HS_TRY(check_entry(location, log.base_dir));
    }
    return entries.status();
  }
  for (const auto& entry : *entries) HS_TRY(check_entry(location, entry.path()));
  return arrow::Status::OK();
}

// Its files have a UUID in their names, and do not start as Spark's own do.
bool is_named_as_icebergs(std::string_view uri) {
  const std::string_view name = uri.substr(uri.rfind('/') + 1);
  const auto fits = [](char c, char mask) {
    return mask == '-' ? c == '-' : absl::ascii_isxdigit(c);
  };
  constexpr std::string_view kUuidMask = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::contains_subrange(name, kUuidMask, fits) && !name.starts_with("part-");
}

// Rights often end at some prefix. So a folder that may not be looked into stops the load only
// where an Iceberg table of these `files` would start, since its log has no fixed names to read.
Result<void> check_folders_above(const std::string& uri, std::span<const std::string> files) {
  HS_LET(const Location location, locate(uri));
  std::string path = location.path;
  if (location.scheme == Scheme::local) {
    std::error_code pipe_or_gone;
    path = std::filesystem::canonical(path, pipe_or_gone);
  }
  const std::size_t whole = path.size();
  bool in_partitions = true;
  for (std::size_t slash = path.rfind('/'); slash != std::string::npos; slash = path.rfind('/')) {
    const std::string child = path.substr(slash + 1);
    const bool is_file = files.front() == uri && path.size() == whole;
    const bool above_data = in_partitions && child == "data";
    in_partitions = in_partitions && (is_file || child.contains('='));
    path.resize(slash);
    for (const TableKind& kind : kTableKinds) {
      if (!kind.signature.empty() && child != "data" && child != kind.log) continue;
      HS_LET(const arrow::Status seen, look_for_log(location, path, kind));
      if (seen.ok() || to_error(seen, "").code != Code::unavailable) continue;
      const bool may_be_root =
          !kind.signature.empty() && above_data && std::ranges::any_of(files, is_named_as_icebergs);
      if (is_denial(seen) && !may_be_root) continue;
      return fail(Code::unavailable,
                  "cannot tell whether {} is {} table, since its '{}' cannot be listed: {}",
                  location.uri_of(path), kind.name, kind.log, seen.message());
    }
  }
  return {};
}

// The others spare a bucket the look-ups.
bool may_be_a_table_file(const std::string& uri) {
  const Format* const format = read_extensions(uri).format;
  return uri != "-" && format != &Format::csv && format != &Format::json_lines;
}

// `files` are the one at `uri`, or those below it.
Result<void> check_files(const std::string& uri, std::span<const std::string> files) {
  if (std::ranges::none_of(files, may_be_a_table_file)) return {};
  const Result<void> checked = check_folders_above(uri, files);
  if (!checked) return fail(checked.error().code, "{}: {}", uri, checked.error().message);
  return {};
}

}  // namespace

Result<void> check_outside_tables(const std::string& uri) { return check_files(uri, {&uri, 1}); }

Result<std::vector<std::string>> list_input(const std::string& uri) {
  HS_LET(std::vector<std::string> files, list_objects(uri, check_entry));
  HS_TRY(check_files(uri, files));
  return files;
}

}  // namespace hotspring
