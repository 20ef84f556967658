#include "cli/command_log.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/stored_time.h"
#include "engine/engine.h"
#include "server/http/routes/table.h"

namespace hotspring::cli {
namespace {

constexpr const char* kCommandsPartition = "commands";
constexpr Duration kLogCommandsEvery = std::chrono::seconds{5};
// After this, a command that has not said how it ended may have been killed.
constexpr Duration kWaitForStatus = std::chrono::minutes{1};

struct CommandAction {
  Time began;
  std::string user;
  std::string host;
  std::string route;
  std::string subject;
  std::uint64_t status = 0;  // zero until it has ended

  std::string encode() const {
    std::string value;
    put_signed(value, to_micros(began));
    for (const std::string* text : {&user, &host, &route, &subject}) put_sized(value, *text);
    put_varint(value, status);
    return value;
  }

  static Result<CommandAction> decode(std::string_view value) {
    ByteReader reader(value);
    CommandAction action{read_time(reader)};
    for (std::string* text : {&action.user, &action.host, &action.route, &action.subject}) {
      *text = reader.sized();
    }
    action.status = reader.varint();
    if (!reader.ok()) return damaged(Table::catalog);
    return action;
  }

  void write_to_log() const {
    log(Level::info, "admin action",
        {{"key", Datum::string("(command)")},
         {"route", Datum::string(route)},
         {"subject", subject.empty() ? Datum{} : Datum::string(subject)},
         {"status", status == 0 ? Datum{} : Datum::int64(static_cast<std::int64_t>(status))},
         {"user", Datum::string(user)},
         {"host", Datum::string(host)},
         {"began", Datum::timestamp(began)}});
  }
};

// Its number, in a container that has no name for it.
std::string own_user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 * kKiB> buffer{};
  ::getpwuid_r(::getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(::getuid());
}

std::string own_host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

Result<void> move_commands_to_log(Store& store) {
  std::vector<Mutation> logged;
  const auto take = [&](Row& row) -> Result<void> {
    HS_LET(const CommandAction action, CommandAction::decode(row.value));
    const bool may_be_running = store.is_shared() && action.status == 0 &&
                                Clock::system_time() < action.began + kWaitForStatus;
    if (may_be_running) return {};
    action.write_to_log();
    logged.push_back({Table::catalog, kCommandsPartition, std::move(row.clustering)});
    return {};
  };
  const Result<void> read = wait(scan_all(store, {Table::catalog, kCommandsPartition}, take));
  if (!logged.empty()) HS_TRY(wait(store.write(logged, Durability::synced)));
  return read;
}

}  // namespace

Result<http::Response> handle_command(http::Router& router, const http::Request& request) {
  http::Routing routing = router.find(request.method, request.target);
  if (!routing || !http::routes()[routing->route].is_audited) {
    return wait(router.handle(request, std::move(routing)));
  }
  CommandAction action{Clock::system_time(), own_user_name(), own_host_name(),
                       http::routes()[routing->route].name(), routing->subject()};
  const std::string key =
      sortable(static_cast<std::uint64_t>(to_micros(action.began))) + sortable(random_id());
  const auto save = [&](std::optional<std::string> value) {
    return wait(write_one(router.engine().backends().warm,
                          {Table::catalog, kCommandsPartition, key, std::move(value)},
                          Durability::synced));
  };
  HS_TRY(save(action.encode()));
  http::Response response = wait(router.handle(request, std::move(routing)));
  action.status = static_cast<std::uint64_t>(response.status);
  // The request has had its effect, and is on record either way.
  std::ignore = http::was_dry_run(response) ? save(std::nullopt) : save(action.encode());
  return response;
}

std::jthread log_commands(Store& store) {
  return std::jthread([&store](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      // Whatever keeps the store from answering is logged by all that use it.
      if (move_commands_to_log(store) && !store.is_shared()) return;
      stopped.wait_for(lock, stop, kLogCommandsEvery, [] { return false; });
    }
  });
}

}  // namespace hotspring::cli
