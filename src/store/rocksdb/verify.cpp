#include "store/rocksdb/verify.h"

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>

namespace hotspring::rocks {

Result<void> verify_file(const std::filesystem::path& folder, const std::string& name) {
  const std::string path = (folder / name).string();
  rocksdb::Status status;
  if (name.ends_with(".sst")) {
    status = rocksdb::VerifySstFileChecksum({}, {}, path);
  } else if (name.starts_with("MANIFEST-")) {
    // This reads all its records.
    std::vector<std::string> families;
    status = rocksdb::DB::ListColumnFamilies({}, folder.string(), &families);
  }
  if (status.ok()) return {};
  return fail(Code::unavailable, "the warm store's file {} cannot be read: {}", path,
              status.ToString());
}

}  // namespace hotspring::rocks
