#include "offline/tables/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/hash.h"
#include "base/limits.h"
#include "base/system/file_modes.h"
#include "base/system/files.h"
#include "objects/file_systems.h"

namespace hotspring {
namespace {

constexpr mode_t kFileMode = 0666;
constexpr std::uint64_t kFlushEvery = 4 * kMiB;

}  // namespace

Result<std::unique_ptr<OutputFile>> OutputFile::create(const std::string& uri) {
  HS_LET(const Uri parsed, parse_uri(uri));
  std::unique_ptr<OutputFile> file(new OutputFile(uri));
  std::error_code error;
  std::filesystem::path folder;
  if (parsed.scheme == Scheme::local) {
    file->target_ = std::filesystem::weakly_canonical(parsed.key, error);
    folder = file->target_.parent_path();
    if (std::error_code absent; std::filesystem::is_directory(file->target_, absent)) {
      return file->cannot_write(EISDIR);
    }
  } else {
    folder = std::filesystem::temp_directory_path(error);
  }
  if (error) return file->cannot_write(error.value());
  HS_TRY(file->open_in(folder));
  if (!file->target_.empty()) open_if_shared(file->descriptor_, file->target_);
  return file;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (has_name_) ::unlink(draft_.c_str());
}

// Where the file system allows it the file has no name, so that a kill leaves nothing behind.
Result<void> OutputFile::open_in(const std::filesystem::path& folder) {
  draft_ = folder / fmt::format(".hotspring-{:016x}", random_id());
  if (::access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kFileMode);
    if (descriptor_ >= 0) return {};
  }
  descriptor_ = ::open(draft_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kFileMode);
  has_name_ = descriptor_ >= 0;
  return has_name_ ? Result<void>{} : cannot_write(errno);
}

Result<void> OutputFile::append(std::string_view bytes) {
  for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) return cannot_write(errno);
    size_ += count;
  }
  // The disk works meanwhile, and little is left for publish to wait for.
  if (syncs_ && !target_.empty() && size_ - flushed_ >= kFlushEvery) {
    ::sync_file_range(descriptor_, static_cast<off_t>(flushed_),
                      static_cast<off_t>(size_ - flushed_), SYNC_FILE_RANGE_WRITE);
    flushed_ = size_;
  }
  return {};
}

Result<void> OutputFile::publish() {
  if (target_.empty()) return upload();
  if (syncs_ && ::fsync(descriptor_) != 0) return cannot_write(errno);
  const std::string own_path = fmt::format("/proc/self/fd/{}", descriptor_);
  has_name_ = has_name_ || ::linkat(AT_FDCWD, own_path.c_str(), AT_FDCWD, draft_.c_str(),
                                    AT_SYMLINK_FOLLOW) == 0;
  if (!has_name_ || ::rename(draft_.c_str(), target_.c_str()) != 0) return cannot_write(errno);
  has_name_ = false;
  // A folder that we may write but not read cannot be synced.
  if (!syncs_ || ::access(target_.parent_path().c_str(), R_OK) != 0) return {};
  return sync_path(target_.parent_path());
}

Result<void> OutputFile::upload() const {
  const auto read_draft = [this](std::uint64_t offset, std::span<char> into) -> Result<void> {
    const ssize_t count =
        ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count == std::ssize(into)) return {};
    return cannot_write(count < 0 ? errno : EIO);
  };
  return upload_object(uri_, {size_, read_draft});
}

std::unexpected<Error> OutputFile::cannot_write(int error) const {
  return fail(Code::unavailable, "cannot write {}: {}", uri_,
              std::generic_category().message(error));
}

}  // namespace hotspring
