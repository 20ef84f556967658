#include "engine/restore/restore.h"

#include "cli/commands/backup/erasure_source.h"
#include "cli/commands/backup/models.h"
#include "cli/commands/backup/report.h"
#include "cli/commands/commands.h"
#include "cli/instance.h"
#include "cli/output.h"
#include "cli/storage.h"

namespace hotspring::cli {
namespace {

Result<Definitions> settings_of_target(const Options& options) {
  if (!options.server.empty()) {
    return fail(Code::invalid_input, "a restore makes a new store, so it cannot use --server");
  }
  return read_definitions(options, AuthSection::skip, ModelFiles::skip);
}

Result<FileTree> place_of_tier(const std::string& chosen, const std::filesystem::path& otherwise) {
  return FileTree::at(chosen.empty() ? otherwise.native() : chosen).transform_error(blame_usage);
}

Result<void> verify(const Backup& backup) {
  Progress progress;
  return backup.verify(copy_progress(progress, "verifying"));
}

Result<void> run_restore(const Options& options, const Backup& backup, RestoreTarget target) {
  HS_LET(const ErasureSource erasures,
         open_erasure_source(options, target.settings, target.workers));
  const bool is_embedded = target.warm_folder.has_value();
  Progress progress;
  // Declared first, so that the store closes before the folder is let go.
  std::unique_ptr<DataFolder> folder;
  Restore restore(backup, std::move(target), [&](std::string_view doing, std::uint64_t percent) {
    progress.update(fmt::format("restoring: {}, {}%", doing, percent));
  });
  // Verifying takes long, so what can be refused at once comes first.
  HS_LET(const bool resumes, restore.check());
  if (resumes) print_note("Going on with an interrupted restore.");
  if (!resumes) HS_TRY(verify(backup));
  if (is_embedded) {
    HS_LET(folder, DataFolder::acquire(options.data));
    if (!folder) {
      return fail(Code::unavailable, "another process holds the data folder '{}'", options.data);
    }
  }
  return restore.run(erasures);
}

void note_held_feed(std::string_view feed, const std::string& url) {
  if (url.empty()) return;
  print_note(
      fmt::format("storage.{0} is not fed until you run `hotspring {0} rebuild`, since it may be "
                  "the original's.",
                  feed));
}

Result<void> make_store(const Options& options, const Definitions& settings, const Backup& backup) {
  Clock clock;
  if (const auto now = parse_time(options.now, settings.zone)) clock.stop_at(*now);
  Workers workers("worker", 2);
  const StorageSettings& storage = settings.storage;
  HS_LET(FileTree cold, place_of_tier(storage.cold, DataFolder::cold_in(options.data)));
  RestoreTarget target{settings, clock, workers, std::move(cold)};
  std::unique_ptr<Store> shared;
  if (is_shared(storage)) {
    HS_LET(shared, open_warm(settings, "", workers, HalfRestored::open));
    target.shared_warm = shared.get();
    target.scratch = std::filesystem::absolute(options.data) /
                     fmt::format("restoring-{:016x}", stable_hash(shared_name(storage)));
  } else {
    HS_LET(target.warm_folder, place_of_tier(storage.warm, DataFolder::warm_in(options.data)));
  }
  HS_TRY(run_restore(options, backup, std::move(target)));
  note_held_feed("analytics", storage.analytics);
  note_held_feed("search", storage.search);
  const std::filesystem::path config = std::filesystem::absolute(options.config);
  return restore_models(backup, settings,
                        options.relative_to.empty()
                            ? config.parent_path()
                            : std::filesystem::absolute(options.relative_to));
}

}  // namespace

Result<Exit> restore(const Options& options) {
  HS_LET(FileTree place, FileTree::at(options.backup).transform_error(blame_usage));
  std::optional<Definitions> settings;
  if (!options.verify_only) {
    HS_LET(settings, settings_of_target(options).transform_error(blame_usage));
  }
  HS_LET(const Backup found, Backup::open(std::move(place)));
  HS_TRY(settings ? make_store(options, *settings, found) : verify(found));
  print_backup(options, settings ? "Restored" : "Verified", found.contents());
  return Exit::done;
}

}  // namespace hotspring::cli
