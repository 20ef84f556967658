#include "traces/spans/uri.h"

#include <algorithm>

#include "traces/spans/identifiers.h"

namespace hotspring::traces {
namespace {

std::string_view path_of(std::string_view url) {
  url = {url.begin(), std::ranges::find_if(url, [](char c) { return c == '?' || c == '#'; })};
  const std::size_t slash = url.find('/');
  if (slash == url.npos || slash == 0 || !url.substr(slash - 1).starts_with("://")) return url;
  const std::size_t path = url.find('/', slash + 2);
  return path == url.npos ? "/" : url.substr(path);
}

}  // namespace

void append_route(std::string& out, std::string_view url) {
  for (std::string_view rest = path_of(url);;) {
    std::string_view segment = rest.substr(0, rest.find('/'));
    rest.remove_prefix(segment.size());
    // A parameter, as in cart;jsessionid=..., is judged apart from its segment.
    if (const std::size_t end = segment.find(';'); end != segment.npos && !segment.contains('@')) {
      const std::string_view name = segment.substr(0, end);
      out.append(is_identifier(name) ? "{id}" : name).push_back(';');
      segment.remove_prefix(end + 1);
    }
    out += is_identifier(segment) ? "{id}" : segment;
    if (rest.empty()) return;
    out += '/';
    rest.remove_prefix(1);
  }
}

void append_named_route(std::string& out, std::string_view name) {
  for (std::string_view rest = name;; out += ' ') {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word.starts_with('/') || word.starts_with("http:/") || word.starts_with("https:/")) {
      append_route(out, word);
    } else {
      out += word;
    }
    if (word.size() == rest.size()) return;
    rest.remove_prefix(word.size() + 1);
  }
}

std::vector<std::string> uri_forms(std::string_view uri) {
  std::vector<std::string> forms{std::string(uri)};
  for (const auto append : {append_route, append_named_route}) {
    std::string route;
    append(route, uri);
    if (!route.empty() && !std::ranges::contains(forms, route)) forms.push_back(std::move(route));
  }
  return forms;
}

}  // namespace hotspring::traces
