// Which workloads are listed, and in what order.
import { idOf, type Health, type WorkloadSummary } from '../../contracts/report.ts';
import { isBehindOnCheckpoints, isOn, referenceTo, clustersCell } from '../../view/format.ts';
import type { Route } from './route.ts';

/** The most urgent first. */
const HEALTHS: Health[] = ['Stalled', 'Reconciling', 'Unknown', 'Paused', 'Ready'];

const urgency = (workload: WorkloadSummary): number =>
  Math.min(
    HEALTHS.indexOf(workload.health),
    isBehindOnCheckpoints(workload) || workload.reason === 'CheckpointsOverdue' ? 0.5 : Infinity,
  );

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
const { compare: compareNames } = new Intl.Collator('en', { numeric: true });

const ORDERS = new Map<string, (a: WorkloadSummary, b: WorkloadSummary) => number>([
  ['name', () => 0],
  ['checkpoint', (a, b) => (b.job?.checkpoint?.ageSeconds ?? -1) - (a.job?.checkpoint?.ageSeconds ?? -1)],
  ['age', (a, b) => compare(b.creationTime ?? '', a.creationTime ?? '')],
]);

export function sorted(workloads: Iterable<WorkloadSummary>, sort = ''): WorkloadSummary[] {
  const order = ORDERS.get(sort) ?? ((a, b) => urgency(a) - urgency(b));
  return [...workloads].sort(
    (a, b) => order(a, b) || compareNames(a.name, b.name) || compare(idOf(a), idOf(b)),
  );
}

function textOf(workload: WorkloadSummary): string {
  const { namespace, health, reason, cluster, job } = workload;
  return [
    referenceTo(workload),
    namespace,
    health,
    reason,
    cluster,
    clustersCell(workload),
    job?.id,
    job?.checkpoint?.state,
  ]
    .join(' ')
    .toLowerCase();
}

/** Applies every filter but health, since the health buttons count what the other filters leave. */
export function matching(
  workloads: WorkloadSummary[],
  { q = '', kind, namespace, member }: Route,
): WorkloadSummary[] {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  return workloads.filter(
    (workload) =>
      (!kind || workload.kind === kind) &&
      (!namespace || workload.namespace === namespace) &&
      (!member || isOn(workload, member)) &&
      words.every((word) => textOf(workload).includes(word)),
  );
}

export function countsOf(workloads: WorkloadSummary[]): [Health, number][] {
  return HEALTHS.map((health) => [health, workloads.filter((each) => each.health === health).length]);
}
