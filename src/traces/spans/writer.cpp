#include "traces/spans/writer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "traces/rows.h"
#include "traces/spans/block.h"
#include "traces/spans/links.h"
#include "traces/spans/summary.h"

namespace hotspring::traces {
namespace {

// Larger blocks compress better, and make a trace slower to read.
constexpr std::size_t kBlockSpans = 512;
constexpr std::size_t kBlockBytes = 512 * kKiB;
constexpr std::size_t kBlocksInEntry = 32;

std::size_t own_bytes(const Span& span) {
  return span.name.size() + span.remote_service.size() + span.status_message.size() +
         span.trace_state.size() + span.attributes.size() + span.events.size() + span.links.size() +
         span.zipkin.size();
}

std::size_t origin_bytes(const Origin& origin) {
  return origin.service.size() + origin.resource_attributes.size() +
         origin.resource_schema_url.size() + origin.scope_name.size() +
         origin.scope_version.size() + origin.scope_attributes.size() +
         origin.scope_schema_url.size() + origin.resource_entities.size();
}

Result<void> check_span(const Context& context, const Span& span) {
  if (span.trace == TraceId{}) return fail(Code::invalid_input, "its trace id is zero");
  if (span.id == 0) return fail(Code::invalid_input, "its id is zero");
  const std::size_t most = context.settings->limits.event;
  if (own_bytes(span) + origin_bytes(*span.origin) > most) {
    return fail(Code::limit_exceeded, "it is larger than limits.event, which is {} bytes", most);
  }
  if (span.start_ns == 0) return {};
  const Time start = from_nanos(span.start_ns);
  if (start < context.horizon()) {
    return fail(Code::invalid_input,
                "it starts at {}, before the retention period (traces.keep), which begins at {}",
                format_time(start), format_time(context.horizon()));
  }
  if (start < context.ceiling()) return {};
  return fail(Code::invalid_input, "it starts at {}, more than a day ahead of the clock",
              format_time(start));
}

// How many of `spans` make the next block. The blocks of a request are about equal.
std::size_t next_block_size(std::span<const Span> spans) {
  const std::size_t blocks = (spans.size() + kBlockSpans - 1) / kBlockSpans;
  const std::size_t most = (spans.size() + blocks - 1) / blocks;
  std::size_t count = 0;
  absl::flat_hash_set<const Origin*> origins;
  for (std::size_t bytes = 0; count < most && bytes < kBlockBytes; ++count) {
    const Span& span = spans[count];
    bytes +=
        own_bytes(span) + (origins.insert(span.origin).second ? origin_bytes(*span.origin) : 0);
  }
  return count;
}

std::size_t key_bytes(std::span<const Mutation> rows) {
  std::size_t bytes = 0;
  for (const Mutation& row : rows) bytes += row.clustering.size();
  return bytes;
}

// By trace and then by start, so that parents come just before their children.
void sort_spans(std::vector<Span>& spans) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::size_t>> order;
  order.reserve(spans.size());
  for (const Span& span : spans) {
    order.emplace_back(span.trace.low, span.trace.high, span.start_ns, order.size());
  }
  std::ranges::sort(order);
  std::vector<Span> sorted;
  sorted.reserve(spans.size());
  for (const auto& each : order) sorted.push_back(spans[std::get<3>(each)]);
  spans = std::move(sorted);
}

}  // namespace

Result<Refusals> SpanWriter::write(const Context& context, std::vector<Span>& spans) {
  Refusals refusals;
  std::erase_if(spans, [&](const Span& span) {
    const Result<void> valid = check_span(context, span);
    if (!valid) refuse(refusals, span, valid.error());
    return !valid;
  });
  sort_spans(spans);
  HS_TRY(limit_.apply(context, spans, refusals));

  std::vector<Mutation> queued;
  for (std::span<const Span> rest = spans; !rest.empty();) {
    std::vector<Mutation> rows;
    QueueEntry entry;
    // Names are keys, and those of a day all go to one partition.
    for (std::size_t keys = 0;
         !rest.empty() && entry.blocks.size() < kBlocksInEntry && keys < kMostWriteBytes;) {
      const std::size_t count = next_block_size(rest);
      const std::size_t before = rows.size();
      add_block(context, rest.first(count), rows, entry);
      keys += key_bytes(std::span(rows).subspan(before));
      rest = rest.subspan(count);
    }
    HS_TRY(wait(context.store.write(rows, Durability::buffered)));
    names_.written(rows);
    queued.push_back(queue_row(entry, context.clock.wall_time()));
  }
  std::vector<Mutation> links;
  for (const Span& span : spans) put_link_rows(context, span, links);
  HS_TRY(write_in_parts(context.store, links));
  // Last, so that the indexer finds whatever a queued block adds to its traces.
  if (!queued.empty()) HS_TRY(wait(context.store.write(queued, Durability::synced)));
  return refusals;
}

void SpanWriter::add_block(const Context& context, std::span<const Span> spans,
                           std::vector<Mutation>& rows, QueueEntry& entry) {
  FactFinder finder(*context.settings);
  BlockSummary summary;
  Time newest = kDawn;
  std::string block = encode_block(spans, finder, [&](const Span& span, const SpanFacts& facts) {
    summary.add(span, facts);
    if (span.start_ns == 0) return;
    newest = std::max(newest, from_nanos(span.start_ns));
    entry.oldest = std::min(entry.oldest, from_nanos(span.start_ns));
  });
  if (newest == kDawn) newest = context.now;
  const BlockId& id = entry.blocks.emplace_back(block_id(newest, block));
  entry.spans += spans.size();
  const Duration ttl = context.ttl(newest);
  rows.push_back(block_row(id, std::move(block), ttl));
  for (const auto some : spans | std::views::chunk_by(same_trace)) {
    rows.push_back(trace_index_row(some.front().trace, id, some.size(), ttl));
  }
  summary.put_rows(context, id, rows);
  names_.record(context, newest, summary.names(), rows);
}

}  // namespace hotspring::traces
