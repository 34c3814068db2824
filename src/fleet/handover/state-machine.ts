// Takes a job from its holder to the cluster that it is scheduled to, one recorded step at a time.
//
//   Planned   Checking → Stopping → Placing → Starting → Restoring → Done
//   Failover                        Placing → Starting → Restoring → Done
//   Return               Stopping → Placing → Starting → Restoring → Done
//
// None of this keeps two copies from running: a failover starts one on purpose. The guards see to that.
import { timestamp } from '../../schema/conditions.ts';
import type { HandoverState, TenureStatus } from '../../contracts/handover.ts';
import type { BindingSpec } from '../model/binding.ts';
import type { MemberView } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import type { Work } from '../model/work.ts';
import { APPLICATION_FAILURE } from '../scheduling/eviction.ts';
import { outageDeadline } from '../scheduling/taints.ts';
import {
  tenureReport,
  checkOf,
  holderReport,
  isArriving,
  isLeaving,
  reportIn,
  readinessIn,
  tenureIn,
  type Ledger,
  type Move,
} from './ledger.ts';

/** How long a planned move waits for a source that has fallen silent, before it fails the job over. */
const SILENCE_MS = 30_000;

interface HandoverInput {
  target: string;
  spec: BindingSpec;
  works: ReadonlyMap<string, Work>;
  members: MemberView[];
  /** A digest that changes with whatever could make a failed destination worth another try. */
  key: string;
  /** Set in the pass that takes up a request for a move. */
  isRequested: boolean;
  now: number;
}

const seconds = (ms: number): number => Math.max(0, Math.round(ms / 1000));
const memberNamed = ({ members }: HandoverInput, name: string): MemberView | undefined =>
  members.find((member) => member.name === name);

export function openLedger(
  lineage: string,
  { target, works }: Pick<HandoverInput, 'target' | 'works'>,
): Ledger {
  const runs = (name: string): boolean =>
    works.has(name) && (tenureIn(works.get(name))?.role ?? 'Run') === 'Run';
  const holder = [target, ...works.keys()].find(runs) ?? target;
  const sent = tenureIn(works.get(holder));
  return { holder, epoch: sent?.epoch ?? 1, lineage: sent?.lineage ?? lineage, handed: sent?.legacy };
}

function enter(move: Move, stage: Move['stage'], now: number): Move {
  const over = { name: move.stage, seconds: seconds(now - move.stageAt) };
  return { ...move, stage, stageAt: now, stages: [...(move.stages ?? []), over] };
}

/** Takes up the holder's report. If the store's epoch is ahead, as after a restore of the hub, the store wins. */
function applyHolderReport(ledger: Ledger, { works }: HandoverInput): Ledger {
  const answer = holderReport(ledger, works);
  if (!answer) return ledger;
  const { phase, lineage = ledger.lineage, highestEpoch = 0, isFenced, legacy: known } = answer;
  const epoch = Math.max(ledger.epoch, highestEpoch + Number(phase === 'Superseded'));
  // The state that was handed over is out of date once the job runs, and a copy that is made again must not find it.
  const isSpent =
    ledger.handed?.state &&
    known &&
    known.epoch !== ledger.handed.epoch &&
    (phase === 'Started' || phase === 'Running');
  const handed = isSpent ? { ...ledger.handed, state: undefined } : ledger.handed;
  return { ...ledger, epoch, lineage, isFenced, known, handed };
}

function causeOfLeaving({ holder }: Ledger, input: HandoverInput): Pick<Move, 'reason' | 'message'> {
  const task = input.spec.gracefulEvictionTasks?.find(({ fromCluster }) => fromCluster === holder);
  if (task) return { reason: task.reason, message: task.message ?? `${holder} is being left` };
  if (input.isRequested) return { reason: 'Requested', message: 'A move was requested' };
  return { reason: 'Rescheduled', message: `${holder} is not the job's place any more` };
}

function newMove(ledger: Ledger, input: HandoverInput, type: Move['type'], stage: Move['stage']): Move {
  const { target, now } = input;
  return {
    type,
    from: ledger.holder,
    to: target,
    ...causeOfLeaving(ledger, input),
    startTime: timestamp(now),
    stage,
    stageAt: now,
  };
}

function handOver(ledger: Ledger, move: Move, handoverState: HandoverState | undefined): Ledger {
  const { isByRemoval, ...placing } = move;
  return {
    ...ledger,
    holder: move.to,
    epoch: ledger.epoch + 1,
    handed: handoverState,
    known: handoverState,
    move: placing,
  };
}

/** The hand-over state of a copy that has been deleted, or that the user has declared lost. */
function stateOfRemoved({ known, handed, epoch, isFenced }: Ledger): HandoverState | undefined {
  if (!known) return undefined;
  const own = (known.epoch ?? 0) > (handed?.epoch ?? -1) ? [known.epoch ?? 0] : [];
  // A copy with a lease is not listed as stopped, so the next one still waits for it, in case the user is wrong.
  const stopped =
    isFenced || known.hasLease ? known.stopped : [...new Set([...(known.stopped ?? []), ...own, epoch])];
  return { ...known, stopped, state: undefined, isHandedOver: true };
}

function mustFailOver(ledger: Ledger, input: HandoverInput): boolean {
  const { holder, move } = ledger;
  const { spec, works, now } = input;
  const work = works.get(holder);
  // Only a fenced job is failed over. A copy that has not reported yet is fenced if the hub told it to be.
  if (!(reportIn(work) ? reportIn(work)?.tenure?.isFenced : tenureIn(work)?.isFenced)) return false;
  if (move?.type === 'Failover' && isArriving(move)) return true;
  const { downSince } = memberNamed(input, holder) ?? {};
  if (downSince !== undefined && (!isLeaving(move) || now >= downSince + SILENCE_MS)) return true;
  return (
    spec.gracefulEvictionTasks?.some(
      (task) => task.fromCluster === holder && task.reason === APPLICATION_FAILURE,
    ) ?? false
  );
}

/** Gives the job back to its earlier copy. That was never told to stop and may still run, so it inherits no new state. */
function callOff(ledger: Ledger, input: HandoverInput, cause: Pick<Move, 'reason' | 'message'>): Ledger {
  const move = { ...newMove(ledger, input, 'Return', 'Placing'), ...cause };
  return { ...handOver(ledger, move, tenureIn(input.works.get(input.target))?.legacy), known: ledger.known };
}

function failOver(ledger: Ledger, input: HandoverInput): Ledger {
  const { holder, known, move: last } = ledger;
  const { target, works, now } = input;
  if (isArriving(last) && tenureIn(works.get(target))?.role === 'Run') {
    const message = `${holder} did not start the job, and ${target} is back`;
    return callOff(ledger, input, { reason: 'EvictionCalledOff', message });
  }
  const { downSince, isReady } = memberNamed(input, holder) ?? {};
  const stages =
    downSince === undefined ? undefined : [{ name: 'Tolerating', seconds: seconds(now - downSince) }];
  return handOver(
    ledger,
    { ...newMove(ledger, input, 'Failover', 'Placing'), stages },
    {
      ...known,
      epoch: Math.max(known?.epoch ?? 0, ledger.epoch),
      // Only a member that still answers can vouch that the job never started.
      hasRun: !isReady || !known || known.hasRun,
      isHandedOver: last?.stage === 'Stopping' || known?.isHandedOver,
      state: undefined,
    },
  );
}

/** A copy with no tenure in its status has no operator that manages it, and would never answer an order to leave. */
function mustRemove(work: Work, source: MemberView | undefined): boolean {
  const isForced = source?.cluster.metadata.annotations?.[ANNOTATIONS.forcedUnjoin] === 'true';
  return isForced || work.metadata.deletionTimestamp !== undefined || !reportIn(work)?.tenure;
}

function depart(ledger: Ledger, input: HandoverInput): Ledger {
  const { holder, epoch } = ledger;
  const { target, works, now } = input;
  const work = works.get(holder);
  const source = memberNamed(input, holder);
  const move = isLeaving(ledger.move) ? ledger.move : newMove(ledger, input, 'Planned', 'Checking');
  if (!work) return handOver(ledger, enter(move, 'Placing', now), stateOfRemoved(ledger));

  const isDestinationReady = memberNamed(input, target)?.isReady;
  const answer = holderReport(ledger, works);
  if (answer?.phase === 'Stopped' && isDestinationReady)
    return handOver(ledger, enter(move, 'Placing', now), answer.legacy);
  const standby = tenureReport(works.get(target), { role: 'Standby', epoch, check: checkOf(move) })?.phase;
  if (isDestinationReady && standby !== 'Blocked' && mustFailOver(ledger, input))
    return failOver(ledger, input);
  if (mustRemove(work, source)) return { ...ledger, move: { ...move, stage: 'Stopping', isByRemoval: true } };
  if (move.stage === 'Stopping' && !move.isByRemoval) {
    // The job does not stay down for a destination that has gone away.
    const mustResume = !isDestinationReady && move.type === 'Planned';
    return mustResume ? { ...ledger, epoch: epoch + 1, move: enter(move, 'Checking', now) } : ledger;
  }
  const checking: Move = { ...move, stage: 'Checking', isByRemoval: undefined };
  return {
    ...ledger,
    move:
      standby === 'Checked' && source?.isReady && isDestinationReady
        ? enter(checking, 'Stopping', now)
        : checking,
  };
}

function started(move: Move, answer: TenureStatus, now: number): Move {
  const { restoredFrom, stateTime, fencingSeconds = 0 } = answer;
  const whole = seconds(now - move.stageAt);
  const fencing = Math.min(whole, fencingSeconds);
  const stages = [
    { name: 'Fencing', seconds: fencing },
    { name: 'Starting', seconds: whole - fencing },
  ];
  return {
    ...move,
    stage: 'Restoring',
    stageAt: now,
    stages: [...(move.stages ?? []), ...stages],
    restorePoint: restoredFrom || undefined,
    restorePointAgeSeconds: stateTime ? seconds(now - Date.parse(stateTime)) : undefined,
  };
}

function goBack(ledger: Ledger, { type, from, to }: Move, input: HandoverInput): Ledger {
  const message = `${to} could not start the job: ${readinessIn(input.works.get(to))?.message}`;
  const [back, cause] = [
    { ...input, target: from },
    { reason: 'MoveFailed', message },
  ];
  const avoiding = { ...ledger, shunned: { cluster: to, keeper: from, key: input.key, message } };
  if (type === 'Failover') return callOff(avoiding, back, cause);
  return { ...avoiding, move: { ...newMove(ledger, back, 'Return', 'Stopping'), ...cause } };
}

function canReturn(move: Move, input: HandoverInput): boolean {
  const { type, from } = move;
  if (!input.works.has(from) || !memberNamed(input, from)?.isReady) return false;
  // While its eviction lasts, it is the scheduler that calls a failover off.
  const isEvicted = input.spec.gracefulEvictionTasks?.some(({ fromCluster }) => fromCluster === from);
  return type === 'Planned' || (type === 'Failover' && isArriving(move) && !isEvicted);
}

function arrive(ledger: Ledger, input: HandoverInput): Ledger {
  const { works, now } = input;
  const answer = holderReport(ledger, works);
  let { move } = ledger;
  if (!move || move.stage === 'Done' || !answer) return ledger;
  const { phase, restoredFrom } = answer;
  if (phase === 'Failed' && canReturn(move, input)) return goBack(ledger, move, input);
  if (move.stage === 'Placing') move = enter(move, 'Starting', now);
  if (move.stage === 'Starting' && (phase === 'Started' || phase === 'Running'))
    move = started(move, answer, now);
  if (phase === 'Running') move = { ...enter(move, 'Done', now), restorePoint: restoredFrom || undefined };
  return { ...ledger, move };
}

/** A failed destination is avoided for as long as nothing changes, and the cluster that took the job back is there. */
function withoutStaleAvoidance(ledger: Ledger, input: HandoverInput): Ledger {
  const { shunned } = ledger;
  const keeper = shunned && memberNamed(input, shunned.keeper);
  const holds = keeper && shunned.key === input.key && outageDeadline(input.spec, keeper) > input.now;
  return holds && (shunned.cluster === input.target || isLeaving(ledger.move))
    ? ledger
    : { ...ledger, shunned: undefined };
}

export function advanceHandover(before: Ledger, scheduled: HandoverInput): Ledger {
  let ledger = withoutStaleAvoidance(applyHolderReport(before, scheduled), scheduled);
  const input = { ...scheduled, target: ledger.shunned?.keeper ?? scheduled.target };
  const { move, epoch } = ledger;
  // A stop that is called off takes a new epoch, so that the holder's answer to it cannot pass for one to the next.
  if (isLeaving(move) && move.to !== input.target)
    ledger = { ...ledger, move: undefined, epoch: epoch + Number(move.stage === 'Stopping') };
  return input.target === ledger.holder ? arrive(ledger, input) : depart(ledger, input);
}
