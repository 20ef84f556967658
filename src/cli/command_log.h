#pragma once

#include <thread>

#include "server/http/router.h"
#include "store/store.h"

// A command that opens the store itself has no log that anyone keeps. So it leaves a row in the
// store for each audited request, and a server moves those to its own log, each at least once.
namespace hotspring::cli {

// As Router::handle, but an audited request runs only once its row is stored. It blocks.
Result<http::Response> handle_command(http::Router& router, const http::Request& request);

// Logs the rows that are there, and those that come to a shared store, until it is destroyed.
[[nodiscard]] std::jthread log_commands(Store& store);

}  // namespace hotspring::cli
