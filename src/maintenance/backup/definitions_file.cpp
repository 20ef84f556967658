#include "maintenance/backup/definitions_file.h"

#include "base/json_object.h"
#include "definitions/yaml/document.h"

namespace hotspring {
namespace {

std::string spell_keep(std::optional<Duration> keep) {
  using namespace std::chrono_literals;
  if (!keep) return "forever";
  return *keep % 24h == Duration{} ? fmt::format("{}d", *keep / 24h)
                                   : fmt::format("{}ms", *keep / 1ms);
}

}  // namespace

std::string definitions_file(const Definitions& definitions) {
  std::string text = definitions.schema;
  // A schema may end with the dimensions.
  if (const std::size_t last = text.find("\ntraces: "); last != std::string::npos) {
    text.resize(last + 1);
  }
  const TraceSettings& spans = definitions.traces;
  const SnapshotSettings& snapshots = definitions.snapshots;
  text += fmt::format("tiers: {{cold: {{keep: {}}}}}\n", spell_keep(definitions.tiers.cold_keep));
  text += fmt::format("dead_letters: {{keep: {}}}\n", spell_keep(definitions.dead_letter_keep));
  text += fmt::format(
      "traces: {{keep: {}, keep_minutes: {}, keep_hours: {}, index: {}, dimensions: {}}}\n",
      spell_keep(spans.keep), spell_keep(spans.keep_minutes), spell_keep(spans.keep_hours),
      json_array(spans.index, yaml::quote_value), json_array(spans.dimensions, yaml::quote_value));
  text += fmt::format("snapshots: {{daily: {}, format: {}, delay: {}, keep: {}}}\n",
                      snapshots.daily, snapshots.as_orc ? "orc" : "parquet",
                      spell_keep(snapshots.delay), spell_keep(snapshots.keep));
  return text;
}

}  // namespace hotspring
