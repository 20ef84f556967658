import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "../../api/queries";
import type { Backfill, DeadLetterPage, Overview, Tier } from "../../api/types";
import { Card, Table } from "../../components/layout";
import { Loaded } from "../../components/states";
import { Badge, Meter } from "../../components/values";
import { useFormat } from "../../lib/format";
import { href } from "../../lib/route";
import { MINUTE } from "../../lib/time";
import { useText } from "../../text";
import { readsOf } from "./samples";

const TIERS: Tier[] = ["hot", "warm", "cold"];

export function Tiers({ overview }: { overview: Overview }): ReactNode {
  const t = useText();
  const format = useFormat();
  return (
    <Card title={t.overview.tiers} hint={t.overview.tiersHint} flush>
      <Table label={t.overview.tiers}>
        <thead>
          <tr>
            <th>{t.overview.tier}</th>
            <th className="number">{t.overview.size}</th>
            <th className="number">{t.overview.entities}</th>
            <th className="number">{t.overview.reads}</th>
            <th className="number">{t.overview.hitRate}</th>
          </tr>
        </thead>
        <tbody>
          {TIERS.map((tier) => {
            const { bytes, entities, reads } = overview.tiers[tier];
            const share = reads / readsOf(overview);
            return (
              <tr key={tier}>
                <th scope="row">
                  <Badge tone={tier}>{t.tiers[tier]}</Badge>
                </th>
                <td className="number">
                  {format.bytes(bytes)}
                  {tier === "hot" && (
                    <small className="wide-only">
                      {" "}
                      / {format.bytes(overview.hot_budget_bytes)}
                    </small>
                  )}
                </td>
                <td className="number">{format.count(entities)}</td>
                <td className="number">{format.count(reads)}</td>
                <td className="number">
                  {format.percent(share)} <Meter share={share} color={tier} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </Table>
    </Card>
  );
}

function AllWell({ children }: { children: string }): ReactNode {
  return (
    <p className="all-well">
      <CircleCheck size={16} /> {children}
    </p>
  );
}

export function Backfills(): ReactNode {
  const t = useText();
  const format = useFormat();
  const query = useApi<{ backfills: Backfill[] }>("v1/backfills", {}, { refetchInterval: 5000 });
  const progress = ({ entity, source, events_done, events_total }: Backfill): ReactNode => (
    <label key={`${entity} ${source}`} className="backfill">
      <span>
        {source} → {entity}
      </span>
      <span className="muted">
        {t.overview.progress(format.count(events_done), format.count(events_total))}
      </span>
      <progress value={events_done} max={events_total || 1} />
    </label>
  );
  return (
    <Card title={t.overview.backfills}>
      <Loaded query={query}>
        {({ backfills }) =>
          backfills.length > 0 ? (
            backfills.map(progress)
          ) : (
            <AllWell>{t.overview.noBackfills}</AllWell>
          )
        }
      </Loaded>
    </Card>
  );
}

export function WaitingLetters(): ReactNode {
  const t = useText();
  // Seldom, since it fetches whole letters, and the server logs each read of them.
  const query = useApi<DeadLetterPage>("v1/dead-letters", {}, { refetchInterval: 5 * MINUTE });
  return (
    <Card title={t.nav.letters}>
      <Loaded query={query}>
        {({ dead_letters: { length }, next }) =>
          length === 0 ? (
            <AllWell>{t.letters.none}</AllWell>
          ) : (
            <p>
              <a href={href("dead-letters")}>{t.overview.letters(length, next !== null)}</a>
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}
