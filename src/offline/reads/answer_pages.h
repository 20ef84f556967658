#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "offline/scan/shuffle.h"

namespace hotspring {

// Takes answers in any order, and gives them back in the order in which their questions were
// numbered. Each series of numbers fills pages of its own, and one page is sorted at a time.
class AnswerPages {
 public:
  struct Series {
    std::vector<std::uint32_t> pages;
    std::size_t last_size = 0;
  };

  // Gives a series' answers, each valid until the next.
  class Cursor {
   public:
    // `memory` bounds what it holds of a page.
    Cursor(AnswerPages& answers, std::size_t memory) : answers_(answers), memory_(memory) {}

    // With `consumes`, it frees each page once it has passed it.
    void start(const Series& series, bool consumes);
    // Frees the last page.
    void finish();

    Result<Unpacker> next() {
      if (offset_ == end_) [[unlikely]] {
        HS_TRY(load());
      }
      if (offset_ + kAhead < end_) {
        __builtin_prefetch(places_[offset_ + kAhead]);
        __builtin_prefetch(places_[offset_ + kAhead] + kUsualAnswer);
      }
      return Unpacker(places_[offset_++]);
    }

   private:
    static constexpr std::size_t kAhead = 16;
    static constexpr std::size_t kUsualAnswer = 40;

    Result<void> load();
    Result<void> load_part(std::size_t page);

    AnswerPages& answers_;
    std::size_t memory_;
    const Series* series_ = nullptr;
    bool consumes_ = false;
    std::size_t started_ = 0;  // how many of its pages
    std::size_t offset_ = 0;
    std::size_t end_ = 0;  // of those that are loaded
    std::vector<const char*> places_;
    Shuffle::View view_;
  };

  // A page has about `memory` bytes if its answers have `answer_bytes`.
  AnswerPages(std::size_t memory, std::size_t answer_bytes);

  // Safe to call from many threads, each with its own series.
  std::uint64_t next_number(Series& series) {
    if (series.pages.empty() || series.last_size == page_size_) {
      series.pages.push_back(pages_++);
      series.last_size = 0;
    }
    return (std::uint64_t{series.pages.back()} << kOffsetBits) + series.last_size++;
  }

  // Once every question has its number.
  void open(Spill& spill, const Resources& resources) {
    shuffle_.emplace(spill, pages_, resources);
  }

  // `write` is given a Packer, and puts the answer, of at most `most_bytes`. Safe to call from many
  // threads, each with its own number.
  template <class Write>
  Result<void> add(std::size_t thread, std::uint64_t number, std::size_t most_bytes,
                   const Write& write) {
    return shuffle_->add(thread, number >> kOffsetBits, kLongHeader + most_bytes, [&](Packer& out) {
      out.byte(number);
      out.byte(number >> 8);
      char* const length = out.end();
      const bool is_short = most_bytes < kLongAnswer;
      out.byte(kLongAnswer);
      if (!is_short) out.fixed(0);
      const char* const start = out.end();
      write(out);
      if (is_short) return Packer(length).byte(out.end() - start);
      Packer(length + 1).fixed(out.end() - start);
    });
  }

  // Once every answer is there.
  Result<void> close() { return shuffle_->close(); }

 private:
  // A record is the offset in its page, the answer's length, and the answer. The length is a byte,
  // or this and then eight.
  static constexpr std::size_t kLongAnswer = 255;
  static constexpr std::size_t kLongHeader = 11;
  static constexpr unsigned kOffsetBits = 16;

  template <class Visit>
  static void for_each_answer(std::string_view run, const Visit& visit);

  std::size_t page_size_;
  std::atomic<std::uint32_t> pages_ = 0;
  std::optional<Shuffle> shuffle_;
};

}  // namespace hotspring
