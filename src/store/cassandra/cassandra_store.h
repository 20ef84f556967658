#pragma once

#include <memory>
#include <string>

#include "base/threads/workers.h"
#include "store/backends.h"
#include "store/store.h"

namespace hotspring {

Result<StorePlace> locate_cassandra_store(const std::string& url);
Result<bool> has_cassandra_store(const std::string& url);

// Connects to cassandra:// or scylla://[user:password@]a,b[:9042]/keyspace?dc=..., and creates the
// schema if it is missing. `span_keep` then sizes the compaction windows of the span tables. A bad
// URL, or a keyspace in a newer format, is Code::invalid_definition. It blocks.
//
// Every write is as durable as the servers' commit log. What one write or one conditional put has
// for one partition must be under 15 MiB and 65,535 rows.
Result<std::unique_ptr<Store>> open_cassandra_store(const std::string& url, Workers& workers,
                                                    Duration span_keep = std::chrono::days{10});

// A script that creates the same schema, for an administrator. It connects to nothing.
Result<std::string> cassandra_schema(const std::string& url, Duration span_keep);

}  // namespace hotspring
