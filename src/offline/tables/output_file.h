#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace hotspring {

// A file or an object that appears whole, or not at all: until it is published, nothing under its
// name changes, however the process ends. Errors name it.
class OutputFile {
 public:
  // Takes a path or a URI. A local folder that cannot be written fails here.
  static Result<std::unique_ptr<OutputFile>> create(const std::string& uri);

  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  std::uint64_t size() const { return size_; }
  Result<void> append(std::string_view bytes);

  // For a file that is read at once and deleted, and so need never reach the disk.
  void skip_syncs() { syncs_ = false; }

  // Replaces whatever has the name. On success the file survives a power cut, if it syncs.
  Result<void> publish();

 private:
  explicit OutputFile(std::string uri) : uri_(std::move(uri)) {}

  Result<void> open_in(const std::filesystem::path& folder);
  Result<void> upload() const;
  std::unexpected<Error> cannot_write(int error) const;

  std::string uri_;
  std::filesystem::path target_;  // empty for an object
  std::filesystem::path draft_;   // the name that it has on its way there
  bool has_name_ = false;
  bool syncs_ = true;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  std::uint64_t flushed_ = 0;
};

}  // namespace hotspring
