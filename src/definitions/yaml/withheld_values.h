#pragma once

#include <set>
#include <string>
#include <string_view>

// A stored schema has the values of the variables in its expressions, and those may be secrets.
namespace hotspring::yaml {

// Gives the schema without them, which does not parse, and adds the variables' names to `names`.
std::string withhold_values(std::string_view schema, std::set<std::string>& names);
// Puts one variable's value back.
void restore_value(std::string& schema, std::string_view name, std::string_view value);

}  // namespace hotspring::yaml
