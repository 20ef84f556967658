#include "traces/wire/collector.h"

#include <algorithm>

namespace hotspring::traces {
namespace {

// Whatever limits.depth says, which bounds the stack.
constexpr std::size_t kDeepestValue = 200;

}  // namespace

bool SpanCollector::allows_depth(std::size_t depth) {
  const std::size_t limit = std::min(limits_.depth, kDeepestValue);
  if (depth > limit) complain("an attribute nests past limits.depth, which is {}", limit);
  return depth <= limit;
}

void SpanCollector::refuse_from(std::size_t first, std::string_view part) {
  Refusals& refusals = delivery_.refusals;
  if (refusals.count == 0) refusals.message = fmt::format("{} {}: {}", part, seen_, problem_);
  refusals.count += size() - first;
  delivery_.batch.spans.resize(first);
  problem_.clear();
}

// How many spans it holds is not known, so it counts as one.
void SpanCollector::refuse_skipped() {
  if (skipped_.empty() || ++delivery_.refusals.count > 1) return;
  delivery_.refusals.message = fmt::format(
      "{} was not read: OTLP has its spans in resourceSpans[].scopeSpans[].spans", skipped_);
}

void SpanCollector::end_span() {
  ++seen_;
  const Span& span = delivery_.batch.spans.back();
  if (span.trace == TraceId{}) complain("its trace id is missing or zero");
  if (span.id == 0) complain("its span id is missing or zero");
  if (!problem_.empty()) refuse_from(size() - 1, "span");
}

void SpanCollector::end_resource(Origin resource, std::size_t first) {
  if (!problem_.empty()) {
    if (size() > first) refuse_from(first, "the resource or scope of span");
    return scopes_.clear();
  }
  if (const auto name = find_attribute(resource.resource_attributes, "service.name")) {
    std::string scratch;
    resource.service = keep(text_of(*name, scratch));
  }
  for (auto& [origin, end] : scopes_) {
    origin.service = resource.service;
    origin.resource_attributes = resource.resource_attributes;
    origin.resource_dropped_attributes = resource.resource_dropped_attributes;
    origin.resource_schema_url = resource.resource_schema_url;
    origin.resource_entities = resource.resource_entities;
    for (const Origin* kept = keep(origin); first < end; ++first) {
      delivery_.batch.spans[first].origin = kept;
    }
  }
  scopes_.clear();
}

Result<SpanDelivery> SpanCollector::finish() && {
  if (!problem_.empty()) return fail(Code::invalid_input, "{}", problem_);
  if (seen_ > 0) return std::move(delivery_);
  refuse_skipped();
  if (delivery_.refusals.count == 0) return std::move(delivery_);
  return fail(Code::invalid_input, "{}", delivery_.refusals.message);
}

}  // namespace hotspring::traces
