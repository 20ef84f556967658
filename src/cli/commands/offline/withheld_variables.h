#pragma once

#include "cli/link.h"

namespace hotspring::cli {

// Completes a manifest from which a server has withheld the values of variables: from this
// process's environment if it has the same ones, else by `request` again, which takes an admin key.
Result<Json> with_withheld_variables(const Json& manifest, Link& link, http::Request request);

}  // namespace hotspring::cli
