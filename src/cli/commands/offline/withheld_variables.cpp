#include "cli/commands/offline/withheld_variables.h"

#include <fmt/ranges.h>

#include <cstdlib>

#include "base/hash.h"
#include "base/json_object.h"
#include "definitions/yaml/withheld_values.h"

namespace hotspring::cli {

Result<Json> with_withheld_variables(const Json& manifest, Link& link, http::Request request) {
  const std::vector<std::string> names = manifest["withheld"]["variables"].texts();
  if (names.empty()) return manifest;
  std::string definitions = manifest["definitions"].text();
  std::string served = manifest["served"].text();
  for (const std::string& name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment once threads run.
    const char* const value = std::getenv(name.c_str());
    if (value == nullptr) continue;
    yaml::restore_value(definitions, name, value);
    yaml::restore_value(served, name, value);
  }
  if (std::to_string(stable_hash(definitions + served)) == manifest["withheld"]["hash"].text()) {
    JsonObject whole;
    whole.text("definitions", definitions).text("served", served);
    for (const auto& [name, value] : manifest.members()) {
      if (name != "definitions" && name != "served" && name != "withheld") {
        whole.raw(name, value.raw());
      }
    }
    return Json::parse(whole.close(), {});
  }
  add_parameter(request.target, "variables", "true");
  Result<Json> asked = link.ask(request, {"definitions", "served"});
  if (asked) return asked;
  const Code code = asked.error().code;
  if (code != Code::forbidden && code != Code::unauthenticated) return asked;
  return fail(Code::forbidden,
              "the server's expressions use variables, whose values only an admin key may read; "
              "use one, or set these to the server's values: {}",
              fmt::join(names, ", "));
}

}  // namespace hotspring::cli
