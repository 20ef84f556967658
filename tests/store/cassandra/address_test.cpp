#include "store/cassandra/address.h"

#include <gmock/gmock.h>

#include <ranges>

#include "store/cassandra/cassandra_store.h"

namespace hotspring::cql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(CassandraUrl, GivesEveryPart) {
  const Address address = parse_address(
                              "scylla://app:p%40ss/w@rd@a,[::1],c:9043,d:9142/"
                              "Shop_1?dc=eu%201&replication=eu%201:3,us:2"
                              "&quorum=global&tls_ca=/"
                              "ca.pem&tls_cert=c&tls_key=k&timeout=9s&silence=500ms&concurrency=7")
                              .value();
  EXPECT_TRUE(address.scylla && address.stretched && address.tls);
  EXPECT_EQ(address.user + " " + address.password, "app p@ss/w@rd");
  EXPECT_THAT(address.nodes, ElementsAre("a:9142", "[::1]:9142", "c:9043", "d:9142"));
  EXPECT_EQ(address.keyspace + " " + address.data_centre, "Shop_1 eu 1");
  EXPECT_EQ(address.replication, (Replication{{"eu 1", 3}, {"us", 2}}));
  EXPECT_EQ(address.ca_file + address.certificate_file + address.key_file, "/ca.pemck");
  EXPECT_EQ(address.timeout + address.silence, std::chrono::milliseconds{9500});
  EXPECT_EQ(address.concurrency, 7);
  EXPECT_THAT(parse_address("cassandra://a/k").value().nodes, ElementsAre("a:9042"));
}

TEST(CassandraUrl, AMistakeIsNamedWithoutThePassword) {
  for (const auto& [rest, cause] : std::vector<std::pair<std::string, std::string>>{
           {"u:secret/k", "port"},
           {"u:secret@/k", "hosts"},
           {"u:secret@a,,b/k", "hosts"},
           {"u:secret@a:0/k", "port"},
           {"secret@a/k", "user:password"},
           {"u:secret%@a/k", "hex digits"},
           {"u:secret@a", "keyspace"},
           {"u:secret@a/k\"", "keyspace"},
           {"a/" + std::string(49, 'k'), "keyspace"},
           {"a/k?password=secret", "the option 'password'"},
           {"a/k?secret", "an option"},
           {"a/k?dc=", "'dc'"},
           {"a/k?tls=secret", "false or true"},
           {"a/k?tls=false&tls_ca=x", "tls=false"},
           {"a/k?tls_key=secret", "together"},
           {"a/k?timeout=5", "'timeout'"},
           {"a/k?replication=dc1:0", "'replication'"},
           {"a/k?replication=", "'replication'"}}) {
    const Result<Address> address = parse_address("cassandra://" + rest);
    ASSERT_FALSE(address) << rest;
    EXPECT_EQ(address.error().code, Code::invalid_definition);
    EXPECT_THAT(address.error().message, AllOf(HasSubstr(cause), Not(HasSubstr("secret"))));
  }
}

TEST(CassandraScript, FollowsTheUrlAndTheRetention) {
  const auto script = [](const std::string& url, int days) {
    return cassandra_schema(url, std::chrono::days{days}).value();
  };
  EXPECT_THAT(script("cassandra://u:secret@a/k?dc=o'hare", 10),
              AllOf(HasSubstr("'o''hare': 3}"), HasSubstr("'compaction_window_size': '720'"),
                    Not(HasSubstr("tablets")), Not(HasSubstr("secret"))));
  EXPECT_THAT(script("scylla://a/k?replication=2", 22),
              AllOf(HasSubstr("'replication_factor': 2}"), HasSubstr("tablets"),
                    HasSubstr("'compaction_window_size': '1440'")));
}

TEST(CassandraScript, HasScyllaDbDropTheDeletesOfEveryTableAfterTheirGrace) {
  const auto count = [](const std::string& url, std::string_view part) {
    const std::string script = cassandra_schema(url, std::chrono::days{10}).value();
    return std::ranges::distance(std::views::split(script, part)) - 1;
  };
  EXPECT_EQ(count("scylla://a/k", "AND tombstone_gc = {'mode': 'timeout'}"),
            count("scylla://a/k", "CREATE TABLE"));
  EXPECT_EQ(count("cassandra://a/k", "tombstone_gc"), 0);
}

}  // namespace
}  // namespace hotspring::cql
