#include "store/redis/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <boost/url/pct_string_view.hpp>
#include <charconv>
#include <map>

namespace hotspring::redis {
namespace {

std::unexpected<Error> bad_url(std::string_view reason) {
  return fail(Code::invalid_definition,
              "the Redis URL {}; the form is redis[s]://[[user]:password@]host[:port][,host...]"
              "[/db][?prefix=...]",
              reason);
}

template <class Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

// Removes the first `separator` and what follows from `text`, and returns what followed.
std::optional<std::string_view> cut(std::string_view& text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

Result<std::string> unescape(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  if (!escaped) return bad_url("has a % without two hex digits after it (write a % itself as %25)");
  return escaped->decode();
}

Result<void> read_credentials(std::string_view text, Url& url) {
  if (text.find_first_of("/?#") != std::string_view::npos) {
    return bad_url("must percent-encode /, ? and # in a password, and @ in a parameter");
  }
  const auto password = cut(text, ':');
  if (!password) return bad_url("needs a colon before its password");
  HS_LET(url.user, unescape(text));
  // As when the variable that holds the password is empty.
  if (url.user.empty() && password->empty()) return {};
  HS_LET(url.password, unescape(*password));
  return {};
}

Result<Endpoint> read_endpoint(std::string_view text) {
  const bool bracketed = absl::ConsumePrefix(&text, "[");
  auto port = cut(text, bracketed ? ']' : ':');
  const auto belongs = [&](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view(bracketed ? ".:" : ".-_").contains(letter);
  };
  if (text.empty() || !std::ranges::all_of(text, belongs) || (bracketed && !port)) {
    return bad_url("has a missing or malformed host");
  }
  Endpoint endpoint{absl::AsciiStrToLower(text)};
  if (!port || (bracketed && port->empty())) return endpoint;
  if ((bracketed && !absl::ConsumePrefix(&*port, ":")) || !read_number(*port, endpoint.port) ||
      endpoint.port == 0) {
    return bad_url("has a port that is not a number from 1 to 65535");
  }
  return endpoint;
}

Result<void> read_parameters(std::string_view query, Url& url) {
  std::string prefix;
  const std::map<std::string_view, std::string*> known = {
      {"prefix", &prefix}, {"ca", &url.ca}, {"cert", &url.cert}, {"key", &url.key}};
  for (std::string_view name : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::string_view value = cut(name, '=').value_or("");
    const auto found = known.find(name);
    if (found == known.end()) return bad_url("takes only the parameters prefix, ca, cert and key");
    if (value.empty() || !found->second->empty()) {
      return bad_url(fmt::format("must give '{}' one value", found->first));
    }
    HS_LET(*found->second, unescape(value));
  }
  if (!prefix.empty()) url.prefix = prefix;
  if (!url.tls && !(url.ca + url.cert + url.key).empty()) {
    return bad_url("must start with rediss:// to use ca, cert or key");
  }
  if (url.cert.empty() && !url.key.empty()) return bad_url("has a key but no cert");
  return {};
}

}  // namespace

std::string Endpoint::text() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<Url> parse_url(std::string_view text) {
  Url url;
  url.tls = absl::ConsumePrefix(&text, "rediss://");
  if (!url.tls && !absl::ConsumePrefix(&text, "redis://")) {
    return bad_url("must start with redis:// or rediss://");
  }
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    HS_TRY(read_credentials(text.substr(0, at), url));
    text.remove_prefix(at + 1);
  }
  HS_TRY(read_parameters(cut(text, '?').value_or(""), url));
  const std::string_view database = cut(text, '/').value_or("");
  if (!database.empty() && !read_number(database, url.database)) {
    return bad_url("has a database that is not a number");
  }
  for (const std::string_view part : absl::StrSplit(text, ',')) {
    HS_LET(Endpoint endpoint, read_endpoint(part));
    if (!std::ranges::contains(url.endpoints, endpoint))
      url.endpoints.push_back(std::move(endpoint));
  }
  std::ranges::sort(url.endpoints);
  return url;
}

}  // namespace hotspring::redis
