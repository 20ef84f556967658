#include "cli/commands/backup/used_store.h"

#include "cli/storage.h"
#include "engine/restore/restored_store.h"
#include "store/backends.h"

namespace hotspring::cli {

Result<std::unique_ptr<Store>> open_used_store(const Definitions& settings, Workers& workers) {
  HS_LET(const StoreBackend* const backend, find_store_backend(settings.storage.warm));
  HS_LET(const bool exists, backend->exists(settings.storage.warm));
  if (!exists) return nullptr;
  HS_LET(std::unique_ptr<Store> warm, open_warm(settings, "", workers));
  HS_LET(const bool used, has_metadata_log(*warm));
  if (!used) return nullptr;
  return warm;
}

}  // namespace hotspring::cli
