#include "maintenance/repairs/mend.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "base/system/test_points.h"
#include "events/repairs/comparison.h"
#include "features/hot/hot_tier.h"
#include "maintenance/records/mend_versions.h"
#include "maintenance/repairs/timeline_edits.h"
#include "maintenance/snapshots/daily.h"
#include "maintenance/snapshots/erase.h"

namespace hotspring {
namespace {

// A partition of the catalog, beside the snapshots' records. Each row has a few EntityMarks.
constexpr const char* kMendedEntities = "mended";
constexpr std::size_t kMarksInRow = 2'000;
constexpr std::size_t kMarksAtOnce = 500'000;

auto withdrawn_days(const Manifest& manifest) {
  const std::string prefix = withdrawn_source("");
  const auto first = manifest.days.lower_bound({prefix, Day::min()});
  const auto end = std::find_if(first, manifest.days.end(), [&](const auto& day) {
    return !day.first.source.starts_with(prefix);
  });
  return std::ranges::subrange(first, end);
}

// kDawn if no snapshot has files. The archive may run while one is being written.
Result<Time> newest_snapshot(Store& store) {
  HS_LET(const auto states, wait(load_snapshot_states(store)));
  for (const auto& [day, state] : states | std::views::reverse) {
    if (state == SnapshotState::kept || state == SnapshotState::writing) return snapshot_time(day);
  }
  return kDawn;
}

Result<void> save_marks(Store& store, std::span<const EntityMark> marks) {
  for (const auto some : marks | std::views::chunk(kMarksInRow)) {
    Mutation row{Table::catalog, kMendedEntities, sortable(random_id()), ""};
    for (const EntityMark& mark : some) put_mark(*row.value, mark);
    HS_TRY(wait(write_one(store, std::move(row), Durability::synced)));
  }
  return {};
}

// Mends the timelines of one source, for many files at once so that each is rewritten seldom.
class Mender {
 public:
  Mender(Tiers& tiers, Committer& committer, std::string source, std::vector<Field> fields)
      : tiers_(tiers),
        committer_(committer),
        source_(std::move(source)),
        fields_(std::move(fields)) {}

  Result<void> add(Day day, const ColdFile& withdrawn) {
    std::vector<Identity> identities;
    HS_TRY(tiers_.cold.read_file(withdrawn, {fields_}, [&](const Event& event) -> Result<void> {
      put_event(gone_, event);
      identities.push_back(event.identity());
      return {};
    }));
    if (identities.empty()) return {};
    std::ranges::sort(identities);
    HS_LET(const std::string kept,
           tiers_.cold.read_day({source_, day}, ColdQuery::of(fields_, identities)));
    kept_ += kept;
    const std::size_t most = memory_budget(committer_.reader()->plan().definitions.tiers).job / 4;
    return gone_.size() + kept_.size() < most ? Result<void>{} : mend();
  }

  Result<void> mend() {
    if (gone_.empty()) return {};
    const std::vector<Event> gone = sorted(gone_);
    const std::vector<Event> kept = sorted(kept_);
    HS_TRY(are_versions(fields_) ? mend_records(gone, kept) : mend_events(gone, kept));
    gone_.clear();
    kept_.clear();
    return {};
  }

 private:
  static std::vector<Event> sorted(std::string_view packed) {
    std::vector<Event> events;
    for_each_event(packed, [&](const Event& event) { events.push_back(event); });
    std::ranges::sort(events, {}, &Event::identity);
    return events;
  }

  Result<void> mend_events(std::span<const Event> gone, std::span<const Event> kept) {
    // A timeline that is added after this holds none of the withdrawn rows.
    HS_LET(const std::uint64_t sequence, tiers_.warm->checkpoint());
    const auto reader = committer_.reader();
    for (const TimelineSpec& spec : reader->plan().catalog.timelines) {
      if (spec.source == source_) HS_TRY(mend_timeline(*reader, spec, sequence, gone, kept));
    }
    return {};
  }

  Result<void> mend_records(std::span<const Event> gone, std::span<const Event> kept) {
    std::string removed;
    for (const Event& event : gone) {
      if (!std::ranges::binary_search(kept, event.identity(), {}, &Event::identity)) {
        put_event(removed, event);
      }
    }
    HS_TRY(mark_records());
    HS_TRY(remove_records(tiers_, committer_, source_, records_of(fields_, removed)));
    return mend_versions(tiers_, committer_, source_, fields_, kept_);
  }

  // While the table still says which entities their versions name.
  Result<void> mark_records() {
    HS_LET(const Time newest, newest_snapshot(tiers_.backend));
    if (newest == kDawn) return {};
    HS_LET(const PlacedVersions placed, tiers_.versions.place(source_, records_of(fields_, gone_)));
    const auto reader = committer_.reader();
    for (const TimelineSpec& spec : reader->plan().catalog.timelines) {
      if (spec.source != source_) continue;
      TimelineFeed feed(spec, placed.fields);
      TimelineEdits edits;
      for_each_event(placed.events, [&](const Event& event) {
        if (feed.project(event)) note_in(edits, spec, feed);
      });
      HS_TRY(mark_for_snapshots(spec, edits));
    }
    return {};
  }

  static TimelineEdit& note_in(TimelineEdits& edits, const TimelineSpec& spec,
                               const TimelineFeed& feed) {
    TimelineEdit& edit = edits[partition_name(spec.id, feed.key())];
    edit.key = feed.key();
    edit.oldest = std::min(edit.oldest, feed.event().time);
    return edit;
  }

  Result<void> mend_timeline(Reader& reader, const TimelineSpec& spec, std::uint64_t sequence,
                             std::span<const Event> gone, std::span<const Event> kept) {
    TimelineDifference difference(spec, fields_);
    TimelineEdits edits;
    std::map<const TimelineEdit*, std::vector<Identity>> removed;
    const auto edit_for = [&](const TimelineFeed& feed) -> TimelineEdit& {
      TimelineEdit& edit = note_in(edits, spec, feed);
      std::vector<Identity>& own = removed[&edit];
      own.push_back(feed.event().identity());
      edit.removed = own;
      return edit;
    };
    for (const Event& event : gone) {
      const auto now = std::ranges::equal_range(kept, event.identity(), {}, &Event::identity);
      if (!difference.compare(event, now.empty() ? nullptr : now.data())) continue;
      if (const TimelineFeed* feed = difference.gone()) edit_for(*feed);
      if (const TimelineFeed* feed = difference.kept()) {
        put_event(edit_for(*feed).added, feed->event());
      }
    }
    const Result<void> edited = edit_timelines(tiers_, reader.plan(), sequence, edits);
    if (const auto served = reader.plan().find_timeline(spec.id)) {
      for (const auto& [name, edit] : edits) reader.hot().drop(*served->entity, edit.key);
    }
    return edited.and_then([&] { return mark_for_snapshots(spec, edits); });
  }

  Result<void> mark_for_snapshots(const TimelineSpec& spec, const TimelineEdits& edits) {
    HS_LET(const Time newest, newest_snapshot(tiers_.backend));
    std::vector<EntityMark> marks;
    for (const auto& [name, edit] : edits) {
      if (edit.oldest <= newest) marks.push_back(mark_entity(spec.entity, edit.key, edit.oldest));
    }
    return save_marks(tiers_.backend, marks);
  }

  Tiers& tiers_;
  Committer& committer_;
  std::string source_;
  std::vector<Field> fields_;
  // By put_event: the withdrawn rows, and what the cold table has of their events.
  std::string gone_;
  std::string kept_;
};

}  // namespace

bool has_unfinished_repairs(const Manifest& manifest) { return !withdrawn_days(manifest).empty(); }

Result<void> mend_timelines(Tiers& tiers, Committer& committer) {
  const auto manifest = tiers.cold.manifest();
  const auto same_source = [](const auto& a, const auto& b) {
    return a.first.source == b.first.source;
  };
  for (const auto days : withdrawn_days(*manifest) | std::views::chunk_by(same_source)) {
    const std::string source(origin_source(days.front().first.source));
    HS_LET(std::vector<Field> fields, load_stored_fields(tiers.store, source));
    Mender mender(tiers, committer, source, std::move(fields));
    for (const auto& [day, files] : days) {
      for (const ColdFile& file : files.others) HS_TRY(mender.add(day.day, file));
    }
    HS_TRY(mender.mend());
  }
  return {};
}

Result<void> finish_repairs(Job& job) {
  HS_TRY(mend_timelines(job.tiers, job.committer));
  const auto manifest = job.tiers.cold.manifest();
  std::vector<ColdFile> mended;
  for (const auto& [day, files] : withdrawn_days(*manifest)) mended.append_range(files.others);
  return job.tiers.cold.publish({}, mended);
}

Result<void> revise_snapshots(Job& job) {
  // Marks that come between the steps have rows of their own, and stay.
  Scan scan{Table::catalog, kMendedEntities};
  scan.max_bytes = kMarksAtOnce * sizeof(EntityMark);
  for (bool more = true; more;) {
    HS_LET(const Page page, wait(scan_page(job.statistics(), scan)));
    if (page.rows.empty()) break;
    ErasureRecord mended;
    std::vector<Mutation> done;
    for (const Row& row : page.rows) {
      ByteReader reader(row.value);
      while (!reader.at_end()) mended.marks.push_back(read_mark(reader));
      if (!reader.ok()) return damaged(Table::catalog);
      done.push_back({Table::catalog, kMendedEntities, row.clustering});
    }
    HS_TRY(erase_from_snapshots(job, {&mended, 1}));
    HS_TRY(job.lease.confirm());
    HS_TRY(wait(job.statistics().write(done, Durability::synced)));
    kill_point();
    scan.from = key_after(page.rows.back().clustering);
    more = page.more;
  }
  return {};
}

}  // namespace hotspring
