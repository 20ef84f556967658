#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "offline/scan/packer.h"
#include "offline/scan/spill.h"

namespace hotspring {

// Records that one thread at a time appends to a Spill, to be read in that order. Nothing marks
// where one ends. Its owner must clear it to give its memory back.
class SpillLane {
 public:
  using RunSink = std::function<Result<void>(std::string_view whole_records)>;

  // It writes into the spill's blocks while there are any, and then through a buffer of this size.
  SpillLane(Spill& spill, std::size_t buffer_bytes) : spill_(&spill), buffer_bytes_(buffer_bytes) {}

  // `write` is given a Packer, and puts one record of at most `most_bytes`.
  template <class Write>
  Result<void> add(std::size_t thread, std::size_t most_bytes, const Write& write) {
    if (size_ + most_bytes > room_) [[unlikely]] {
      HS_TRY(make_room(thread, most_bytes));
    }
    Packer packer(open_ + size_);
    write(packer);
    size_ = packer.end() - open_;
    // A shuffle has more lanes than the processor follows, and a store that misses holds up all.
    __builtin_prefetch(open_ + std::min(size_ + kAhead, room_), 1);
    return {};
  }

  // Frees its buffer, until the next record.
  Result<void> close(std::size_t thread);
  void clear();

  std::uint64_t bytes() const;
  // Each run is valid only during its call.
  Result<void> read(const RunSink& sink) const;
  // Appends its runs, which last until it changes. Those on disk are appended to `buffer`, which
  // must have room for bytes_on_disk more.
  Result<void> view(std::string& buffer, std::vector<std::string_view>& runs) const;
  std::uint64_t bytes_on_disk() const;

 private:
  static constexpr std::size_t kAhead = 96;

  Result<void> put_open(std::size_t thread);
  Result<void> make_room(std::size_t thread, std::size_t bytes);

  char* open_ = nullptr;  // `buffer_` if there is one, else a block
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  Spill* spill_;
  std::size_t buffer_bytes_;
  std::unique_ptr<char[]> buffer_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it
  std::vector<Spill::Piece> closed_;
};

}  // namespace hotspring
