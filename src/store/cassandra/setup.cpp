#include "store/cassandra/setup.h"

#include <fmt/ranges.h>

#include <ranges>
#include <thread>

#include "base/log.h"
#include "store/cassandra/safety.h"
#include "store/cassandra/schema.h"
#include "store/remote/format.h"

namespace hotspring::cql {
namespace {

constexpr int kSetUpAttempts = 4;
constexpr std::chrono::milliseconds kSetUpPause{250};

// The copies that a new keyspace gets.
Result<Replication> choose_replication(const Session& session, const Address& address) {
  Replication nodes;
  for (const std::string& centre : session.data_centres()) ++nodes[centre];
  const auto known = fmt::format("{}", fmt::join(nodes | std::views::keys, ", "));
  Replication named = address.replication;
  named.try_emplace(address.data_centre);
  for (const std::string& centre : named | std::views::keys) {
    if (centre.empty() || nodes.contains(centre)) continue;
    return fail(Code::invalid_definition,
                "the warm store's URL names the data centre '{}', but the cluster has only: {}",
                centre, known);
  }
  if (nodes.size() > 1 && address.data_centre.empty() && !address.stretched) {
    return fail(Code::invalid_definition,
                "the warm store's URL must say with ?dc= which data centre is local, of: {}",
                known);
  }
  if (!address.replication.empty()) return address.replication;
  Replication copies;
  for (const auto& [centre, count] : nodes) {
    if (address.stretched || nodes.size() == 1 || centre == address.data_centre) {
      copies[centre] = std::min(count, kUsualCopies);
    }
  }
  return copies;
}

Result<void> check_permitted(const Reply& reply) {
  if (reply.fault != Reply::Fault::denied) return reply.check();
  return fail(Code::invalid_definition,
              "the warm store refused: {}. The role needs SELECT and MODIFY on the keyspace, and "
              "an administrator can create that with the output of `hotspring ddl cql`",
              reply.message);
}

// Nothing if the keyspace is missing or incomplete.
Result<std::optional<std::string>> stored_version(Session& session, const Address& address) {
  HS_LET(const Reply reply, session.run_one(Kind::read, {read_version(address.keyspace)}));
  if (reply.fault == Reply::Fault::invalid) return std::nullopt;
  HS_TRY(check_permitted(reply));
  if (reply.cells.empty()) return std::nullopt;
  return reply.cells.front().value_or("");
}

// False if it has none.
Result<bool> check_version(Session& session, const Address& address) {
  HS_LET(const auto stored, stored_version(session, address));
  if (!stored) return false;
  HS_TRY(remote::check_format_version("keyspace", address.keyspace, *stored, kFormatVersion));
  if (*stored == std::to_string(kFormatVersion)) return true;
  // Before anything is stored that an older release would misread.
  HS_LET(const Reply raised, session.run_one(Kind::conditional, {raise_version(address.keyspace)}));
  HS_TRY(check_permitted(raised));
  return true;
}

Result<void> change_schema(Session& session, std::span<const std::string> statements) {
  for (const std::string& statement : statements) {
    HS_LET(const Reply reply, session.run_one(Kind::schema, {statement}));
    HS_TRY(check_permitted(reply));
  }
  return session.await_schema();
}

Result<void> create_schema(Session& session, const Address& address, const Replication& copies,
                           Duration span_keep) {
  // A role may be allowed to create tables in its keyspace, yet no keyspace.
  if (!session.has_keyspace(address.keyspace)) {
    HS_TRY(change_schema(session, std::array{create_keyspace(address, copies)}));
    log(Level::info, "created the warm store's keyspace",
        {{"keyspace", Datum::string(address.keyspace)},
         {"replication", Datum::string(fmt::format("{}", copies))}});
  }
  HS_TRY(change_schema(session, create_tables(address, span_keep)));
  HS_LET(const Reply reply, session.run_one(Kind::conditional, {write_version(address.keyspace)}));
  return check_permitted(reply);
}

Result<void> ensure_schema(Session& session, const Address& address, const Replication& copies,
                           Duration span_keep) {
  // Before the first read, which fails obscurely where the keyspace has no copies.
  if (session.has_keyspace(address.keyspace)) HS_TRY(check_keyspace(session, address));
  HS_LET(bool complete, check_version(session, address));
  // Another replica may have made it since this one connected.
  if (complete)
    return session.has_keyspace(address.keyspace) ? Result<void>{} : session.await_schema();
  HS_TRY(create_schema(session, address, copies, span_keep));
  // A newer program may have been first.
  HS_LET(complete, check_version(session, address));
  if (complete) return {};
  return fail(Code::unavailable, "the keyspace '{}' has no format version", address.keyspace);
}

}  // namespace

Result<void> set_up(Session& session, const Address& address, Duration span_keep) {
  HS_LET(const Replication copies, choose_replication(session, address));
  HS_TRY(check_commit_logs(session, address));
  // While another replica creates the keyspace, some nodes have a table that others lack.
  for (int attempt = 1;; ++attempt) {
    Result<void> done = ensure_schema(session, address, copies, span_keep)
                            .and_then([&] { return check_keyspace(session, address); })
                            .and_then([&] { return join_active_centre(session, address); });
    if (done || done.error().code != Code::unavailable || attempt == kSetUpAttempts) return done;
    std::this_thread::sleep_for(kSetUpPause);
  }
}

Result<bool> is_set_up(Session& session, const Address& address) {
  HS_TRY(choose_replication(session, address));
  if (!session.has_keyspace(address.keyspace)) return false;
  HS_TRY(check_keyspace(session, address));
  HS_LET(const auto stored, stored_version(session, address));
  return stored.has_value();
}

Result<Takeover> take_over_keyspace(const std::string& url) {
  HS_LET(const Address address, parse_address(url));
  HS_LET(const auto session, Session::connect(address));
  HS_TRY(choose_replication(*session, address));
  if (!session->has_keyspace(address.keyspace)) {
    return fail(Code::not_found, "there is no keyspace '{}' to take over", address.keyspace);
  }
  // Or it would stop the replicas that work, for ones that cannot start.
  HS_TRY(check_commit_logs(*session, address));
  HS_TRY(check_keyspace(*session, address));
  return take_over(*session, address);
}

}  // namespace hotspring::cql
