#pragma once

#include <optional>

#include "access/pass.h"
#include "server/http/wire.h"

namespace hotspring::http {

struct Route;

// Decides from their heads alone which of a connection's requests may go on.
class Authorizer {
 public:
  // `own_name` is the host that the server listens on. Both must outlive it.
  Authorizer(const Gate& gate, std::string_view own_name) : pass_(gate), own_name_(own_name) {}

  // Gives the reply, if the request may not.
  std::optional<Response> refusal(const RequestReader::Head& head, Need need);

  // Of the last request's key, until the next request. Null unless it is confined.
  const Confinement* only() const { return pass_.caller().only.get(); }

  // Logs that the last request's caller used an admin route, if it is audited or there are keys.
  void log_action(const Route& route, std::string_view subject, const Response& response) const;

 private:
  Response explain(const Error& error, const RequestReader::Head& head) const;

  Pass pass_;
  std::string_view own_name_;
};

}  // namespace hotspring::http
