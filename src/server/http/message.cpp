#include "server/http/message.h"

#include <absl/strings/match.h>

#include "base/json_object.h"
#include "formats/read.h"
#include "server/status.h"

namespace hotspring::http {

std::optional<std::string_view> find_header(const Headers& headers, std::string_view name) {
  for (const Header& header : headers) {
    if (absl::EqualsIgnoreCase(header.name, name)) return header.value;
  }
  return std::nullopt;
}

std::optional<std::string> find_member(std::string_view json, std::string_view name) {
  const auto members = read_members(json, Limits{});
  if (!members) return std::nullopt;
  for (const auto& [member, value] : *members) {
    if (member == name) return to_text(value.view());
  }
  return std::nullopt;
}

Response json_response(std::string body) {
  Response response{.body = std::move(body)};
  response.headers.emplace_back("Content-Type", std::string(kJsonType));
  return response;
}

Response binary_response(std::string body) {
  return {200, {{"Content-Type", "application/octet-stream"}}, std::move(body)};
}

Response error_response(int status, std::string_view code, std::string_view message) {
  const std::string error = JsonObject().text("code", code).text("message", message).close();
  Response response = json_response(JsonObject().raw("error", error).close());
  response.status = status;
  return response;
}

Response error_response(const Error& error) {
  Response response = error_response(status_of(error.code), code_name(error.code), error.message);
  if (error.code == Code::unavailable || error.code == Code::rate_limited) {
    response.headers.push_back({"Retry-After", "1"});
  }
  return response;
}

Result<std::string> body_or_error(Response response) {
  if (response.status / 100 == 2) return std::move(response.body);
  const std::string error = find_member(response.body, "error").value_or("");
  const bool may_pass = response.status == 429 || response.status >= 500;
  const Code code = code_named(find_member(error, "code").value_or(""))
                        .value_or(may_pass ? Code::unavailable : Code::invalid_input);
  if (const auto message = find_member(error, "message")) return fail(code, "{}", *message);
  return fail(code, "the server answered {}: {}", response.status,
              excerpt(Datum::string(response.body)));
}

}  // namespace hotspring::http
