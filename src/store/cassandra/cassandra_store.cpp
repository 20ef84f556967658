#include "store/cassandra/cassandra_store.h"

#include "store/cassandra/reads.h"
#include "store/cassandra/schema.h"
#include "store/cassandra/setup.h"
#include "store/cassandra/writes.h"
#include "store/remote/remote_store.h"

namespace hotspring {
namespace {

class CassandraStore final : public RemoteStore {
 public:
  CassandraStore(std::unique_ptr<cql::Session> session, std::string_view keyspace, Workers& workers)
      : session_(std::move(session)), queries_(keyspace), workers_(workers) {}

  Task<Result<void>> write(std::span<const Mutation> mutations, Durability /*any*/) override {
    co_await workers_.leave_event_loop();
    co_return cql::write(*session_, queries_, clock_, mutations);
  }

  Task<Result<std::vector<PutOutcome>>> put_if(std::span<const ConditionalPut> puts,
                                               Durability /*any*/) override {
    co_await workers_.leave_event_loop();
    co_return cql::put_if(*session_, queries_, puts);
  }

  Task<Result<std::vector<Page>>> scan(std::span<const Scan> scans) override {
    co_await workers_.leave_event_loop();
    co_return cql::scan(*session_, queries_, scans);
  }

  Task<Result<std::vector<std::string>>> partitions(Table table, std::optional<std::string> after,
                                                    std::size_t limit) override {
    co_await workers_.leave_event_loop();
    co_return cql::partitions(*session_, queries_, table, after, limit);
  }

 private:
  std::unique_ptr<cql::Session> session_;
  cql::Queries queries_;
  Workers& workers_;
  cql::WriteClock clock_{{.node = [this] { return cql::node_time(*session_); }}};
};

}  // namespace

Result<StorePlace> locate_cassandra_store(const std::string& url) {
  HS_LET(const cql::Address address, cql::parse_address(url));
  return StorePlace{address.nodes, address.keyspace};
}

Result<bool> has_cassandra_store(const std::string& url) {
  HS_LET(const cql::Address address, cql::parse_address(url));
  HS_LET(const auto session, cql::Session::connect(address));
  return cql::is_set_up(*session, address);
}

Result<std::unique_ptr<Store>> open_cassandra_store(const std::string& url, Workers& workers,
                                                    Duration span_keep) {
  HS_LET(const cql::Address address, cql::parse_address(url));
  HS_LET(auto session, cql::Session::connect(address));
  HS_TRY(cql::set_up(*session, address, span_keep));
  return std::make_unique<CassandraStore>(std::move(session), address.keyspace, workers);
}

Result<std::string> cassandra_schema(const std::string& url, Duration span_keep) {
  HS_LET(const cql::Address address, cql::parse_address(url));
  return cql::schema_script(address, span_keep);
}

}  // namespace hotspring
