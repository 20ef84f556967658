#pragma once

#include <vector>

#include "access/need.h"
#include "base/threads/task.h"
#include "server/http/message.h"
#include "server/http/target.h"
#include "server/request_metrics.h"

namespace hotspring {
class Engine;
}

namespace hotspring::http {

// Where a request goes, which its first line decides.
struct Destination {
  std::size_t route = 0;  // an index into routes()
  Need need = Need::admin;
  Target target;
  std::vector<std::string> arguments;

  // For a log. Only the first argument: the key of an erased entity must not live on there.
  std::string subject() const { return arguments.empty() ? "" : arguments.front(); }
};
// Else the reply that says why it goes nowhere.
using Routing = std::expected<Destination, Response>;

// The whole HTTP API, apart from any transport, whose part it is to check keys. Safe to call from
// many threads.
class Router {
 public:
  // Both must outlive it.
  Router(Engine& engine, RequestMetrics& metrics);

  // Every failure is a response. It may finish on another thread.
  Task<Response> handle(Request request);

  // The same in two steps.
  Routing find(std::string_view method, std::string_view target) const;
  Task<Response> handle(Request request, Routing routing);

  // Counts a reply to a request that reached no route, and returns it.
  Response refuse(Response response, RequestMetrics::Instant start) const;
  // The same for one that was turned away from its route.
  Response turn_away(Response response, const Routing& routing) const;

  Engine& engine() const { return engine_; }
  RequestMetrics& metrics() const { return metrics_; }

 private:
  Engine& engine_;
  RequestMetrics& metrics_;
  std::vector<RequestMetrics::Route*> counters_;  // one for each route, then one for all else
};

}  // namespace hotspring::http
