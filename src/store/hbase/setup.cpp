#include "store/hbase/setup.h"

#include <algorithm>
#include <thread>

#include "base/log.h"
#include "store/hbase/edits.h"
#include "store/hbase/gets.h"
#include "store/hbase/layout.h"
#include "store/hbase/schema.h"
#include "store/remote/format.h"

namespace hotspring::hbase {
namespace {

constexpr unsigned kFormatVersion = 2;
// No table's partition keys start with this.
constexpr std::string_view kFormatKey = "\xff";
// A new table's regions take a while to open.
constexpr Duration kCreationTime = std::chrono::minutes{2};
constexpr std::chrono::milliseconds kCreationPause{100};

Result<bool> has_table(Client& client, const wire::TableName& name) {
  bool exists = false;
  const auto asked = client.run_one([&](Stub& stub) { exists = stub.tableExists(name); });
  if (asked) return exists;
  return fail(Code::unavailable,
              "{}. The URL must name HBase's Thrift 2 server, with its default protocol and "
              "transport",
              asked.error().message);
}

Result<bool> has_namespace(Client& client, const std::string& name) {
  std::vector<std::string> names;
  HS_TRY(client.run_one([&](Stub& stub) { stub.listNamespaces(names); }));
  return std::ranges::contains(names, name);
}

// A refusal is no failure if another replica was first.
Result<void> create_table(Address address, const wire::TableSchema& schema) {
  address.timeout = std::max(address.timeout, kCreationTime);
  Client client(address);
  HS_LET(const bool has_home, has_namespace(client, address.name_space));
  if (!has_home) {
    wire::NameSpace home;
    home.name = address.name_space;
    const auto made = client.run_one([&](Stub& stub) { stub.createNamespace(home); });
    if (!made && !has_namespace(client, home.name).value_or(false)) return made;
  }
  const auto create = [&](Stub& stub) { stub.createTable(schema, region_starts(address.regions)); };
  const auto deadline = std::chrono::steady_clock::now() + kCreationTime;
  Result<void> made = client.run_one(create);
  // A namespace that another replica is creating is listed before it takes tables.
  while (!made && made.error().message.contains("NamespaceNotFoundException") &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kCreationPause);
    made = client.run_one(create);
  }
  if (!made) return has_table(client, schema.name).value_or(false) ? Result<void>{} : made;
  log(Level::info, "created the warm store's table",
      {{"table", Datum::string(client.table())},
       {"regions", Datum::int64(static_cast<std::int64_t>(address.regions))}});
  return {};
}

Result<void> await_regions(Client& client, const wire::TableName& name) {
  const auto deadline = std::chrono::steady_clock::now() + kCreationTime;
  for (bool open = false;; std::this_thread::sleep_for(kCreationPause)) {
    HS_TRY(client.run_one([&](Stub& stub) { open = stub.isTableAvailable(name); }));
    if (open) return {};
    if (std::chrono::steady_clock::now() > deadline) {
      return fail(Code::unavailable, "the HBase table '{}' is disabled, or has regions offline",
                  client.table());
    }
  }
}

Result<void> check_format(Client& client) {
  const std::string family = column_family(Table::catalog);
  const std::string qualifier = "format";
  wire::RowEdit edit;
  edit.row = row_key(kFormatKey);
  add_put(edit, family, qualifier, std::to_string(kFormatVersion));
  // For a new table, and one of format 1, to which format 2 only adds.
  for (const char* before : {"", "1"}) {
    HS_TRY(client.run_one([&](Stub& stub) {
      stub.checkAndMutate(client.table(), edit.row, family, qualifier, wire::Comparison::EQUAL,
                          before, edit);
    }));
  }
  wire::Get get;
  get.row = edit.row;
  get.columns.push_back(column(family, qualifier));
  HS_LET(const auto found, get_all(client, std::span(&get, 1)));
  if (found.front().empty()) return damaged(Table::catalog);
  const std::string& stored = found.front().front().value;
  return remote::check_format_version("HBase table", client.table(), stored, kFormatVersion);
}

}  // namespace

Result<bool> is_set_up(Client& client, const Address& address) {
  const wire::TableSchema schema = table_schema(address);
  // A server that connects and then fails is not the one that the next attempt tries.
  Result<bool> exists = has_table(client, schema.name);
  for (std::size_t i = 1; !exists && i < address.nodes.size(); ++i) {
    exists = has_table(client, schema.name);
  }
  return exists;
}

Result<void> set_up(Client& client, const Address& address) {
  const wire::TableSchema schema = table_schema(address);
  HS_LET(const bool exists, is_set_up(client, address));
  if (!exists) HS_TRY(create_table(address, schema));
  HS_TRY(await_regions(client, schema.name));
  wire::FoundTable found;
  HS_TRY(client.run_one([&](Stub& stub) { stub.getTableDescriptor(found, schema.name); }));
  HS_TRY(check_schema(found, address));
  return check_format(client);
}

}  // namespace hotspring::hbase
