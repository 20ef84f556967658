#include "features/hot/tier/packed_entity.h"

#include <algorithm>

namespace hotspring {
namespace {

// The flags of a packed timeline.
constexpr std::uint64_t kHasEvents = 1;
constexpr std::uint64_t kHasSummary = 2;

void put_micros(std::string& out, Time time) {
  put_fixed(out, static_cast<std::uint64_t>(to_micros(time)));
}

Time read_micros(ByteReader& reader) {
  return from_micros(static_cast<std::int64_t>(reader.fixed()));
}

Time newest_of(const HotTimeline& held) {
  if (held.recent.root() != nullptr) return held.recent.root()->last.first;
  return held.summary ? held.summary->newest : kDawn;
}

bool is_plain(const HotTimeline& held) {
  if (held.versions || held.busy || (held.summary && held.summary->versions)) return false;
  const EventTree::Node* root = held.recent.root();
  return root == nullptr || (root->is_leaf() && !root->is_compacted() && root->tiles.empty());
}

void pack_timeline(const HotTimeline& held, std::string& out) {
  const EventTree::Node* leaf = held.recent.root();
  put_varint(out, (leaf != nullptr ? kHasEvents : 0) | (held.summary ? kHasSummary : 0));
  if (leaf != nullptr) {
    put_micros(out, held.latest_arrival);
    put_sized(out, leaf->events());
  }
  if (!held.summary) return;
  put_micros(out, held.summary->newest);
  thread_local std::string encoded;
  const auto& states = held.summary->states;
  put_varint(out,
             std::ranges::count_if(states, [](const auto& state) { return state != nullptr; }));
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (!states[i]) continue;
    encoded.clear();
    states[i]->encode(encoded);
    put_varint(out, i);
    put_sized(out, encoded);
  }
}

HotTimeline unpack_timeline(const TimelinePlan& plan, ByteReader& reader) {
  HotTimeline held;
  const std::uint64_t flags = reader.varint();
  if ((flags & kHasEvents) != 0) {
    held.latest_arrival = read_micros(reader);
    held.recent = EventTree::of_leaf(reader.sized());
  }
  if ((flags & kHasSummary) == 0) return held;
  held.summary = std::make_unique<Summary>(read_micros(reader));
  held.summary->states.resize(plan.aggregations.size());
  for (auto count = reader.varint(); count > 0; --count) {
    const std::size_t i = reader.varint();
    ByteReader encoded(reader.sized());
    held.summary->states[i] = plan.make_state(i);
    held.summary->states[i]->decode(encoded);
  }
  held.recent.account(0, held.summary->bytes());
  return held;
}

}  // namespace

bool can_pack(const HotEntity& entity) {
  return !entity.copy && !entity.finalized_only && !entity.is_slow &&
         std::ranges::all_of(entity.timelines, is_plain) && entity.bytes() <= kMostPackedBytes &&
         newest_of(entity.timelines.back()) <= entity.finalized_from;
}

void pack_entity(const HotEntity& entity, std::string& out) {
  put_micros(out, entity.finalized_from);
  put_micros(out, entity.finalized_until);
  put_sized(out, entity.finalized);
  for (const HotTimeline& held : entity.timelines) pack_timeline(held, out);
}

HotEntity unpack_entity(const EntityPlan& plan, std::string_view packed) {
  ByteReader reader(packed);
  HotEntity entity;
  entity.finalized_from = read_micros(reader);
  entity.finalized_until = read_micros(reader);
  entity.finalized = reader.sized();
  entity.timelines.reserve(plan.timelines.size());
  for (const TimelinePlan& timeline : plan.timelines) {
    entity.timelines.push_back(unpack_timeline(timeline, reader));
  }
  return entity;
}

}  // namespace hotspring
