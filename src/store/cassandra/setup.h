#pragma once

#include "store/cassandra/active_centre.h"
#include "store/cassandra/session.h"

namespace hotspring::cql {

// Checks the address against the cluster and the keyspace's format against this program's, and
// creates whatever the keyspace lacks. It refuses what could lose or corrupt data.
Result<void> set_up(Session& session, const Address& address, Duration span_keep);
// Whether any release has finished that. It changes nothing.
Result<bool> is_set_up(Session& session, const Address& address);

// Makes the URL's data centre the active one of a keyspace that exists. It blocks.
Result<Takeover> take_over_keyspace(const std::string& url);

}  // namespace hotspring::cql
