// The side panel, which shows one workload in full.
import { Fragment, type JSX } from 'preact';
import type { TimelineEvent, WorkloadSummary } from '../../contracts/report.ts';
import { sectionsOf, type Section } from '../../view/sections.ts';
import {
  age,
  ago,
  CHECKPOINT_ADVICE,
  HEALTH_TONES,
  isBehindOnCheckpoints,
  type Tone,
} from '../../view/format.ts';
import { useFeed, useNow, type Feed } from './feed.ts';
import { Badge, Blank, Text } from './parts.tsx';
import { linkTo, type Route } from './route.ts';

function Part({ section: { title, progress, facts, table } }: { section: Section }): JSX.Element {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {progress && (
        <label class="progress">
          <progress value={progress.done} max={progress.total} />
          {progress.label}
        </label>
      )}
      {facts && (
        <dl>
          {facts.map(([label, phrase]) => (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>
                <Text phrase={phrase} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
      {table && (
        <table>
          <thead>
            <tr>
              {table.columns.map((column) => (
                <th scope="col">{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {table.rows.map((row) => (
              <tr>
                {row.map((phrase) => (
                  <td>
                    <Text phrase={phrase} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function Timeline({ timeline, now }: { timeline: TimelineEvent[] | undefined; now: number }): JSX.Element {
  return (
    <section aria-label="Timeline">
      <h3>Timeline</h3>
      {!timeline && <p class="quiet">Loading…</p>}
      <ol class="timeline">
        {timeline?.map(({ time, type, reason, message, count }) => (
          <li class={type.toLowerCase()}>
            <span class="line">
              <strong>
                {reason} {count && <span class="quiet">×{count}</span>}
              </strong>
              <time dateTime={time} title={new Date(time).toLocaleString()}>
                {ago(time, now)}
              </time>
            </span>
            <p>{message}</p>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Callout(props: {
  title: string;
  tone: Tone;
  aside?: string;
  message?: string;
  advice?: string;
}): JSX.Element {
  const { title, tone, aside, message, advice } = props;
  return (
    <div class={`verdict is-${tone}`}>
      <span class="line">
        <Badge text={title} tone={tone} />
        <span class="quiet">{aside}</span>
      </span>
      {message && <p>{message}</p>}
      {advice && (
        <p>
          <strong>To do</strong> {advice}
        </p>
      )}
    </div>
  );
}

function Body({ workload, warnings }: { workload: WorkloadSummary; warnings: string[] }): JSX.Element {
  const now = useNow();
  const { health, reason, message, advice, since, timeline } = workload;
  const aside = since ? `${reason} · ${age(since, now)}` : reason;
  return (
    <>
      <Callout title={health} tone={HEALTH_TONES[health]} aside={aside} message={message} advice={advice} />
      {isBehindOnCheckpoints(workload) && (
        <Callout title="Checkpoints are behind" tone="bad" advice={CHECKPOINT_ADVICE} />
      )}
      <div class="parts">
        <div>
          {sectionsOf(workload, now).map((section) => (
            <Part key={section.title} section={section} />
          ))}
        </div>
        <Timeline timeline={timeline} now={now} />
      </div>
      {warnings.map((warning) => (
        <p class="quiet">{warning}</p>
      ))}
    </>
  );
}

/** Shows the list's summary of the workload at once, and the details when the workload's own stream has them. */
export function Panel({ id, whole, route }: { id: string; whole: Feed; route: Route }): JSX.Element {
  const own = useFeed(id);
  const listed = whole.workloads?.get(id);
  const workload = listed && (own.workloads?.get(id) ?? listed);
  return (
    <aside aria-label="Details" tabIndex={0}>
      <header>
        <div>
          <h2>{workload?.name ?? id}</h2>
          <small>{workload && `${workload.kind} · ${workload.namespace}`}</small>
        </div>
        <a
          class="close"
          href={linkTo({ ...route, selected: undefined })}
          aria-label="Close"
          title="Close (Esc)"
        >
          ×
        </a>
      </header>
      {workload ? (
        <Body workload={workload} warnings={own.warnings.filter((each) => !whole.warnings.includes(each))} />
      ) : (
        <Blank title="Not found">It has been deleted, or it is not among what this dashboard shows.</Blank>
      )}
    </aside>
  );
}
