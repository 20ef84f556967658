#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/limits.h"
#include "objects/temporary_file.h"

namespace hotspring {

// Holds bytes for a later step: in blocks of memory while there are any, and then in files that go
// with it. Safe to call from many threads, each with its own number.
class Spill {
 public:
  static constexpr std::size_t kBlock = 32 * kKiB;

  struct Piece {
    char* block = nullptr;  // else it is in a file
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::size_t file = 0;
  };

  Spill(std::size_t memory, std::size_t threads);
  Spill(const Spill&) = delete;
  ~Spill();

  // For the caller to fill, and then to hold as a piece. Null if all are taken. One that it is
  // likely to fill `whole` gets its pages in one call rather than a fault each.
  char* take_block(bool whole);
  // Only bytes that fill most of a block are kept in memory.
  Result<Piece> put(std::size_t thread, std::string_view bytes);
  // Appends the piece to `out`.
  Result<void> read(const Piece& piece, std::string& out) const;
  // The piece where it is in memory, or else as it was appended to `buffer`.
  Result<std::string_view> view(const Piece& piece, std::string& buffer) const;
  // Its memory will hold later pieces.
  void release(const Piece& piece);

  // Ask only while no thread is putting.
  std::uint64_t bytes_on_disk() const;

 private:
  char* region_ = nullptr;
  std::size_t capacity_ = 0;
  std::mutex mutex_;  // for the next two
  std::size_t used_ = 0;
  std::vector<char*> released_;
  std::vector<std::optional<TemporaryFile>> files_;  // by thread
};

}  // namespace hotspring
