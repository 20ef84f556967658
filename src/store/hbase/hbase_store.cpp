#include "store/hbase/hbase_store.h"

#include "store/hbase/reads.h"
#include "store/hbase/setup.h"
#include "store/hbase/writes.h"
#include "store/remote/remote_store.h"

namespace hotspring {
namespace {

class HBaseStore final : public RemoteStore {
 public:
  HBaseStore(std::unique_ptr<hbase::Client> client, Workers& workers)
      : client_(std::move(client)), workers_(workers) {}

  Task<Result<void>> write(std::span<const Mutation> mutations, Durability /*any*/) override {
    co_await workers_.leave_event_loop();
    co_return hbase::write(*client_, mutations);
  }

  Task<Result<std::vector<PutOutcome>>> put_if(std::span<const ConditionalPut> puts,
                                               Durability /*any*/) override {
    co_await workers_.leave_event_loop();
    co_return hbase::put_if(*client_, puts);
  }

  Task<Result<std::vector<Page>>> scan(std::span<const Scan> scans) override {
    co_await workers_.leave_event_loop();
    co_return hbase::scan(*client_, scans);
  }

  Task<Result<std::vector<std::string>>> partitions(Table table, std::optional<std::string> after,
                                                    std::size_t limit) override {
    co_await workers_.leave_event_loop();
    co_return hbase::partitions(*client_, table, after, limit);
  }

 private:
  std::unique_ptr<hbase::Client> client_;
  Workers& workers_;
};

}  // namespace

Result<StorePlace> locate_hbase_store(const std::string& url) {
  HS_LET(const hbase::Address address, hbase::parse_address(url));
  return StorePlace{address.nodes, address.name_space};
}

Result<bool> has_hbase_store(const std::string& url) {
  HS_LET(const hbase::Address address, hbase::parse_address(url));
  hbase::Client client(address);
  return hbase::is_set_up(client, address);
}

Result<std::unique_ptr<Store>> open_hbase_store(std::string_view url, Workers& workers) {
  HS_LET(const hbase::Address address, hbase::parse_address(url));
  auto client = std::make_unique<hbase::Client>(address);
  HS_TRY(hbase::set_up(*client, address));
  return std::make_unique<HBaseStore>(std::move(client), workers);
}

}  // namespace hotspring
