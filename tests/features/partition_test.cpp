#include "features/warm/partition.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

namespace hotspring {
namespace {

// One partition's rows, as a store would hold them.
class StoredPartition : public testing::Test {
 protected:
  template <class Write>
  void write(const Write& with) {
    std::vector<Mutation> mutations;
    PartitionWriter writer("name", "key", ++stamp_ * 1'000, mutations);
    with(writer);
    for (const Mutation& each : mutations) {
      rows_.erase(each.clustering);
      if (each.value) rows_[each.clustering] = *each.value;
    }
  }

  void replace(std::uint64_t through, std::string_view events, const std::optional<Head>& head) {
    write([&](PartitionWriter& writer) { writer.replace(read(), through, events, head); });
  }

  Partition read() const {
    Partition partition;
    for (const auto& [clustering, value] : rows_) {
      Row row{clustering, value};
      EXPECT_TRUE(add_row(partition, row));
    }
    return partition;
  }

  static std::string text_of(const std::optional<Head>& head) {
    std::string text;
    if (head) encode_head(text, *head);
    return text;
  }

  std::map<std::string, std::string> rows_;
  std::uint64_t stamp_ = 0;
};

TEST_F(StoredPartition, HoldsWhatAListOfItsBlocksWould) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  std::map<std::uint64_t, std::string> expected;  // by sequence
  for (int step = 0; step < 500; ++step) {
    const std::uint64_t sequence = random() % 12;
    const bool adds = random() % 2 == 0 && !expected.contains(sequence);
    std::vector<Event> events(random() % 5 == 0 ? 300 : (random() % 3) + (adds ? 1 : 0));
    for (Event& event : events) event = {from_micros(step), random(), from_micros(step), "row"};
    if (adds) {
      write([&](PartitionWriter& writer) { writer.add_blocks(sequence, events); });
    } else {
      replace(sequence, pack_events(events), std::nullopt);
      expected.erase(expected.begin(), expected.upper_bound(sequence));
    }
    if (!events.empty()) expected[sequence] = pack_events(events);

    std::map<std::uint64_t, std::string> found;
    const Partition partition = read();
    ASSERT_TRUE(std::ranges::is_sorted(partition.blocks, {}, &Block::sequence));
    for (const Block& block : partition.blocks) found[block.sequence()] += block.events;
    ASSERT_EQ(found, expected) << "step " << step;
    ASSERT_EQ(rows_.empty(), expected.empty());
  }
}

TEST_F(StoredPartition, AQuietEntityIsOneRowWithItsWholeHead) {
  const Day day{std::chrono::days{20'000}};
  const Time noon = Time(day) + std::chrono::hours{12};
  const std::array events{Event{noon + Duration{1}, 1, noon, "row"}};
  const std::vector<Head> heads{
      {},
      {.newest = noon, .days = {day}},
      {.newest = noon, .days = {Day{}, day - std::chrono::days{1}}, .intact = false},
      {.newest = from_micros(-1), .days = {day_of(from_micros(-1)), day}},
      {noon, {Day{}, day}, {{1, "a"}, {UINT64_MAX, ""}}, true, SummarisedVersions{noon, kDawn, 7}}};
  for (const Head& head : heads) {
    replace(3, pack_events(events), head);
    EXPECT_EQ(rows_.size(), 1);
    EXPECT_EQ(text_of(read().head), text_of(head));
    EXPECT_EQ(pack_events(read().events().value()), pack_events(events));

    // As format 1 has it.
    std::string& old = rows_[""] = "";
    put_sized(old, "key");
    put_fixed(old, 42);
    encode_head(old, head);
    EXPECT_EQ(text_of(read().head), text_of(head));
    EXPECT_FALSE(read().has_events());
  }
}

}  // namespace
}  // namespace hotspring
