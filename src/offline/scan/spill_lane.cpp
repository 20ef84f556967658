#include "offline/scan/spill_lane.h"

#include <algorithm>

namespace hotspring {

Result<void> SpillLane::put_open(std::size_t thread) {
  if (!buffer_ && open_ != nullptr) {
    closed_.push_back({.block = std::exchange(open_, nullptr), .size = size_});
    room_ = 0;
  } else if (size_ != 0) {
    HS_LET(const Spill::Piece piece, spill_->put(thread, {open_, size_}));
    closed_.push_back(piece);
  }
  size_ = 0;
  return {};
}

Result<void> SpillLane::make_room(std::size_t thread, std::size_t bytes) {
  HS_TRY(put_open(thread));
  if (char* const block = bytes <= Spill::kBlock ? spill_->take_block(!closed_.empty()) : nullptr) {
    buffer_.reset();
    open_ = block;
    room_ = Spill::kBlock;
  } else if (const std::size_t room = std::max(buffer_bytes_, bytes); room != room_) {
    buffer_ = std::make_unique_for_overwrite<char[]>(room);  // NOLINT(modernize-avoid-c-arrays)
    open_ = buffer_.get();
    room_ = room;
  }
  return {};
}

Result<void> SpillLane::close(std::size_t thread) {
  HS_TRY(put_open(thread));
  buffer_.reset();
  open_ = nullptr;
  room_ = 0;
  return {};
}

void SpillLane::clear() {
  if (!buffer_) spill_->release({.block = open_});
  for (const Spill::Piece& piece : closed_) spill_->release(piece);
  *this = SpillLane(*spill_, buffer_bytes_);
}

std::uint64_t SpillLane::bytes() const {
  std::uint64_t total = size_;
  for (const Spill::Piece& piece : closed_) total += piece.size;
  return total;
}

std::uint64_t SpillLane::bytes_on_disk() const {
  std::uint64_t total = 0;
  for (const Spill::Piece& piece : closed_) total += piece.block == nullptr ? piece.size : 0;
  return total;
}

Result<void> SpillLane::read(const RunSink& sink) const {
  std::string buffer;
  for (const Spill::Piece& piece : closed_) {
    buffer.clear();
    HS_LET(const std::string_view run, spill_->view(piece, buffer));
    HS_TRY(sink(run));
  }
  return size_ == 0 ? Result<void>{} : sink({open_, size_});
}

Result<void> SpillLane::view(std::string& buffer, std::vector<std::string_view>& runs) const {
  for (const Spill::Piece& piece : closed_) {
    HS_LET(runs.emplace_back(), spill_->view(piece, buffer));
  }
  if (size_ != 0) runs.emplace_back(open_, size_);
  return {};
}

}  // namespace hotspring
