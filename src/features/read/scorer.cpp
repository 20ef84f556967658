#include "features/read/scorer.h"

#include <algorithm>

#include "base/render.h"
#include "events/versions/version.h"
#include "features/read/plan_cache.h"

namespace hotspring {

Result<std::shared_ptr<const Scorer>> Scorer::make(Reader& reader, const SourceRules& source,
                                                   std::string_view list, bool full_names) {
  auto scorer = std::make_shared<Scorer>();
  HS_LET(scorer->selection_, select_list(reader.plan(), list, full_names));
  HS_LET(scorer->inputs_, EventInputs::make(reader.plan(), scorer->selection_, source));
  scorer->reader_ = &reader;
  scorer->source_ = &source;
  for (const Column& column : scorer->selection_.columns) {
    std::string& member = scorer->members_.emplace_back(scorer->members_.empty() ? "" : ",");
    append_json_string(member, column.name);
    member += ':';
  }
  return scorer;
}

Result<std::shared_ptr<const Scorer>> Scorer::find(const std::shared_ptr<Reader>& reader,
                                                   const SourceRules& source, std::string_view list,
                                                   bool full_names) {
  thread_local PlanCache<Scorer> known;
  thread_local std::string text;
  text.assign(source.name).append(full_names ? "\n+" : "\n-").append(list);
  if (auto found = known.find(reader, text)) return found;
  HS_LET(auto made, make(*reader, source, list, full_names));
  known.add(text, made, made->selection_);
  return made;
}

std::unique_ptr<PlannedRead> Scorer::exchange_spare(std::unique_ptr<PlannedRead> given) const {
  const std::scoped_lock lock(mutex_);
  return std::exchange(spare_, std::move(given));
}

Task<Result<std::string>> Scorer::score(std::string_view events,
                                        const std::vector<bool>& accepted) const {
  auto planned = exchange_spare(nullptr);
  if (!planned) planned = std::make_unique<PlannedRead>(*reader_, selection_.reads);
  constexpr std::size_t kUsualMember = 40;
  std::string out = "[";
  out.reserve(members_.size() * kUsualMember);
  ByteReader reader(events);
  for (std::size_t next = 0; next < accepted.size();) {
    const std::size_t end =
        std::min(next + PlannedRead::most_rows(selection_.reads), accepted.size());
    std::vector<std::size_t> numbers;  // of the group's rows, in the request
    for (std::size_t i = next; i < end; ++i) {
      if (accepted[i]) numbers.push_back(i + 1);
    }
    const auto in_row = [&](std::size_t row, const Error& error) {
      return fail(error.code, "row {}: {}", numbers[row], error.message);
    };
    planned->start(numbers.size());
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      const Result<void> given = give(read_event(reader), row, planned->rows());
      if (!given) co_return in_row(row, given.error());
    }
    if (const Result<void> read = co_await planned->finish(); !read) {
      const auto row = planned->failed_row();
      co_return row ? in_row(*row, read.error()) : std::unexpected(read.error());
    }
    for (std::size_t row = 0; next < end; ++next) {
      if (out.size() > 1) out += ',';
      if (accepted[next]) render(planned->rows(), row++, out);
      if (!accepted[next]) out += "null";
    }
  }
  // One that has read much holds much.
  if (accepted.size() == 1 && events.size() + out.size() < kKiB * 4) {
    exchange_spare(std::move(planned));
  }
  co_return std::move(out) + ']';
}

Result<void> Scorer::give(const Event& event, std::size_t row, Evaluator& rows) const {
  rows.set_time(row, scoring_time(*source_, event));
  return inputs_.give(event.row, row, rows);
}

void Scorer::render(const Evaluator& rows, std::size_t row, std::string& out) const {
  out += '{';
  for (std::size_t column = 0; column < selection_.columns.size(); ++column) {
    out += members_[column];
    append_json(out, rows.value(column, row));
  }
  out += '}';
}

}  // namespace hotspring
