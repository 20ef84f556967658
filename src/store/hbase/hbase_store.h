#pragma once

#include <memory>
#include <string_view>

#include "base/threads/workers.h"
#include "store/backends.h"
#include "store/store.h"

namespace hotspring {

Result<StorePlace> locate_hbase_store(const std::string& url);
Result<bool> has_hbase_store(const std::string& url);

// Connects to the Thrift 2 servers of hbase://a,b[:9090]/namespace?regions=..., and creates the
// table if it is missing. A bad URL, or a table that it cannot use, is Code::invalid_definition. It
// blocks.
//
// Every write is synced to HBase's log. A range delete leaves a mark for each row that it takes,
// and spares a row that is put while it runs.
Result<std::unique_ptr<Store>> open_hbase_store(std::string_view url, Workers& workers);

}  // namespace hotspring
