#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aggregate/state.h"
#include "base/event.h"
#include "features/attributes/attribute_types.h"
#include "features/plan/catalog.h"

// Each write of an attribute is an event of a built-in source, so the journal, the tiers and
// erasure treat attributes as they treat any event, and their history is the timeline.
namespace hotspring {

struct Attribute {
  std::string_view name;  // empty for the mark that says when all of them expire
  Datum value;            // null deletes
  Time written;
  Time expires = kNever;
  // Orders the writes for one instant. Where it is 0, the event's id does.
  std::uint64_t sequence = 0;
  // Made by an edit, not loaded. Its sequence is above those of the entity's earlier direct writes,
  // and alone orders it among them, since their times are only as good as the clock.
  bool direct = false;

  bool is_live(Time at) const { return !value.is_null() && expires > at; }
};

Source attribute_source(std::string_view entity);
bool is_attribute_source(std::string_view source);
TimelineSpec attribute_timeline(std::string_view entity);

// A row of the source. `written` goes in the event, not in the row.
std::string attribute_row(std::string_view key, const Attribute& attribute);
// From a row of the source; the result points into it.
Attribute attribute_of_row(std::string_view row, Time written);
// The same, from an event of the timeline, whose row has no key.
Attribute attribute_of_event(const Event& event);

// The last write to each name, from samples that are whole rows of the timeline. That is the last
// direct write or the newest loaded one, whichever has the later time.
// A sample that it is given again changes nothing.
std::unique_ptr<State> make_attribute_state(std::shared_ptr<const AttributeTypes> types);

// Appends what the merge of those states would finalize to, if it had only `names` and the mark of
// expiry. If `is_set` is given and holds for the mark, it also has another for which that holds,
// unless there is none. There is at least one state.
void finalize_named(std::span<const State* const> states, std::span<const std::string_view> names,
                    const std::function<bool(const Attribute&)>& is_set, std::string& out);

// Visits what that state finalized to, in order of name. A value has its declared type, and is null
// only if it does not fit it. Gives the greatest sequence of a direct write, or 0.
template <class Visit>
std::uint64_t for_each_attribute(Datum finalized, const Visit& visit) {
  ByteReader items(finalized.bytes());
  if (items.at_end()) return 0;
  const auto sequence = static_cast<std::uint64_t>(read_datum(items).as_int64());
  while (!items.at_end()) {
    visit(Attribute{read_datum(items).bytes(), read_datum(items), read_datum(items).as_time(),
                    read_datum(items).as_time()});
  }
  return sequence;
}

// The last direct write to each name, deletions too, from that state's encoding. Values are as they
// are stored, and point into `encoded`.
std::vector<Attribute> direct_writes_in(std::string_view encoded);

inline constexpr std::string_view kAttributesFingerprint = "attributes";

}  // namespace hotspring
