#include "offline/values/value_table.h"

#include "base/render.h"
#include "base/system/test_points.h"
#include "base/threads/thread_pool.h"
#include "cold/hive/layout.h"
#include "offline/scan/shuffle.h"

namespace hotspring {
namespace {

using FileStatistics = std::map<std::string, Statistics>;

// Turns the packed entities of one bucket into its files.
class BucketWriter {
 public:
  struct Settings {
    const Format& format;
    Time at;
    PartitionDraft& draft;
    std::size_t largest_file;
  };

  BucketWriter(const Settings& settings, std::size_t bucket, FileStatistics& written)
      : settings_(settings), bucket_(bucket), written_(written) {}

  Result<void> write(const Shuffle& buckets) {
    HS_LET(file_, ValueFile::create(settings_.format, settings_.at));
    HS_TRY(buckets.read(bucket_, [&](std::string_view entities) -> Result<void> {
      for (ByteReader reader(entities); !reader.at_end();) HS_TRY(add_entity(PackedEntity(reader)));
      return {};
    }));
    return put_file();
  }

 private:
  Result<void> add_entity(PackedEntity entity) {
    if (file_->bytes() > settings_.largest_file) {
      HS_TRY(put_file());
      HS_LET(file_, ValueFile::create(settings_.format, settings_.at));
    }
    statistics_.add_entity(entity.type);
    return entity.for_each_value([&](std::string_view name, Datum value) {
      text_.clear();
      append_text(text_, value);
      ValueRow row{entity.key, entity.type, name};
      if (!value.is_null()) row.feature_value = text_;
      statistics_.add_row(row, value);
      return file_->add(row);
    });
  }

  Result<void> put_file() {
    const std::string name = bucket_file_name(bucket_, written_.size(), settings_.format);
    HS_LET(const std::string bytes, file_->finish());
    statistics_.end_file();
    written_[name] = std::exchange(statistics_, {});
    return settings_.draft.put(name, bytes);
  }

  const Settings& settings_;
  std::size_t bucket_;
  FileStatistics& written_;
  std::optional<ValueFile> file_;
  Statistics statistics_;
  std::string text_;
};

}  // namespace

Result<Statistics> gather_statistics(const ValueQuery& query) {
  Spill spill(query.resources.spill_memory(), query.resources.threads);
  std::vector<Statistics> by_thread(query.resources.threads);
  HS_TRY(scan_values(query, spill, [&](std::size_t thread, std::string_view packed) {
    ByteReader reader(packed);
    PackedEntity entity(reader);
    by_thread[thread].add_entity(entity.type);
    return entity.for_each_value([&](std::string_view name, Datum value) -> Result<void> {
      by_thread[thread].add_value(entity.type, name, value);
      return {};
    });
  }));
  Statistics whole;
  for (const Statistics& part : by_thread) whole.merge(part);
  return whole;
}

Result<FileStatistics> write_value_table(const ValueQuery& query, const Format& format,
                                         PartitionDraft& draft, std::size_t largest_file) {
  Spill spill(query.resources.spill_memory(), query.resources.threads);
  Shuffle buckets(spill, kBuckets, query.resources);
  HS_TRY(scan_values(query, spill, [&](std::size_t thread, std::string_view packed) {
    ByteReader reader(packed);
    return buckets.add(thread, hive_bucket(PackedEntity(reader).key), packed);
  }));

  const BucketWriter::Settings settings{format, query.at, draft, largest_file};
  std::vector<FileStatistics> by_bucket(kBuckets);
  ThreadPool pool(query.resources.threads);
  for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
    HS_TRY(query.resources.report("writing bucket {} of {}", bucket + 1, kBuckets));
    if (bucket == kBuckets / 2) kill_point();
    HS_TRY(pool.submit([&, bucket](std::size_t /*thread*/) {
      return BucketWriter(settings, bucket, by_bucket[bucket]).write(buckets);
    }));
  }
  HS_TRY(pool.finish());
  HS_TRY(draft.publish());
  FileStatistics files;
  for (FileStatistics& written : by_bucket) files.merge(written);
  return files;
}

}  // namespace hotspring
