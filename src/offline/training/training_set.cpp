#include "offline/training/training_set.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>

#include <algorithm>

#include "base/threads/thread_pool.h"
#include "offline/reads/bulk_read.h"
#include "offline/tables/table_output.h"
#include "offline/training/feature_columns.h"
#include "offline/training/row_layout.h"
#include "offline/training/row_store.h"

namespace hotspring {
namespace {

// Spark and Avro keep their own copy of the schema, by which they would read only the old columns.
std::shared_ptr<const arrow::KeyValueMetadata> metadata_to_keep(const arrow::Schema& schema) {
  if (!schema.HasMetadata()) return nullptr;
  auto kept = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [name, value] : schema.metadata()->sorted_pairs()) {
    if (!name.contains("schema") && !name.ends_with("row.metadata")) kept->Append(name, value);
  }
  return kept;
}

// Whether the rows' entities had any events, and any that had arrived. Safe to call from many
// threads.
class EventWatch {
 public:
  explicit EventWatch(Visibility visibility) : some_known_(!visibility.as_known) {}

  void see(const ScannedEntity& entity) {
    if (!some_entity_) some_entity_ = true;
    const Time last = entity.questions.back().at;
    const Time known = entity.cuts.empty() ? last : entity.cuts.back().known;
    for (const std::vector<Event>& timeline : entity.timelines) {
      if (!timeline.empty() && !some_event_) some_event_ = true;
      for (std::size_t i = 0; i < timeline.size() && timeline[i].time <= last && !some_known_;
           ++i) {
        (timeline[i].arrived > known ? some_later_ : some_known_) = true;
      }
    }
  }

  void report(TrainingReport& report) const {
    report.all_arrived_later = some_later_ && !some_known_;
    report.no_events = some_entity_ && !some_event_;
  }

 private:
  std::atomic<bool> some_entity_ = false;
  std::atomic<bool> some_event_ = false;
  std::atomic<bool> some_later_ = false;
  std::atomic<bool> some_known_;
};

// The files around a BulkRead: a table's batches go in as rows, wait, and are written with their
// values.
class TrainingJob {
 public:
  TrainingJob(const Plan& plan, const Selection& selection, const TrainingRequest& request,
              const Resources& resources)
      : plan_(plan),
        selection_(selection),
        request_(request),
        resources_(resources),
        spill_(resources.spill_memory(), resources.threads),
        scan_(plan, spill_, resources),
        watch_(request.visibility),
        read_(scan_, selection.reads, read_options()),
        kept_(spill_, resources.memory / 16),
        has_values_(selection.columns.size()) {}

  Result<TrainingReport> run(EventSource& events) {
    HS_LET(format_, output_format(request_.out));
    HS_LET(file_, OutputFile::create(request_.out));
    if (request_.is_scratch) file_->skip_syncs();
    HS_TRY(read_rows());
    if (layout_) report_.warnings = layout_->warnings();
    HS_TRY(read_.run(events));
    HS_LET(types_, feature_types());
    HS_TRY(write());
    HS_TRY(file_->publish());
    report_.warnings.append_range(encoder_->warnings());
    watch_.report(report_);
    for (std::size_t i = 0; i < has_values_.size() && report_.rows != 0; ++i) {
      const Column& column = selection_.columns[i];
      const bool is_attribute = column.entity != Column::kOfRequest && !column.feature;
      if (is_attribute && !has_values_[i]) report_.null_attributes.push_back(column.name);
    }
    report_.events = scan_.events_read();
    report_.spilled_bytes = spill_.bytes_on_disk();
    return report_;
  }

 private:
  BulkRead::Options read_options() {
    return {.visibility = request_.visibility,
            .blame =
                [this](const RowBatch& batch, std::size_t row, std::string_view /*payload*/,
                       const Error& error) {
                  return Error{error.code,
                               fmt::format("{}: row {}: {}", request_.rows,
                                           rows_before_[batch.number()] + row + 1, error.message)};
                },
            .watch = [this](std::size_t /*thread*/, const ScannedEntity& entity) -> Result<void> {
              watch_.see(entity);
              return {};
            }};
  }

  Batching batching() const {
    // Between its record, its column and its encoding, about what a value takes while it is
    // written.
    constexpr std::size_t kValueCost = 48;
    constexpr std::int64_t kMostRows = 65'536;
    const std::size_t rows =
        resources_.thread_memory() / (kValueCost * (selection_.columns.size() + 4));
    return {std::clamp<std::int64_t>(static_cast<std::int64_t>(rows), 256, kMostRows),
            resources_.thread_memory() / 8, true};
  }

  Result<void> start_rows(const std::shared_ptr<arrow::Schema>& schema, bool untyped) {
    schema_ = schema;
    HS_LET(layout_,
           RowLayout::find(plan_, selection_, *schema, request_.time_column, request_.time_format));
    if (untyped && !format_->is_text) {
      row_fits_.assign(resources_.threads, std::vector<TypeFit>(schema->num_fields()));
    }
    // A column that the output cannot hold is better found now.
    HS_LET(const auto trial, OutputFile::create(request_.out));
    HS_TRY(make_encoder(*format_, *trial, schema, false));
    return {};
  }

  void fit_row_columns(std::size_t thread, const arrow::RecordBatch& batch) {
    for (int i = 0; !row_fits_.empty() && i < batch.num_columns(); ++i) {
      TypeFit fit;
      for (const auto cell : static_cast<const arrow::StringArray&>(*batch.column(i))) {
        if (cell) fit.see_text(*cell);
      }
      row_fits_[thread][i].merge(fit);
    }
  }

  Result<void> read_rows() {
    ThreadPool pool(resources_.threads);
    const auto on_batch = [&](BatchPointer batch) -> Result<void> {
      HS_TRY(resources_.report("reading rows: {}", report_.rows));
      const std::uint64_t before = std::exchange(report_.rows, report_.rows + batch->num_rows());
      rows_before_.push_back(before);
      return pool.submit([this, before, &asked = read_.new_batch(),
                          rows = std::move(batch)](std::size_t thread) -> Result<void> {
        HS_TRY(layout_->read(*rows, before, [&](Time at, std::span<const Datum> inputs) {
          return asked.add(thread, {at}, inputs);
        }));
        HS_TRY(asked.close(thread));
        fit_row_columns(thread, *rows);
        return kept_.put(thread, asked.number(), rows);
      });
    };
    const Result<void> read =
        RowLayout::read_table(request_.rows, selection_, request_.time_column, batching(),
                              {std::bind_front(&TrainingJob::start_rows, this), on_batch});
    if (const Result<void> asked = pool.finish(); !asked) {
      return fail(asked.error().code, "{}: {}", request_.rows, asked.error().message);
    }
    return read;
  }

  // A column that has no type gets the one that its values fit, which takes a pass over them.
  Result<std::vector<FieldType>> feature_types() {
    std::vector<FieldType> types;
    std::vector<std::size_t> untyped;
    for (std::size_t i = 0; i < selection_.columns.size(); ++i) {
      if (types.emplace_back(selection_.type_of(i)).kind == Kind::null) untyped.push_back(i);
    }
    if (untyped.empty() || request_.open_types) return types;
    std::vector fits(resources_.threads, std::vector<TypeFit>(types.size()));
    HS_TRY(read_.read_all(false, [&](std::size_t thread, const RowGroup& group) -> Result<void> {
      for (const std::size_t i : untyped) {
        TypeFit fit;
        for (std::size_t row = 0; row < group.size; ++row) fit.see(group.values[i][row]);
        fits[thread][i].merge(fit);
      }
      return {};
    }));
    for (const std::size_t i : untyped) {
      TypeFit fit;
      for (const std::vector<TypeFit>& own : fits) fit.merge(own[i]);
      types[i] = fit.type();
    }
    return types;
  }

  // Empty unless the rows' columns are text that is to be given types.
  std::vector<FieldType> row_types() const {
    if (row_fits_.empty()) return {};
    std::vector<TypeFit> fits(schema_->num_fields());
    for (const std::vector<TypeFit>& own : row_fits_) {
      for (std::size_t i = 0; i < fits.size(); ++i) fits[i].merge(own[i]);
    }
    return layout_->column_types(fits);
  }

  Result<void> write() {
    retyped_ = row_types();
    arrow::FieldVector fields = schema_->fields();
    for (std::size_t i = 0; i < retyped_.size(); ++i) {
      fields[i] = fields[i]->WithType(FeatureColumn::data_type(retyped_[i]));
    }
    for (std::size_t i = 0; i < types_.size(); ++i) {
      fields.push_back(
          arrow::field(selection_.columns[i].name, FeatureColumn::data_type(types_[i])));
    }
    out_schema_ = arrow::schema(std::move(fields), metadata_to_keep(*schema_));
    HS_LET(encoder_, make_encoder(*format_, *file_, out_schema_, request_.escape_formulas));

    ThreadPool pool(resources_.threads);
    for (std::size_t number = 0; number < rows_before_.size(); ++number) {
      HS_TRY(resources_.report("writing rows: {}%", 100 * number / rows_before_.size()));
      HS_TRY(pool.submit([this, number](std::size_t thread) {
        return turns_.take(number, prepare_batch(thread, number));
      }));
    }
    HS_TRY(pool.finish());
    return encoder_->close();
  }

  // A batch with long values is written in parts, and this gives the last.
  Result<TableEncoder::Write> prepare_batch(std::size_t thread, std::size_t number) {
    HS_LET(const BatchPointer rows, kept_.take(number));
    FeatureColumns features(types_, rows->num_rows());
    std::int64_t done = 0;
    const auto prepare_part = [&] {
      const std::int64_t count = features.rows();
      return prepare(*rows->Slice(std::exchange(done, done + count), count), features);
    };
    HS_TRY(read_.read(thread, number, true, [&](const RowGroup& group) -> Result<void> {
      if (features.bytes() > resources_.thread_memory() / 8) {
        HS_LET(TableEncoder::Write part, prepare_part());
        HS_TRY(turns_.hold(number, std::move(part)));
      }
      for (std::size_t i = 0; i < has_values_.size(); ++i) {
        for (std::size_t row = 0; row < group.size && !has_values_[i]; ++row) {
          if (!group.values[i][row].is_null()) has_values_[i] = true;
        }
      }
      return features.add(group);
    }));
    return prepare_part();
  }

  Result<TableEncoder::Write> prepare(const arrow::RecordBatch& rows, FeatureColumns& features) {
    arrow::ArrayVector columns = rows.columns();
    for (int i = 0; i < std::ssize(retyped_); ++i) {
      HS_LET(columns[i], layout_->convert(rows, i, retyped_[i]));
    }
    HS_LET(const arrow::ArrayVector added, features.take());
    columns.append_range(added);
    return encoder_->prepare(arrow::RecordBatch::Make(out_schema_, rows.num_rows(), columns));
  }

  const Plan& plan_;
  const Selection& selection_;
  const TrainingRequest& request_;
  const Resources& resources_;
  Spill spill_;
  EntityScan scan_;
  EventWatch watch_;
  BulkRead read_;
  RowStore kept_;
  std::vector<std::atomic<bool>> has_values_;  // by feature

  const Format* format_ = nullptr;
  std::unique_ptr<OutputFile> file_;
  std::shared_ptr<arrow::Schema> schema_;  // of the rows
  std::optional<RowLayout> layout_;
  std::vector<std::vector<TypeFit>> row_fits_;  // by thread, then by column
  std::vector<std::uint64_t> rows_before_;      // by batch

  std::vector<FieldType> retyped_;  // of the rows' columns
  std::vector<FieldType> types_;    // of the features
  std::shared_ptr<arrow::Schema> out_schema_;
  std::unique_ptr<TableEncoder> encoder_;
  WriteTurns turns_;
  TrainingReport report_;
};

}  // namespace

Result<TrainingReport> write_training_set(const Plan& plan, const Selection& selection,
                                          EventSource& events, const TrainingRequest& request,
                                          const Resources& resources) {
  std::ignore = arrow::SetCpuThreadPoolCapacity(static_cast<int>(resources.threads));
  return TrainingJob(plan, selection, request, resources).run(events);
}

}  // namespace hotspring
