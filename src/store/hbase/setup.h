#pragma once

#include "store/hbase/client.h"

namespace hotspring::hbase {

// Creates the namespace and the table if they are missing, and checks them. Several replicas may do
// so at once.
Result<void> set_up(Client& client, const Address& address);
// Whether the table is there. It changes nothing.
Result<bool> is_set_up(Client& client, const Address& address);

}  // namespace hotspring::hbase
