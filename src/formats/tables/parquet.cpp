#include "formats/tables/parquet.h"

#include <absl/container/flat_hash_set.h>
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include <algorithm>

namespace hotspring {
namespace {

std::int64_t rows_at_once(const parquet::FileMetaData& metadata, Batching batching) {
  double bytes = 1;
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    bytes += std::max(0.0, static_cast<double>(metadata.RowGroup(i)->total_byte_size()));
  }
  const double fit =
      static_cast<double>(batching.bytes) * static_cast<double>(metadata.num_rows()) / bytes;
  return static_cast<std::int64_t>(std::clamp(fit, 1.0, static_cast<double>(batching.rows)));
}

// Whether nearly all of a column's first values differ, as ids do.
template <class Array>
bool starts_distinct(const arrow::Array& column) {
  constexpr std::int64_t kSampled = 8192;
  if (column.length() < kSampled) return false;
  const auto& cells = static_cast<const Array&>(column);
  absl::flat_hash_set<decltype(cells.GetView(0))> seen;
  for (std::int64_t row = 0; row < kSampled; ++row) {
    if (cells.IsValid(row)) seen.insert(cells.GetView(row));
    if (row - std::ssize(seen) > kSampled / 100) return false;
  }
  return true;
}

// Such a column is larger with a dictionary, and finding that out is most of the cost of writing
// it.
bool seldom_repeats(arrow::Type::type type, const arrow::Array* sample) {
  if (arrow::is_floating(type) || type == arrow::Type::TIMESTAMP) return true;
  if (sample == nullptr) return false;
  if (type == arrow::Type::STRING) return starts_distinct<arrow::StringArray>(*sample);
  return type == arrow::Type::INT64 && starts_distinct<arrow::Int64Array>(*sample);
}

// It starts the file at the first batch, which shows what encodings will suit.
class ParquetEncoder final : public TableEncoder {
 public:
  arrow::Status open(const TableTarget& target) {
    target_ = target;
    return make_writer(std::make_shared<arrow::io::MockOutputStream>(), nullptr).status();
  }

  Result<Write> prepare(BatchPointer batch) override {
    return [this, rows = std::move(batch)]() -> Result<void> {
      HS_TRY(start(rows.get()));
      HS_TRY(written(writer_->NewBufferedRowGroup()));
      return written(writer_->WriteRecordBatch(*rows));
    };
  }

  Result<void> close() override {
    HS_TRY(start(nullptr));
    return written(writer_->Close());
  }

 private:
  using Writer = std::unique_ptr<parquet::arrow::FileWriter>;

  Result<void> start(const arrow::RecordBatch* first) {
    return writer_ ? Result<void>{} : written(make_writer(target_.file, first).Value(&writer_));
  }

  arrow::Result<Writer> make_writer(std::shared_ptr<arrow::io::OutputStream> file,
                                    const arrow::RecordBatch* first) const {
    parquet::WriterProperties::Builder pages;
    pages.compression(arrow::Compression::SNAPPY)->write_batch_size(4096);
    for (int i = 0; i < target_.schema->num_fields(); ++i) {
      const arrow::Field& field = *target_.schema->field(i);
      if (seldom_repeats(field.type()->id(), first != nullptr ? first->column(i).get() : nullptr)) {
        pages.disable_dictionary(field.name());
      }
    }
    const auto arrays =
        parquet::ArrowWriterProperties::Builder().store_schema()->set_use_threads(true)->build();
    return parquet::arrow::FileWriter::Open(*target_.schema, arrow::default_memory_pool(),
                                            std::move(file), pages.build(), arrays);
  }

  TableTarget target_;
  Writer writer_;
};

class HiveParquetEncoder final : public TableEncoder {
 public:
  arrow::Status open(const TableTarget& target) {
    // Arrow's own pool would keep much of what is freed.
    arrow::MemoryPool* const pool = arrow::system_memory_pool();
    parquet::WriterProperties::Builder pages;
    pages.memory_pool(pool)->compression(arrow::Compression::ZSTD)->enable_page_checksum();
    return parquet::arrow::FileWriter::Open(*target.schema, pool, target.file, pages.build())
        .Value(&writer_);
  }

  Result<Write> prepare(BatchPointer batch) override {
    return [this, rows = arrow::Table::Make(batch->schema(), batch->columns())]() -> Result<void> {
      if (rows->num_rows() == 0) return {};
      return written(writer_->WriteTable(*rows, rows->num_rows()));
    };
  }

  Result<void> close() override { return written(writer_->Close()); }

 private:
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

arrow::Status open_parquet(const TableSource& source, OpenTable& table) {
  parquet::ReaderProperties pages(source.pool);
  pages.enable_buffered_stream();
  pages.set_buffer_size(256 * kKiB);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays;
  arrays.set_pre_buffer(false);
  arrays.set_arrow_extensions_enabled(true);  // or a UUID would be 16 bytes like any others
  arrays.set_use_threads(source.batching.in_parallel);
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(source.file, pages));
  arrays.set_batch_size(rows_at_once(*builder.raw_reader()->metadata(), source.batching));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<parquet::arrow::FileReader> reader,
                        builder.memory_pool(source.pool)->properties(arrays)->Build());
  table.reader = reader;
  // Spark and Hive write instants as INT96, which has nowhere to say so.
  const parquet::SchemaDescriptor& schema = *reader->parquet_reader()->metadata()->schema();
  for (int i = 0; i < schema.num_columns(); ++i) {
    if (schema.Column(i)->physical_type() != parquet::Type::INT96) continue;
    table.utc_columns.push_back(schema.GetColumnRoot(i)->name());
  }
  return reader->GetRecordBatchReader().Value(&table.batches);
}

Result<std::unique_ptr<TableEncoder>> write_parquet(const TableTarget& target) {
  return open_encoder<ParquetEncoder>(target);
}

Result<std::unique_ptr<TableEncoder>> write_parquet_for_hive(const TableTarget& target) {
  return open_encoder<HiveParquetEncoder>(target);
}

}  // namespace hotspring
