#pragma once

#include <absl/hash/hash.h>

#include <string_view>

#include "offline/scan/packer.h"
#include "offline/scan/scanned_entity.h"

// What EntityScan shuffles. A record is an entity's type and key, a stream, and a body. The stream
// of a question is its asker, and that of a delivery its timeline. The lowest bit beside it tells
// whether the body ends with a cut or a lifetime.
namespace hotspring {

struct EntityName {
  std::size_t type;  // in Plan::entities
  std::string_view key;

  bool operator==(const EntityName&) const = default;
  std::size_t hash() const { return absl::HashOf(key) + (type * 0x9e3779b97f4a7c15); }

  template <class Hash>
  friend Hash AbslHashValue(Hash state, const EntityName& name) {  // NOLINT(*-identifier-naming)
    return Hash::combine(std::move(state), name.key, name.type);
  }
};

// The most that a record takes beside its key and its row.
inline constexpr std::size_t kRecordOverhead = 12 * Packer::kLongestVarint;

struct AskedQuestion {
  Question question;
  ArrivalCut cut;
};

struct RankedDelivery {
  Event event;
  std::uint64_t rank = 0;          // as in EventSource::Origin
  const char* lifetime = nullptr;  // in its record, unless it is the default

  Lifetime read_lifetime() const {
    if (lifetime == nullptr) return {};
    Unpacker in(lifetime);
    return {in.time(), in.time(), in.time(), in.time()};
  }
};

inline void pack_question(Packer& out, EntityName name, std::size_t asker,
                          const AskedQuestion& asked) {
  const bool has_cut = asked.cut != ArrivalCut{asked.question.at};
  out.varint(name.type);
  out.sized(name.key);
  out.varint((asker * 2) + (has_cut ? 1 : 0));
  out.time(asked.question.at);
  out.varint(asked.question.row);
  if (!has_cut) return;
  out.time(asked.cut.known);
  out.time(asked.cut.until);
  out.varint(asked.cut.hidden);
}

inline void pack_delivery(Packer& out, EntityName name, std::size_t timeline, const Event& event,
                          std::uint64_t rank, const Lifetime& lifetime) {
  const bool has_lifetime = lifetime != Lifetime{};
  out.varint(name.type);
  out.sized(name.key);
  out.varint((timeline * 2) + (has_lifetime ? 1 : 0));
  out.time(event.time);
  out.fixed(event.id);
  out.time(event.arrived);
  out.varint(rank);
  out.sized(event.row);
  if (!has_lifetime) return;
  for (const Time time :
       {lifetime.from, lifetime.until, lifetime.successor_arrived, lifetime.known_until}) {
    out.time(time);
  }
}

inline EntityName unpack_name(Unpacker& in) { return {in.varint(), in.sized()}; }

// Each of these starts after the name.
inline std::size_t stream_at(Unpacker in) { return in.varint() / 2; }

inline Time time_at(Unpacker in) {
  in.varint();
  return in.time();
}

inline AskedQuestion unpack_question(Unpacker& in) {
  const bool has_cut = in.varint() % 2 == 1;
  const Question question{in.time(), in.varint()};
  return {question,
          has_cut ? ArrivalCut{in.time(), in.time(), in.varint()} : ArrivalCut{question.at}};
}

inline RankedDelivery unpack_delivery(Unpacker& in) {
  const bool has_lifetime = in.varint() % 2 == 1;
  RankedDelivery delivery{{in.time(), in.fixed(), in.time(), {}}, in.varint()};
  delivery.event.row = in.sized();
  if (has_lifetime) delivery.lifetime = in.bytes(4 * sizeof(Time)).data();
  return delivery;
}

enum class RecordKind : std::uint8_t { question, delivery };

// Calls `visit(name, body, record)` for each record of the run; the body starts with the stream.
template <RecordKind kKind, class Visit>
void for_each_record(std::string_view run, const Visit& visit) {
  for (Unpacker in(run.data()); in.next() != run.data() + run.size();) {
    const char* const start = in.next();
    const EntityName name = unpack_name(in);
    const Unpacker body = in;
    if constexpr (kKind == RecordKind::question) {
      unpack_question(in);
    } else {
      unpack_delivery(in);
    }
    visit(name, body, std::string_view(start, in.next()));
  }
}

// Gives `add(most_bytes, write)` the record of each of the entity's events, as Shuffle::add takes
// them, and stops at its first error.
template <class Add>
Result<void> pack_events(const ScannedEntity& entity, const Add& add) {
  const EntityName name{entity.plan->index, entity.key};
  for (std::size_t timeline = 0; timeline < entity.timelines.size(); ++timeline) {
    const std::vector<Lifetime>& lifetimes = entity.lifetimes[timeline];
    for (std::size_t i = 0; i < entity.timelines[timeline].size(); ++i) {
      const Event& event = entity.timelines[timeline][i];
      HS_TRY(add(kRecordOverhead + name.key.size() + event.row.size(), [&](Packer& out) {
        pack_delivery(out, name, timeline, event, 0, lifetimes.empty() ? Lifetime{} : lifetimes[i]);
      }));
    }
  }
  return {};
}

}  // namespace hotspring
