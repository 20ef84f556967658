#include "cold/checksummed_file.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/limits.h"
#include "objects/file_systems.h"

namespace hotspring {
namespace {

constexpr std::size_t kNumber = 8;
constexpr std::size_t kEntry = 2 * kNumber;
// Enough for nearly every footer, and for the whole of a small file.
constexpr std::uint64_t kFirstRead = 64 * kKiB;

// The footer with the 8 bytes after it, of which the first 4 are its length.
std::uint64_t footer_extent(std::string_view end_of_file) {
  ByteReader trailer(end_of_file.substr(end_of_file.size() - kNumber));
  return (trailer.fixed() & 0xffff'ffff) + kNumber;
}

std::unexpected<Error> damaged(std::string_view part) {
  return fail(Code::unavailable, "it is damaged: {} fails its checksum", part);
}

}  // namespace

std::string with_checksums(std::string_view parquet,
                           std::span<const std::uint64_t> row_group_ends) {
  const std::string_view body = parquet.substr(0, parquet.size() - footer_extent(parquet));
  std::string tail;
  std::uint64_t start = 0;
  const auto add_section = [&](std::uint64_t end) {
    put_fixed(tail, end);
    put_fixed(tail, stable_hash(body.substr(start, end - start)));
    start = end;
  };
  for (const std::uint64_t end : row_group_ends) add_section(end);
  add_section(body.size());
  put_fixed(tail, row_group_ends.size() + 1);
  tail.append(parquet.substr(body.size()));

  std::string file;
  file.reserve(body.size() + kNumber + tail.size());
  file.append(body);
  put_fixed(file, stable_hash(tail));
  file.append(tail);
  return file;
}

Result<ChecksummedFile> ChecksummedFile::open(const std::string& uri, std::uint64_t size) {
  HS_LET(const Location location, locate(uri));
  // Given the size, S3 needs no request to open an object.
  arrow::fs::FileInfo info(location.path, arrow::fs::FileType::File);
  info.set_size(static_cast<std::int64_t>(size));
  ChecksummedFile file;
  HS_LET(file.file_, from_arrow(location.system->OpenInputFile(info), "cannot open it"));
  HS_LET(file.size_, from_arrow(file.file_->GetSize(), "cannot read its size"));
  if (file.size_ != size) {
    return fail(Code::unavailable, "it is damaged: it has {} bytes, not {}", file.size_, size);
  }
  HS_TRY(file.read_trailer());
  return file;
}

Result<void> ChecksummedFile::verify(std::string_view content) {
  ChecksummedFile file;
  file.size_ = content.size();
  file.tail_ = std::make_shared<arrow::Buffer>(content);
  HS_TRY(file.read_trailer());
  for (std::size_t i = 0; i < file.sections_.size() / kEntry; ++i) HS_TRY(file.section(i));
  return {};
}

Result<void> ChecksummedFile::read_trailer() {
  HS_TRY(last(std::min(size_, kFirstRead)));
  HS_LET(const std::string_view end, last(kNumber));
  const std::uint64_t extent = footer_extent(end);
  HS_LET(const std::string_view from_count, last(extent + kNumber));
  const std::uint64_t count = std::min(ByteReader(from_count).fixed(), size_);
  HS_LET(const std::string_view from_trailer, last(extent + (2 * kNumber) + (count * kEntry)));

  ByteReader reader(from_trailer);
  checksum_ = reader.fixed();
  if (checksum_ != stable_hash(reader.rest())) return damaged("the footer");
  sections_ = reader.bytes(count * kEntry);
  footer_ = from_trailer.substr(from_trailer.size() - extent, extent - kNumber);
  return {};
}

Result<std::string_view> ChecksummedFile::last(std::uint64_t count) {
  if (count > size_) return damaged("the footer");
  if (!tail_ || std::cmp_less(tail_->size(), count)) {
    HS_LET(tail_, read(size_ - count, size_));
  }
  return std::string_view(*tail_).substr(tail_->size() - count);
}

Result<std::shared_ptr<arrow::Buffer>> ChecksummedFile::read(std::uint64_t start,
                                                             std::uint64_t end) const {
  const auto offset = static_cast<std::int64_t>(start);
  const auto count = static_cast<std::int64_t>(end - start);
  if (tail_ && start >= size_ - tail_->size()) {
    return Section{static_cast<std::int64_t>(size_) - tail_->size(), tail_}.part(offset, count);
  }
  HS_LET(std::shared_ptr<arrow::Buffer> bytes,
         from_arrow(arrow::AllocateBuffer(count, arrow::system_memory_pool()), "cannot read it"));
  HS_LET(const std::int64_t got,
         from_arrow(file_->ReadAt(offset, count, bytes->mutable_data()), "cannot read it"));
  if (got != count) return fail(Code::unavailable, "it is damaged: it ends too soon");
  return bytes;
}

Result<ChecksummedFile::Section> ChecksummedFile::section(std::size_t index) const {
  const auto entry = [this](std::size_t i) { return ByteReader(sections_.substr(i * kEntry)); };
  const std::uint64_t start = index == 0 ? 0 : entry(index - 1).fixed();
  ByteReader own = entry(index);
  HS_LET(auto bytes, read(start, own.fixed()));
  if (stable_hash(std::string_view(*bytes)) != own.fixed()) {
    return damaged(fmt::format("the part from byte {}", start));
  }
  return Section{static_cast<std::int64_t>(start), std::move(bytes)};
}

Result<std::shared_ptr<arrow::Buffer>> ChecksummedFile::Section::part(std::int64_t start,
                                                                      std::int64_t size) const {
  return from_arrow(arrow::SliceBufferSafe(bytes, start - offset, size), "it is damaged");
}

}  // namespace hotspring
