#pragma once

#include <string>
#include <vector>

#include "events/erasure_record.h"
#include "maintenance/job.h"

// An erasure takes an entity out of every read at once, and out of files at the next maintenance.
namespace hotspring {

// An erasure takes whole events. But until the journal is archived, one of the entity's may have a
// rival: a delivery that names another entity, and may be the one that counts.
enum class Rivals : bool { stop, take };

// Gives false, and erases nothing, if it stops at a rival.
Result<bool> erase_entity(Tiers& tiers, Committer& committer, const std::string& entity,
                          const std::string& key, Rivals rivals);

// An erasure finds events only through the views of its day. This erases those in `file` that a
// new timeline shows to belong to an entity that was erased since they happened.
Result<void> erase_missed_events(Job& job, const TimelineSpec& spec, const ColdFile& file);
// The same for all the files of its source, and for all its retracted events.
Result<void> erase_all_missed(Job& job, const TimelineSpec& spec);
Result<void> erase_missed_copies(Job& job, TimelineSpec spec);
// Erases those of the file's events, which are sorted, with no new tombstone.
Result<void> erase_events_in(Job& job, const std::string& source, const ColdFile& file,
                             std::span<const Identity> events);

// Erases the records that a late version has shown to be an erased entity's. It must come before
// the journal is archived, which has the deletions that hide them.
Result<void> erase_late_records(Job& job);

// Gives the erasures whose events may still be in files, after making sure that no read shows them.
// It must run before the first read of a process.
Result<std::vector<ErasureRecord>> resume_erasures(Tiers& tiers, Committer& committer);

// Needs the journal archived and the timelines swept since `erasures` were listed.
Result<void> purge_erasures(Job& job, std::span<const ErasureRecord> erasures);

}  // namespace hotspring
