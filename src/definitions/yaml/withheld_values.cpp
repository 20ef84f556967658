#include "definitions/yaml/withheld_values.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace hotspring::yaml {
namespace {

std::string withheld_variable(std::string_view name) { return fmt::format("${{{}=?}}", name); }

}  // namespace

// A schema has each as ${NAME=HEX}, and never after a dollar, which would escape it.
std::string withhold_values(std::string_view schema, std::set<std::string>& names) {
  std::string shown;
  std::size_t copied = 0;
  for (std::size_t at = schema.find("${"); at != schema.npos; at = schema.find("${", at + 1)) {
    if (at < copied || (at > 0 && schema[at - 1] == '$')) continue;
    const std::size_t end = schema.find('}', at);
    if (end == schema.npos) break;
    const std::string_view inside = schema.substr(at + 2, end - at - 2);
    const std::size_t equals = inside.rfind('=');
    if (equals == inside.npos) continue;
    const std::string& name = *names.emplace(inside.substr(0, equals)).first;
    shown.append(schema.substr(copied, at - copied)).append(withheld_variable(name));
    copied = end + 1;
  }
  return shown.append(schema.substr(copied));
}

void restore_value(std::string& schema, std::string_view name, std::string_view value) {
  const std::string stored = fmt::format("${{{}={}}}", name, absl::BytesToHexString(value));
  absl::StrReplaceAll({{withheld_variable(name), stored}}, &schema);
}

}  // namespace hotspring::yaml
