#include "traces/spans/columns.h"

#include <zstd.h>

#include <memory>

#include "base/limits.h"

namespace hotspring::traces {
namespace {

constexpr std::size_t kWorthCompressing = 96;
constexpr int kZstdLevel = 1;
constexpr std::size_t kLargestColumn = 4096 * kMiB;
// A block of Zstandard that holds anything takes at least four bytes.
constexpr std::size_t kMostExpansion = ZSTD_BLOCKSIZE_MAX / 4;

}  // namespace

// The size before compression, or 0 for none, then the bytes.
void put_column(std::string& out, std::string_view column) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string packed;
  if (column.size() >= kWorthCompressing) {
    packed.resize_and_overwrite(ZSTD_compressBound(column.size()), [&](char* to, std::size_t room) {
      const std::size_t size =
          ZSTD_compressCCtx(kContext.get(), to, room, column.data(), column.size(), kZstdLevel);
      return size < column.size() ? size : 0;  // an error is a very large number
    });
  }
  put_varint(out, packed.empty() ? 0 : column.size());
  put_sized(out, packed.empty() ? column : packed);
}

std::string read_column(ByteReader& reader) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::uint64_t size = reader.varint();
  const std::string_view bytes = reader.sized();
  if (size == 0) return std::string(bytes);
  std::string column;
  if (size <= std::min(kLargestColumn, bytes.size() * kMostExpansion) &&
      size == ZSTD_getFrameContentSize(bytes.data(), bytes.size())) {
    column.resize_and_overwrite(size, [&](char* to, std::size_t /*room*/) {
      const std::size_t got =
          ZSTD_decompressDCtx(kContext.get(), to, size, bytes.data(), bytes.size());
      return got == size ? size : 0;
    });
  }
  if (column.empty()) reader.mark_damaged();
  return column;
}

void TextsWriter::add(std::string_view text) {
  const auto [entry, is_new] = numbers_.try_emplace(text, numbers_.size() + 1);
  put_varint(references_, is_new ? 0 : entry->second);
  if (is_new) put_sized(texts_, text);
}

void TextsWriter::add_copy(std::string_view text) {
  if (const auto known = numbers_.find(text); known != numbers_.end()) {
    return put_varint(references_, known->second);
  }
  add(std::string_view(copies_.emplace_back(text.begin(), text.end())));
}

void TextsWriter::put(std::string& out) const {
  put_column(out, texts_);
  put_column(out, references_);
}

std::size_t TextsReader::next_number() {
  const std::uint64_t reference = reference_reader_.varint();
  if (reference > seen_.size()) {
    reference_reader_.mark_damaged();
  } else if (reference != 0) {
    return reference - 1;
  }
  seen_.push_back(text_reader_.sized());
  return seen_.size() - 1;
}

std::size_t TextsReader::count() {
  const std::uint64_t count = reference_reader_.varint();
  if (count <= reference_reader_.rest().size()) return count;
  reference_reader_.mark_damaged();
  return 0;
}

}  // namespace hotspring::traces
