import type { JSX } from 'preact';
import type { WorkloadSummary } from '../../contracts/report.ts';
import { HEALTH_TONES } from '../../view/format.ts';
import { FILTER_ID } from './keys.ts';
import { Badge } from './parts.tsx';
import type { Navigate, Route } from './route.ts';
import { countsOf } from './selection.ts';

interface Props {
  all: WorkloadSummary[];
  /** The workloads that the other filters leave, whatever their health. */
  matches: WorkloadSummary[];
  route: Route;
  navigate: Navigate;
}

function Choice({ by, all, route, navigate }: Props & { by: 'kind' | 'namespace' }): JSX.Element | null {
  const chosen = route[by];
  const values = [...new Set([...all.map((workload) => workload[by]), ...(chosen ? [chosen] : [])])].sort();
  if (values.length === 1 && !chosen) return null;
  return (
    <select
      aria-label={by}
      value={chosen ?? ''}
      onChange={({ currentTarget }) => navigate({ [by]: currentTarget.value })}
    >
      <option value="">All {by}s</option>
      {values.map((value) => (
        <option key={value}>{value}</option>
      ))}
    </select>
  );
}

export function Toolbar(props: Props): JSX.Element {
  const { matches, route, navigate } = props;
  const counts = countsOf(matches).filter(([health, count]) => count > 0 || route.health === health);
  return (
    <div class="toolbar" role="search">
      <input
        id={FILTER_ID}
        type="search"
        aria-label="Filter"
        placeholder="Filter by name, reason or job id"
        autocomplete="off"
        spellcheck={false}
        value={route.q ?? ''}
        onInput={({ currentTarget }) => navigate({ q: currentTarget.value })}
      />
      <Choice {...props} by="kind" />
      <Choice {...props} by="namespace" />
      <div class="healths" role="group" aria-label="Health">
        <button aria-pressed={!route.health} onClick={() => navigate({ health: undefined })}>
          All <b>{matches.length}</b>
        </button>
        {counts.map(([health, count]) => (
          <button
            key={health}
            aria-pressed={route.health === health}
            onClick={() => navigate({ health: route.health === health ? undefined : health })}
          >
            <Badge text={health} tone={HEALTH_TONES[health]} /> <b>{count}</b>
          </button>
        ))}
      </div>
    </div>
  );
}
