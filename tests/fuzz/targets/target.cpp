#include "fuzz/targets/target.h"

#include "base/log.h"

namespace hotspring::fuzz {

std::span<const Target> all_targets() {
  static const std::vector<Target> kAll = [] {
    set_log_level(Level::error);
    std::vector<Target> all;
    for (const auto some : {language_targets, protocol_targets, schema_targets, state_targets,
                            row_targets, engine_targets, trace_targets}) {
      all.append_range(some());
    }
    return all;
  }();
  return kAll;
}

}  // namespace hotspring::fuzz
