// Adjusts the scheduler's input for a hand-over: a requested move pins the job, and only some copies count.
import type { EvictionTask } from '../model/binding.ts';
import type { Work } from '../model/work.ts';
import { graceEndOf, type SchedulingInput } from '../scheduling/eviction.ts';
import { schedule } from '../scheduling/schedule.ts';
import { holderReport, isArriving, tenureIn, type Ledger, type MoveRequest } from './ledger.ts';

/** How long a destination may take to answer at all. */
const PLACING_MS = 120_000;

/** Schedules the job to that one cluster, or says why the placement does not allow it. */
export function pinTo(input: SchedulingInput, cluster: string): SchedulingInput | string {
  const members = input.members.filter(({ name }) => name === cluster);
  if (members.length === 0) return `${cluster} is not a member`;
  const result = schedule({ ...input, members, isFresh: true });
  if ('reason' in result) return `${cluster} cannot take it. ${result.message}`;
  const spec = { ...input.spec, clusters: result.clusters };
  return { ...input, spec, affinityName: result.affinityName, isFresh: false };
}

function isFailoverStuck(
  ledger: Ledger,
  works: ReadonlyMap<string, Work>,
  { members, now }: SchedulingInput,
): boolean {
  const { move, holder } = ledger;
  if (!isArriving(move)) return false;
  const { phase } = holderReport(ledger, works) ?? {};
  const isLost = !members.find(({ name }) => name === holder)?.isReady;
  return isLost || phase === 'Blocked' || phase === 'Failed' || (!phase && now > move.stageAt + PLACING_MS);
}

/** The scheduler sees only the copies that could keep the job, so that it calls an eviction off only for one of those. */
function asSchedulerSeesIt(
  input: SchedulingInput,
  ledger: Ledger,
  works: ReadonlyMap<string, Work>,
): SchedulingInput {
  const { holder, move } = ledger;
  const { spec, copies, members } = input;
  const isFallback = (name: string): boolean =>
    name === move?.from &&
    (move.type === 'Failover'
      ? isFailoverStuck(ledger, works, input)
      : tenureIn(works.get(name))?.role === 'Leave');
  const visible = new Map([...copies].filter(([name]) => name === holder || isFallback(name)));
  // With the holder lost too, a cluster that was left a moment ago is better than none.
  const isHolderLost = members.find(({ name }) => name === holder)?.downSince !== undefined;
  // So is a cluster that was left for a destination which has failed, once the eviction's grace period is over.
  const hasFailed = isArriving(move) && holderReport(ledger, works)?.phase === 'Failed';
  const isKept = (task: EvictionTask): boolean =>
    (!isHolderLost || visible.has(task.fromCluster)) && !(hasFailed && input.now >= graceEndOf(task));
  return {
    ...input,
    copies: visible,
    spec: { ...spec, gracefulEvictionTasks: spec.gracefulEvictionTasks?.filter(isKept) },
  };
}

/** Applies a new request for a move, or the return from a failed one. */
export function applyMoveRequest(
  before: SchedulingInput,
  ledger: Ledger,
  works: ReadonlyMap<string, Work>,
  request: MoveRequest | undefined,
): { input: SchedulingInput; request: Ledger['request'] } {
  const input = asSchedulerSeesIt(before, ledger, works);
  const { move, shunned } = ledger;
  const isNew = request && request.id !== ledger.request?.id;
  const cluster = isNew ? request.to : move?.stage !== 'Done' && shunned?.keeper;
  const result = cluster ? pinTo(input, cluster) : input;
  const refusal = typeof result === 'string' ? result : undefined;
  return {
    input: typeof result === 'string' ? input : result,
    request: isNew ? { id: request.id, refusal } : ledger.request,
  };
}
