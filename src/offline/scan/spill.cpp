#include "offline/scan/spill.h"

#include <sys/mman.h>

#include <cstring>

namespace hotspring {

// One mapping, of which only the part in use takes memory, bounds the total as malloc would not.
Spill::Spill(std::size_t memory, std::size_t threads) : files_(threads) {
  void* const mapped = ::mmap(nullptr, memory, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return;
  region_ = static_cast<char*>(mapped);
  capacity_ = memory;
}

Spill::~Spill() {
  if (region_ != nullptr) ::munmap(region_, capacity_);
}

char* Spill::take_block(bool whole) {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which a kernel before 5.14 refuses
  std::unique_lock lock(mutex_);
  if (!released_.empty()) {
    char* const block = released_.back();
    released_.pop_back();
    return block;
  }
  if (used_ + kBlock > capacity_) return nullptr;
  char* const block = region_ + std::exchange(used_, used_ + kBlock);
  lock.unlock();
  if (whole) ::madvise(block, kBlock, kPopulateWrite);
  return block;
}

Result<Spill::Piece> Spill::put(std::size_t thread, std::string_view bytes) {
  const bool fits = bytes.size() <= kBlock && bytes.size() > kBlock / 4;
  if (char* const block = fits ? take_block(true) : nullptr) {
    std::memcpy(block, bytes.data(), bytes.size());
    return Piece{.block = block, .size = bytes.size()};
  }
  std::optional<TemporaryFile>& file = files_[thread];
  if (!file) {
    HS_LET(TemporaryFile created, TemporaryFile::create());
    file.emplace(std::move(created));
  }
  const Piece piece{.offset = file->size(), .size = bytes.size(), .file = thread};
  HS_TRY(file->append(bytes));
  return piece;
}

Result<void> Spill::read(const Piece& piece, std::string& out) const {
  if (piece.block != nullptr) {
    out.append(piece.block, piece.size);
    return {};
  }
  Result<void> done;
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + piece.size, [&](char* bytes, std::size_t /*capacity*/) {
    done = files_[piece.file]->read(piece.offset, {bytes + start, piece.size});
    return done ? start + piece.size : start;
  });
  return done;
}

Result<std::string_view> Spill::view(const Piece& piece, std::string& buffer) const {
  if (piece.block != nullptr) return std::string_view(piece.block, piece.size);
  HS_TRY(read(piece, buffer));
  return std::string_view(buffer).substr(buffer.size() - piece.size);
}

void Spill::release(const Piece& piece) {
  if (piece.block == nullptr) return;
  const std::scoped_lock lock(mutex_);
  released_.push_back(piece.block);
}

std::uint64_t Spill::bytes_on_disk() const {
  std::uint64_t total = 0;
  for (const auto& file : files_) total += file ? file->size() : 0;
  return total;
}

}  // namespace hotspring
