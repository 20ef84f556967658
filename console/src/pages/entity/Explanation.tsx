import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useApi } from "../../api/queries";
import type { Evidence } from "../../api/types";
import { Card } from "../../components/layout";
import { Loaded } from "../../components/states";
import { Time, Value, valueText } from "../../components/values";
import { summarize } from "../../lib/catalog";
import { href, useRoute } from "../../lib/route";
import { useText } from "../../text";
import { Behind } from "./Behind";
import { History } from "./History";
import { featureNamed, type Stretch, type Subject } from "./subject";

const LONG_VALUE = 32;

interface Props {
  subject: Subject;
  name: string;
  stretch: Stretch;
}

function Result({ evidence: { value, as_of, inputs } }: { evidence: Evidence }): ReactNode {
  const t = useText();
  const route = useRoute();
  return (
    <div className="part">
      <p className={valueText(value).length > LONG_VALUE ? "result long" : "result"}>
        <Value value={value} /> <Time at={as_of} />
      </p>
      {Object.keys(inputs).length > 0 && (
        <ul className="inputs" aria-label={t.features.inputs}>
          {Object.entries(inputs).map(([name, input]) => (
            <li key={name}>
              <a className="node" href={route.with({ feature: name.replace(/^.*?:/, "") })}>
                {name} = <Value value={input} />
              </a>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

export function Explanation({ subject, name, stretch }: Props): ReactNode {
  const t = useText();
  const route = useRoute();
  const feature = featureNamed(subject, name);
  const query = useApi<Evidence>(
    `${subject.path}/evidence`,
    { feature: name, as_of: subject.at },
    { keepPrevious: true },
  );

  // On a narrow screen, or beside a long list, it opens out of sight.
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const top = panel.current?.getBoundingClientRect().top ?? 0;
    if (top < 0 || top > innerHeight * 0.7) panel.current?.scrollIntoView();
    panel.current?.focus({ preventScroll: true });
  }, []);

  return (
    <div ref={panel} className="explanation" tabIndex={-1}>
      <Card
        title={name}
        hint={feature ? <code>{summarize(feature)}</code> : t.entity.attributeHint}
        actions={
          <>
            {feature && (
              <a href={href("feature", { entity: subject.views[0]?.entity, name })}>
                {t.features.definition}
              </a>
            )}
            <a
              className="button quiet"
              href={route.with({ feature: null })}
              aria-label={t.common.close}
            >
              <X size={16} />
            </a>
          </>
        }
        flush
      >
        <Loaded query={query}>
          {(evidence) => (
            <>
              <Result evidence={evidence} />
              <History subject={subject} name={name} stretch={stretch} />
              {evidence.evidence.map((first) => (
                <Behind
                  key={first.feature}
                  subject={subject}
                  asOf={evidence.as_of}
                  fetchedAt={query.dataUpdatedAt}
                  first={first}
                  result={
                    first.feature === name
                      ? evidence.value
                      : (evidence.inputs[first.feature] ?? null)
                  }
                />
              ))}
            </>
          )}
        </Loaded>
      </Card>
    </div>
  );
}
