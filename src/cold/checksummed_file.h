#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

// Parquet's checksums cover only the bodies of pages, yet a wrong bit in a page header, a Bloom
// filter or the footer's statistics could also lose events. So a trailer lies before the footer, in
// a gap that other readers never look at, and with it every byte that we read is checked:
//
//   sections | checksum | (end, checksum) of each section | their count | footer | length | PAR1
//
// Each row group is a section, and the Bloom filters are the last. The first checksum covers all
// that follows it. Numbers are of 8 bytes, but for Parquet's own length.
namespace hotspring {

// Adds the trailer to a Parquet file whose row groups end at these offsets.
std::string with_checksums(std::string_view parquet, std::span<const std::uint64_t> row_group_ends);

class ChecksummedFile {
 public:
  // Reads and checks the end of the file, whatever is known of it from earlier reads.
  static Result<ChecksummedFile> open(const std::string& uri, std::uint64_t size);
  // Checks every byte of a file's content.
  static Result<void> verify(std::string_view content);

  // Identifies the file's whole content.
  std::uint64_t checksum() const { return checksum_; }
  std::string_view footer() const { return footer_; }

  struct Section {
    std::int64_t offset = 0;
    std::shared_ptr<arrow::Buffer> bytes;

    // The part at an offset in the file.
    Result<std::shared_ptr<arrow::Buffer>> part(std::int64_t start, std::int64_t size) const;
  };

  // One read at most.
  Result<Section> section(std::size_t index) const;

 private:
  Result<void> read_trailer();
  Result<std::string_view> last(std::uint64_t count);
  Result<std::shared_ptr<arrow::Buffer>> read(std::uint64_t start, std::uint64_t end) const;

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::uint64_t size_ = 0;
  std::shared_ptr<arrow::Buffer> tail_;  // the file's last bytes, which the views point into
  std::uint64_t checksum_ = 0;
  std::string_view sections_;
  std::string_view footer_;
};

}  // namespace hotspring
