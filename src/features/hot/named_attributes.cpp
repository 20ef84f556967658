#include "features/hot/named_attributes.h"

#include "features/attributes/attributes.h"
#include "features/hot/finalize.h"
#include "features/hot/gather.h"

namespace hotspring {
namespace {

constexpr std::size_t kManyAttributeBytes = 32 * kKiB;
constexpr std::size_t kBytesOfAttribute = 200;
// To find a name in one state, as Effort counts.
constexpr std::size_t kFoundNameCost = 300;

void copy_features(const EntityPlan& plan, std::string_view finalized, std::string& out) {
  out = finalized.substr(0, finalized_header_size(plan));
  for (ByteReader reader(finalized.substr(out.size())); !reader.at_end();) {
    const std::string_view pair = reader.rest();
    const bool is_feature = reader.varint() / 2 < plan.features.size();
    read_datum(reader);
    if (is_feature) out += pair.substr(0, pair.size() - reader.rest().size());
  }
}

}  // namespace

bool has_many_attributes(const HotEntity& entity) {
  const HotTimeline& held = entity.timelines.back();
  std::size_t bytes = held.summary ? held.summary->bytes() : 0;
  if (const EventTree::Node* root = held.recent.root()) {
    bytes += root->tile(0) != nullptr ? root->tile(0)->bytes() : root->size * kBytesOfAttribute;
  }
  return bytes > kManyAttributeBytes;
}

bool with_named_attributes(const EntityPlan& plan, HotEntity& entity, std::string_view finalized,
                           Time at, const Wanted& wanted, std::string& out) {
  HotTimeline& held = entity.timelines.back();
  entity.resized = true;
  Effort effort(entity.is_shared);
  Gatherer gatherer(plan.timelines.back(), held.recent, effort);
  std::vector<const State*> parts;
  const bool is_gathered = gatherer.cover({kDawn, at}, held.summary.get()) &&
                           gatherer.gather_parts(0, parts) &&
                           effort.spend(wanted.attributes.size() * parts.size() * kFoundNameCost);
  if (effort.was_refused()) entity.is_slow = true;
  if (!is_gathered) return false;

  copy_features(plan, finalized, out);
  put_varint(out, 2 * plan.features.size());
  std::function<bool(const Attribute&)> is_set;
  if (wanted.another_attribute) {
    is_set = [&](const Attribute& each) {
      return each.is_live(at) && !index_named(plan.features, each.name);
    };
  }
  finalize_named(parts, wanted.attributes, is_set, out);
  return true;
}

}  // namespace hotspring
