import { useQuery } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import { request, requestJson } from "../../api/client";
import type { WholeDecided, Written } from "../../api/decisions";
import { useApi } from "../../api/queries";
import type { Json, Rule } from "../../api/types";
import { Code } from "../../components/controls";
import { EventFacts } from "../../components/EventFacts";
import { Card, Crumbs, Facts, Page, Table } from "../../components/layout";
import { Loaded } from "../../components/states";
import { ValueTable } from "../../components/ValueTable";
import { Badge, Time, type Tone, Value } from "../../components/values";
import { fieldTypes, sourceNamed, typeAt } from "../../lib/catalog";
import { entityPage, joinKey, type Row } from "../../lib/places";
import { href, useRoute } from "../../lib/route";
import { useText } from "../../text";
import type { Text } from "../../text/en";
import { type Chosen, WithChosen } from "./Chosen";
import { definitionIn, namesIn, rulesIn } from "./written";

interface Props extends Chosen {
  made: WholeDecided;
}

function Verdict({ catalog, decision: { name }, made }: Props): ReactNode {
  const t = useText();
  const { outcome, rule, time, definitions, entities } = made;
  const subjects = entities.map(({ entity, key }): [string, ReactNode] => [
    entity,
    <span key={`${entity} ${key}`} className="actions">
      <a className="underlined" href={entityPage({ entity, key, at: time })}>
        {key.join(", ")}
      </a>
      <span aria-hidden>·</span>
      <a className="underlined" href={href("decisions", { name, entity, key: joinKey(key) })}>
        {t.decisions.itsDecisions}
      </a>
    </span>,
  ]);
  const inForce = definitions === catalog.definitions;
  const hash = (
    <>
      <code>{definitions}</code>{" "}
      <Badge tone={inForce ? "plain" : "warn"}>
        {inForce ? t.decisions.inForce : t.decisions.changedSince}
      </Badge>
    </>
  );
  return (
    <Card>
      <div className="columns">
        <div className="verdict">
          <p className={rule === null ? "figure" : "figure warn"}>{outcome}</p>
          <p>{rule === null ? t.decisions.byDefault : t.decisions.byRule(rule)}</p>
        </div>
        <Facts
          facts={[
            [t.entity.time, <Time key="time" at={time} precision="exact" />],
            ...subjects,
            [t.decisions.definitions, hash],
          ]}
        />
      </div>
    </Card>
  );
}

function resultOf({ name }: Rule, made: WholeDecided): [keyof Text["decisions"]["results"], Tone] {
  if (name === made.rule) return ["decided", "warn"];
  if (made.hits.includes(name)) return ["held", "good"];
  return [made.unknown.includes(name) ? "unknown" : "missed", "plain"];
}

function Rules({ catalog, decision, made, rules }: Props & { rules: Rule[] }): ReactNode {
  const t = useText();
  const known: Record<string, Json> = { ...made.event, ...made.values };
  const types = fieldTypes(sourceNamed(catalog, decision.source));
  const row = (rule: Rule): ReactNode => {
    const [result, tone] = resultOf(rule, made);
    const read = namesIn(rule.when).filter((name) => Object.hasOwn(known, name));
    return (
      <tr key={rule.name} aria-current={result === "decided" || undefined}>
        <th scope="row">{rule.name}</th>
        <td>
          <Badge tone={tone}>{t.decisions.results[result]}</Badge>
        </td>
        <td className="prose">
          <code>{rule.when}</code>
        </td>
        <td className="prose">
          {read.map((name) => (
            <div key={name}>
              {name} ={" "}
              <Value value={known[name] ?? null} type={types[name] ?? typeAt(catalog, name)} />
            </div>
          ))}
        </td>
        <td>
          <Badge tone={result === "decided" ? tone : "plain"}>{rule.then}</Badge>
          {rule.shadow && <Badge>{t.decisions.shadow}</Badge>}
        </td>
      </tr>
    );
  };
  return (
    <Card title={t.decisions.rules} hint={t.decisions.rulesHint} flush>
      <Table label={t.decisions.rules} className="stacks row-values">
        <thead>
          <tr>
            <th>{t.decisions.rule}</th>
            <th>{t.decisions.result}</th>
            <th>{t.decisions.condition}</th>
            <th>{t.decisions.read}</th>
            <th>{t.decisions.gives}</th>
          </tr>
        </thead>
        <tbody>{rules.map(row)}</tbody>
      </Table>
    </Card>
  );
}

type Defined = Pick<ComponentProps<typeof ValueTable>, "definitionOf">;

function Served({ catalog, decision, made, definitionOf }: Props & Defined): ReactNode {
  const t = useText();
  if (Object.keys(made.values).length === 0) return null;
  const row: Row = {
    source: decision.source,
    fields: made.event,
    values: made.values,
    at: made.time,
    requestTime: made.event_time,
    entities: made.entities,
  };
  return (
    <Card title={t.decisions.served} hint={t.decisions.servedHint} flush>
      <ValueTable
        label={t.decisions.served}
        catalog={catalog}
        row={row}
        definitionOf={definitionOf}
      />
    </Card>
  );
}

/** A confined key reads neither the event nor earlier definitions. */
function ConfinedAudit(props: Props): ReactNode {
  const { catalog, decision, made } = props;
  const inForce = made.definitions === catalog.definitions;
  return (
    <>
      <Verdict {...props} />
      {inForce && <Rules {...props} rules={decision.rules} />}
      <Served {...props} definitionOf={inForce ? undefined : () => undefined} />
    </>
  );
}

function Audit(props: Props): ReactNode {
  const t = useText();
  const { catalog, decision, made } = props;
  const path = `v1/definitions/${made.definitions}`;
  const definitions = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) =>
      Promise.all([
        requestJson<Written>(path, { format: "json" }, { signal }),
        request(path, {}, { signal }).then((response) => response.text()),
      ]),
    staleTime: Number.POSITIVE_INFINITY,
  });
  const [written, yaml] = definitions.data ?? [];

  return (
    <>
      <Verdict {...props} />
      <Loaded query={definitions}>
        {([each]) => <Rules {...props} rules={rulesIn(each, decision.name)} />}
      </Loaded>
      <Served
        {...props}
        definitionOf={(reference) => written && definitionIn(written, reference)}
      />
      <Card title={t.decisions.event} hint={decision.source}>
        <EventFacts
          catalog={catalog}
          source={sourceNamed(catalog, decision.source)}
          fields={made.event}
          at={made.event_time}
        />
      </Card>
      {yaml && (
        <Card title={t.decisions.definitionsThen}>
          <details className="unfolds">
            <summary>{t.decisions.showDefinitions}</summary>
            <Code>{yaml}</Code>
          </details>
        </Card>
      )}
    </>
  );
}

function Found({ id, ...chosen }: Chosen & { id: string }): ReactNode {
  const path = ["v1/decisions", ...[chosen.decision.name, id].map(encodeURIComponent)].join("/");
  const Shown = chosen.catalog.confined ? ConfinedAudit : Audit;
  return (
    <Loaded query={useApi<WholeDecided>(path)}>
      {(made) => <Shown {...chosen} made={made} />}
    </Loaded>
  );
}

export function DecisionPage(): ReactNode {
  const t = useText();
  const { params } = useRoute();
  const [name, id] = [params.get("name"), params.get("id") ?? ""];
  const crumbs = [
    { label: t.nav.decisions, to: href("decisions") },
    ...(name ? [{ label: name, to: href("decisions", { name }) }] : []),
  ];
  return (
    <Page title={id || t.decisions.decision} above={<Crumbs links={crumbs} />}>
      <WithChosen>{(chosen) => <Found {...chosen} id={id} />}</WithChosen>
    </Page>
  );
}
