import { requestJson } from "../../api/client";
import { type Call, type CallPage, SIDES, type Side } from "../../api/traces";
import { fromNanos, millis, stamp } from "../../lib/time";
import { type OtlpTrace, readSpans, type Span } from "./otlp";
import { asTree, consumes, provides, type SpanNode } from "./tree";

export const tracePath = (id: string): string => `v1/traces/${encodeURIComponent(id)}`;

/** Goes back through the listing, and skips the stretches in which none of the spans starts. */
async function failedCalls(spans: Span[], side: Side, signal: AbortSignal): Promise<Call[]> {
  const starts = spans
    .flatMap(({ raw }) => (raw.startTimeUnixNano ? millis(fromNanos(raw.startTimeUnixNano)) : []))
    .sort((a, b) => a - b);
  const first = starts[0];
  let last = starts.at(-1);
  const calls: Call[] = [];
  let cursor = "";
  while (first !== undefined && last !== undefined) {
    const page: CallPage = await requestJson(
      "v1/calls",
      { from: stamp(first), to: stamp(last + 1), side, failed: "true", cursor },
      { signal },
    );
    calls.push(...page.calls);
    if (page.next === null) break;
    cursor = page.next;
    const oldest = page.calls.at(-1);
    if (!oldest) continue;
    const reached = millis(oldest.time);
    const next = starts.findLast((start) => start <= reached);
    if (next !== reached) [last, cursor] = [next, ""];
  }
  return calls;
}

/** A call can fail by `traces.failed_when` while its span's status is fine. Only listings say so. */
async function markFailedCalls(id: string, spans: Span[], signal: AbortSignal): Promise<void> {
  const sameTrace = (call: Call): boolean => BigInt(`0x${call.trace_id}`) === BigInt(`0x${id}`);
  const mark = async (side: Side): Promise<void> => {
    const own = spans.filter(side === "provider" ? provides : consumes);
    const calls = (await failedCalls(own, side, signal)).filter(sameTrace);
    const failed = new Set(calls.map((call) => `${call.span_id} ${call[side]}`));
    for (const span of own) span.failed ||= failed.has(`${span.raw.spanId} ${span.service}`);
  };
  await Promise.all(SIDES.map(mark));
}

export async function loadTrace(id: string, signal: AbortSignal): Promise<SpanNode[]> {
  const spans = readSpans(await requestJson<OtlpTrace>(tracePath(id), {}, { signal }));
  await markFailedCalls(id, spans, signal);
  return asTree(spans);
}
