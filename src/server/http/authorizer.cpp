#include "server/http/authorizer.h"

#include <algorithm>

#include "base/log.h"
#include "base/render.h"
#include "server/http/origin.h"
#include "server/http/routes/table.h"

namespace hotspring::http {

std::optional<Response> Authorizer::refusal(const RequestReader::Head& head, Need need) {
  pass_.present(head.authorization);
  if (pass_.is_open() && is_public_name(head.host, own_name_)) {
    return error_response(
        {Code::forbidden,
         fmt::format("a server without access keys (auth) answers only to localhost or an "
                     "address, not to the Host {}",
                     excerpt(Datum::string(head.host)))});
  }
  if (need == Need::nothing) {
    if (head.length == 0) return std::nullopt;
    need = Need::any;  // or anyone could fill the memory with bodies
  }
  // A browser adds the Basic password that it remembers by itself, but never a Bearer key.
  if (!pass_.is_bearer() && is_cross_origin(head.fetch_site, head.origin, head.host)) {
    return error_response({Code::forbidden,
                           "a web page of another origin may not use this server, unless it sends "
                           "an access key as Authorization: Bearer"});
  }
  const Result<void> admitted = pass_.caller().admit(need);
  if (admitted) return std::nullopt;
  return explain(admitted.error(), head);
}

Response Authorizer::explain(const Error& error, const RequestReader::Head& head) const {
  Response response = error_response(error);
  Headers& headers = response.headers;
  if (error.code == Code::rate_limited) {
    std::ranges::find(headers, "Retry-After", &Header::name)->value =
        std::to_string(pass_.caller().retry_after().count());
  } else if (error.code == Code::unauthenticated) {
    headers.push_back({"WWW-Authenticate", R"(Bearer realm="hotspring")"});
    // Some senders, such as SNS, wait to be asked. A browser would put its own dialog over a page.
    if (!head.from_browser) headers.push_back({"WWW-Authenticate", R"(Basic realm="hotspring")"});
  }
  return response;
}

void Authorizer::log_action(const Route& route, std::string_view subject,
                            const Response& response) const {
  const bool is_dry_run = was_dry_run(response);
  if (pass_.is_open() && (!route.is_audited || is_dry_run)) return;
  log(Level::info, is_dry_run ? "admin dry run" : "admin action",
      {{"key", Datum::string(pass_.caller().name)},
       {"route", Datum::string(route.name())},
       {"subject", subject.empty() ? Datum{} : Datum::string(subject)},
       {"status", Datum::int64(response.status)}});
}

}  // namespace hotspring::http
