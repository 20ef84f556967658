// The route that takes events back.

#include "base/json_object.h"
#include "base/nearest.h"
#include "server/http/routes/handlers.h"
#include "server/http/routes/table.h"

namespace hotspring::http {
namespace {

Result<Retraction> read_retraction(std::string source, std::string_view body,
                                   const Definitions& definitions) {
  static const std::vector<std::string> kMembers{"from", "to", "where", "dry_run"};
  HS_LET(const auto members, read_members(body.empty() ? "{}" : body, definitions.limits));
  Retraction asked{.source = std::move(source)};
  std::optional<Time> from;
  std::optional<Time> to;
  for (const auto& [name, held] : members) {
    // A misspelt `where` or `dry_run` would take more than was meant.
    if (!std::ranges::contains(kMembers, name)) {
      return fail(Code::invalid_input, "unknown member {}{}", excerpt(Datum::string(name)),
                  did_you_mean(name, kMembers));
    }
    const Datum value = held.view();
    if (value.is_null()) continue;
    const bool is_flag = name == "dry_run";
    if (value.kind() != (is_flag ? Kind::boolean : Kind::string)) {
      return fail(Code::invalid_input, "{}: it must be {}, but is {}", name,
                  is_flag ? "true or false" : "a string", excerpt(value));
    }
    if (is_flag) {
      asked.dry_run = value.is_true();
    } else if (name == "where") {
      asked.where = value.bytes();
    } else {
      HS_LET((name == "from" ? from : to), read_time(name, value.bytes(), definitions.zone));
    }
  }
  if (!from || !to) {
    return fail(Code::invalid_input, "a retraction needs a range, but '{}' is missing",
                from ? "to" : "from");
  }
  asked.from = *from;
  asked.to = *to;
  return asked;
}

}  // namespace

Reply post_retraction(const Call& call) {
  co_await call.leave_event_loop();
  HS_CO_TRY(call.engine.reader()->plan().source(call.arguments.front()));
  HS_CO_LET(Retraction asked, read_retraction(call.arguments.front(), call.body,
                                              call.engine.reader()->plan().definitions));
  const bool is_dry_run = asked.dry_run;
  HS_CO_LET(const std::uint64_t count, co_await call.engine.retract(std::move(asked)));
  Response response = json_response(JsonObject().count("retracted", count).close());
  if (is_dry_run) response.headers.emplace_back(std::string(kDryRunHeader), "true");
  co_return response;
}

}  // namespace hotspring::http
