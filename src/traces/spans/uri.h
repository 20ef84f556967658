#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hotspring::traces {

// Appends the path of a URL or a request target, with {id} for each segment that is_identifier.
void append_route(std::string& out, std::string_view url);

// Appends a span's name, with the route of each word that is a path or a URL, as in "GET /cards/7".
void append_named_route(std::string& out, std::string_view name);

// What a user who asks for `uri` may mean: itself, and its routes where those differ.
std::vector<std::string> uri_forms(std::string_view uri);

}  // namespace hotspring::traces
