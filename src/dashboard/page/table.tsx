// Only the rows in view are drawn, so the page is as quick with thousands of workloads as with ten.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { idOf, type WorkloadSummary } from '../../contracts/report.ts';
import { age, checkpointPhrase, summaryCell, HEALTH_TONES, clustersCell } from '../../view/format.ts';
import { useNow } from './feed.ts';
import { Badge, Text } from './parts.tsx';
import { FILTERS, linkTo, type Route } from './route.ts';

/** A row's height in pixels. The stylesheet takes it from here. */
const ROW_HEIGHT = 48;
const SPARE_ROWS = 10;

interface Props {
  rows: WorkloadSummary[];
  route: Route;
  isHub: boolean;
}

function Row({
  workload,
  index,
  now,
  route,
  isHub,
}: Omit<Props, 'rows'> & { workload: WorkloadSummary; index: number; now: number }): JSX.Element {
  const { kind, namespace, name, health, reason, message, job, creationTime } = workload;
  const selected = idOf(workload);
  const href = linkTo({ ...route, selected });
  const open = ({ target }: MouseEvent): unknown =>
    target instanceof HTMLAnchorElement || (location.hash = href);
  return (
    <tr aria-rowindex={index + 2} aria-current={route.selected === selected} onClick={open}>
      <td>
        <a href={href} title={name}>
          {name}
        </a>
        <small>
          {kind} · {namespace}
        </small>
      </td>
      <td title={message}>
        <Badge text={health} tone={HEALTH_TONES[health]} />
        <small>{reason}</small>
      </td>
      {isHub && <td class="where">{clustersCell(workload)}</td>}
      <td class="checkpoint" title={job?.checkpoint?.message}>
        <Text phrase={checkpointPhrase(job?.checkpoint)} />
      </td>
      <td class="detail">
        {summaryCell(workload)}
        {health !== 'Ready' && <small title={message}>{message}</small>}
      </td>
      <td class="age quiet">{age(creationTime, now)}</td>
    </tr>
  );
}

function Sorter({
  label,
  sort,
  route,
  kind,
}: {
  label: string;
  sort?: string;
  route: Route;
  kind: string;
}): JSX.Element {
  return (
    <th scope="col" class={kind} aria-sort={route.sort === sort ? 'other' : undefined}>
      <a href={linkTo({ ...route, sort })}>{label}</a>
    </th>
  );
}

export function Table({ rows, route, isHub }: Props): JSX.Element {
  const now = useNow();
  const frame = useRef<HTMLDivElement>(null);
  const [{ top, height }, setView] = useState({ top: 0, height: innerHeight });
  const measure = (): void =>
    setView({ top: frame.current?.scrollTop ?? 0, height: frame.current?.clientHeight ?? 0 });

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  // Only the user's choices scroll: a row that moves by itself does not pull the list along.
  useLayoutEffect(() => frame.current?.scrollTo(0, 0), [...FILTERS.map((name) => route[name]), route.sort]);
  useLayoutEffect(() => {
    const index = rows.findIndex((row) => idOf(row) === route.selected);
    if (!frame.current || index < 0) return;
    const { scrollTop, clientHeight } = frame.current;
    const lowest = (index + 2) * ROW_HEIGHT - clientHeight;
    frame.current.scrollTo(0, Math.min(index * ROW_HEIGHT, Math.max(scrollTop, lowest)));
  }, [route.selected]);

  const count = Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(Math.floor(top / ROW_HEIGHT) - SPARE_ROWS, rows.length - count));
  const shown = rows.slice(first, first + count);
  const gap = (skipped: number): JSX.Element | false =>
    skipped > 0 && (
      <tr aria-hidden="true">
        <td style={{ height: skipped * ROW_HEIGHT }} />
      </tr>
    );
  return (
    <div class="list" ref={frame} onScroll={measure} style={{ '--row-height': `${ROW_HEIGHT}px` }}>
      <table aria-label="Workloads" aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            <Sorter kind="name" label="Workload" sort="name" route={route} />
            <Sorter kind="health" label="Health" route={route} />
            {isHub && (
              <th scope="col" class="where">
                Member
              </th>
            )}
            <Sorter kind="checkpoint" label="Checkpoint" sort="checkpoint" route={route} />
            <th scope="col" class="detail">
              Detail
            </th>
            <Sorter kind="age" label="Age" sort="age" route={route} />
          </tr>
        </thead>
        <tbody>
          {gap(first)}
          {shown.map((workload, index) => (
            <Row
              key={idOf(workload)}
              workload={workload}
              index={first + index}
              now={now}
              route={route}
              isHub={isHub}
            />
          ))}
          {gap(rows.length - first - shown.length)}
        </tbody>
      </table>
    </div>
  );
}
