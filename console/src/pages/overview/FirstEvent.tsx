import type { ReactNode } from "react";
import { access } from "../../api/client";
import { useCatalog, useClock } from "../../api/queries";
import type { Json, Source } from "../../api/types";
import { Code } from "../../components/controls";
import { Card } from "../../components/layout";
import { Loaded } from "../../components/states";
import { valueText } from "../../components/values";
import { useStore } from "../../lib/store";
import { millis, stamp } from "../../lib/time";
import { useText } from "../../text";

const UNIX_UNITS: Record<string, number> = { unix_s: 0.001, unix_ms: 1, unix_us: 1000 };

function exampleRow({ fields, time_format }: Source, now: number): Json {
  const unit = UNIX_UNITS[time_format ?? ""];
  const examples: Record<string, Json> = {
    string: "example",
    int64: 1,
    float64: 1.5,
    bool: true,
    timestamp: unit ? Math.round(now * unit) : stamp(now),
  };
  return Object.fromEntries(
    Object.entries(fields).map(([name, type]) => [name, examples[type] ?? []]),
  );
}

function curl(path: string, body: Json, withKey: boolean): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(new URL(path, location.href).href)}`,
    ...(withKey ? ['-H "Authorization: Bearer $KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(valueText(body))}`,
  ].join(" \\\n  ");
}

export function FirstEvent(): ReactNode {
  const t = useText();
  const catalog = useCatalog();
  const withKey = useStore(access).key !== null;
  const now = Math.floor(millis(useClock().data?.now ?? 0) / 1000) * 1000;
  const span = {
    traceId: "00000000000000a1",
    id: "00000000000000a1",
    kind: "SERVER",
    name: "hello",
    timestamp: now * 1000,
    duration: 5000,
    localEndpoint: { serviceName: "example" },
  };
  return (
    <Card title={t.overview.firstEvent} hint={t.overview.firstEventHint}>
      <Loaded query={catalog}>
        {({ sources }) => {
          const source = sources.find(({ built_in }) => !built_in);
          return (
            <>
              <p>{source ? t.overview.sendRow(source.name) : t.overview.noSources}</p>
              <Code>
                {source
                  ? curl(`v1/sources/${source.name}/events`, exampleRow(source, now), withKey)
                  : "hotspring init events.csv"}
              </Code>
              <p>{t.overview.sendSpan}</p>
              <Code>{curl("api/v2/spans", [span], withKey)}</Code>
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
