#pragma once

#include <span>
#include <string>
#include <vector>

#include "access/need.h"
#include "server/http/routes/handlers.h"

namespace hotspring::http {

// Fails with Code::forbidden if a request names what its confined access key may not.
using Guard = Result<void>(const Call& call, const Confinement& only);

struct Route {
  std::string_view method;
  // As openapi/paths.json writes it. {key} stands for one segment for each of the entity's join
  // keys.
  std::string_view path;
  Need need;
  Handler* handler;
  // The query's parameters. A route that has none ignores its query, where webhooks put tokens.
  std::vector<std::string> parameters;
  // A parameter with which a route that writes also gives stored values.
  std::string_view reads_with;
  // Of further parameters, whose names the definitions give.
  std::string_view parameter_prefix;

  // Without one, the route is closed to confined keys. Its handler leaves out what they may not
  // see.
  Guard* guard = nullptr;
  // A parameter that only an admin may give.
  std::string_view admin_parameter;
  // It removes or replays stored data, so it is logged even without keys, and for commands.
  bool is_audited = false;

  // The scope `metrics` is given to a confined key only by name.
  bool is_open_to_confined() const {
    return guard != nullptr || need == Need::nothing || need == Need::metrics;
  }

  std::string name() const { return fmt::format("{} {}", method, path); }

  Need need_for(const Target& target) const {
    if (!admin_parameter.empty() && target.text(admin_parameter)) return Need::admin;
    return !reads_with.empty() && target.text(reads_with) ? Need::read_and_write : need;
  }
};

// By this header, the reply of an audited route says that it only counted.
inline constexpr std::string_view kDryRunHeader = "Hotspring-Dry-Run";
bool was_dry_run(const Response& response);

std::span<const Route> routes();

// If the path is under /v1/entities/{entity}.
std::optional<std::string_view> entity_named_in(const Target& target);

struct Match {
  std::size_t route = 0;  // an index into routes()
  std::vector<std::string> arguments;
};

// Else the reply that says why there is none: 404, or 405 with Allow. HEAD matches as GET.
std::expected<Match, Response> match_route(std::string_view method, const Target& target,
                                           const Plan& plan);

}  // namespace hotspring::http
