#include <absl/cleanup/cleanup.h>

#include "cli/commands/backup/report.h"
#include "cli/commands/backup/used_store.h"
#include "cli/commands/commands.h"
#include "cli/holder.h"
#include "cli/instance.h"
#include "cli/link.h"
#include "cli/output.h"
#include "cli/storage.h"
#include "maintenance/backup/backup_writer.h"
#include "store/data_folder.h"

namespace hotspring::cli {
namespace {

Result<void> check_shared_store(const Definitions& definitions) {
  Workers workers("worker", 1);
  HS_LET(const std::unique_ptr<Store> warm, open_used_store(definitions, workers));
  if (warm) return {};
  return std::unexpected(blame_usage(
      {Code::not_found,
       "there is no store to back up in the keyspace or namespace of storage.warm (--warm)"}));
}

// Opening a store that is not there would make an empty one, and a backup of that.
Result<void> check_embedded_store(const Options& options, const Result<Definitions>& definitions) {
  if (!DataFolder::exists(options.data)) {
    return fail(Code::not_found, "there is no data folder '{}' to back up", options.data);
  }
  if (!definitions) return {};
  const std::filesystem::path warm = definitions->storage.warm.empty()
                                         ? DataFolder::warm_in(options.data)
                                         : std::filesystem::path(definitions->storage.warm);
  if (std::error_code ignored; std::filesystem::exists(warm, ignored)) return {};
  // A server has its own settings.
  HS_LET(const Holder holder, find_holder(options.data, print_note));
  if (!holder.url.empty()) return {};
  return fail(Code::not_found, "there is no warm store in '{}' to back up; name it with --warm",
              warm.string());
}

Result<Link> reach_store(const Options& options) {
  if (!options.server.empty()) return Link::open(options);
  const Result<Definitions> definitions =
      read_definitions(options, AuthSection::skip, ModelFiles::skip);
  if (definitions && is_shared(definitions->storage)) {
    HS_TRY(check_shared_store(*definitions));
    // The definitions that the replicas serve stay as they are.
    return Link::open_as_found(options);
  }
  HS_TRY(check_embedded_store(options, definitions).transform_error(blame_usage));
  return Link::open(options);
}

BackupListing listing_in(const Json& reply) {
  BackupListing backup_point{parse_time(reply["taken"].text()).value_or(kDawn),
                             reply["data_format"].count()};
  for (const Json& file : reply["files"].items()) {
    backup_point.files.push_back({file["path"].text(), file["bytes"].count()});
  }
  backup_point.has_rows = reply["has_rows"].raw() == "true";
  return backup_point;
}

Result<BackupContents> copy_store(Link& link, const FileTree& place) {
  HS_LET(const Json reply,
         link.ask({"POST", "/v1/backups"}, {"id", "taken", "data_format", "files"})
             .transform_error(blame_usage));
  const std::string route = "/v1/backups/" + http::percent_encode(reply["id"].text());
  // If this fails, the server lets go by itself.
  const absl::Cleanup ending = [&] { std::ignore = link.send({"DELETE", route}); };
  const auto fetch = [&](const std::string& path, std::uint64_t offset) {
    return link.send({"GET", fmt::format("{}/file?path={}&offset={}", route,
                                         http::percent_encode(path), offset)});
  };
  const auto fetch_rows = [&](std::uint64_t number) {
    return link.send({"GET", fmt::format("{}/rows?piece={}", route, number)});
  };
  Progress progress;
  return write_backup(place, {listing_in(reply), fetch, fetch_rows},
                      copy_progress(progress, "backing up"));
}

}  // namespace

Result<Exit> backup(const Options& options) {
  HS_LET(const FileTree place, FileTree::at(options.backup).transform_error(blame_usage));
  HS_TRY(check_unused(place));
  HS_LET(Link link, reach_store(options));
  HS_LET(const BackupContents contents, copy_store(link, place));
  print_backup(options, "Wrote", contents);
  return Exit::done;
}

}  // namespace hotspring::cli
