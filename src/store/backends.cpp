#include "store/backends.h"

#include <algorithm>

#include "base/word_list.h"
#include "store/cassandra/cassandra_store.h"
#include "store/hbase/hbase_store.h"
#include "store/rocksdb/rocksdb_store.h"

namespace hotspring {
namespace {

// tests/store/contract_test.cpp runs on each.
// NOLINTNEXTLINE(modernize-avoid-c-arrays): to_array would copy the rows, but not their lists
constexpr StoreBackend kBackends[]{
    {.name = "rocksdb",
     .open =
         [](const std::string& folder, const StoreOptions& options) {
           return open_rocksdb_store(folder, options.memory, options.workers);
         }},
    {.name = "cassandra",
     .schemes = {"cassandra", "scylla"},
     .locate = locate_cassandra_store,
     .exists = has_cassandra_store,
     .open =
         [](const std::string& url, const StoreOptions& options) {
           return open_cassandra_store(url, options.workers, options.span_keep);
         }},
    {.name = "hbase",
     .schemes = {"hbase"},
     .locate = locate_hbase_store,
     .exists = has_hbase_store,
     .open = [](const std::string& url,
                const StoreOptions& options) { return open_hbase_store(url, options.workers); }},
};

}  // namespace

std::span<const StoreBackend> store_backends() { return kBackends; }

Result<const StoreBackend*> find_store_backend(std::string_view location) {
  const std::size_t mark = location.find("://");
  std::vector<std::string> forms{"a folder"};
  for (const StoreBackend& backend : kBackends) {
    const bool takes_it = mark == std::string_view::npos
                              ? std::empty(backend.schemes)
                              : std::ranges::contains(backend.schemes, location.substr(0, mark));
    if (takes_it) return &backend;
    for (const std::string_view scheme : backend.schemes)
      forms.push_back(fmt::format("{}://", scheme));
  }
  return fail(Code::invalid_definition, "it takes {}",
              word_list(std::vector<std::string_view>(forms.begin(), forms.end()), "or"));
}

}  // namespace hotspring
