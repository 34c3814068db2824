// Who has a job that runs in one member at a time, and how it is changing hands. The ledger is an annotation
// of the binding, so that it is written together with the schedule, and before any Work follows it.
import type { Condition } from '../../schema/conditions.ts';
import { isRecord } from '../../schema/object.ts';
import {
  readableTenureOf,
  type HandoverState,
  type MoveStatus,
  type Tenure,
  type TenureStatus,
} from '../../contracts/handover.ts';
import { targetsOf, type Binding } from '../model/binding.ts';
import { jsonIn } from '../model/metadata.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { manifestsOf, copyStatusIn, type Work } from '../model/work.ts';

export interface Move extends Omit<MoveStatus, 'epoch' | 'waitingFor'> {
  /** When the present stage began, in milliseconds. */
  stageAt: number;
  /** The old copy cannot be asked to leave, so it is deleted first. */
  isByRemoval?: boolean;
}

export interface Ledger {
  holder: string;
  epoch: number;
  lineage: string;
  /** The hand-over state that the hub last sent to the holder. */
  handed?: HandoverState;
  /** The hand-over state that the holder last reported. */
  known?: HandoverState;
  isFenced?: boolean;
  /** The last move, which is kept even once it is done. */
  move?: Move;
  /** A destination that could not start the job, and the cluster that kept it. No retry is made until `key` changes. */
  shunned?: { cluster: string; keeper: string; key: string; message: string };
  /** The last request for a move that was answered. */
  request?: { id: string; refusal?: string };
}

export interface MoveRequest {
  id: string;
  to: string;
}

export function ledgerOf(binding: Binding | undefined): Ledger | undefined {
  const ledger = binding && jsonIn(binding.metadata, ANNOTATIONS.ledger);
  const isValid = isRecord(ledger) && typeof ledger.holder === 'string' && Number.isSafeInteger(ledger.epoch);
  return isValid ? (ledger as unknown as Ledger) : undefined;
}

/** The ledger, if it decides the Works. Otherwise the old copy is deleted and then the new one made, as for any kind. */
export function governingLedgerOf(binding: Binding): Ledger | undefined {
  const ledger = targetsOf(binding.spec).length === 1 ? ledgerOf(binding) : undefined;
  return ledger?.move?.isByRemoval ? undefined : ledger;
}

export function moveRequestOf(binding: Binding | undefined): MoveRequest | undefined {
  const request = binding && jsonIn(binding.metadata, ANNOTATIONS.moveRequest);
  const { id, to } = isRecord(request) ? request : {};
  return typeof id === 'string' && typeof to === 'string' ? { id, to } : undefined;
}

/** The job is still with the cluster that it is to leave. */
export const isLeaving = (move: Move | undefined): move is Move & { stage: 'Checking' | 'Stopping' } =>
  move?.stage === 'Checking' || move?.stage === 'Stopping';

/** The new holder has not got past its guard, so the old copy may be the one that runs. */
export const isArriving = (move: Move | undefined): move is Move & { stage: 'Placing' | 'Starting' } =>
  move?.stage === 'Placing' || move?.stage === 'Starting';

export const roleOfHolder = ({ move }: Ledger): Tenure['role'] =>
  move?.stage === 'Stopping' && !move.isByRemoval ? 'Leave' : 'Run';

export function tenureIn(work: Work | undefined): Tenure | undefined {
  const [manifest] = work ? manifestsOf(work) : [];
  return manifest && readableTenureOf(manifest);
}

interface Reported {
  tenure?: TenureStatus;
  conditions?: Condition[];
}

export const reportIn = (work: Work | undefined): Reported | undefined => copyStatusIn(work)?.status;

/** The copy's tenure status, if that answers this very role, epoch and check. */
export function tenureReport(
  work: Work | undefined,
  { role, epoch, check }: Pick<Tenure, 'role' | 'epoch' | 'check'>,
): TenureStatus | undefined {
  const answer = work?.metadata.deletionTimestamp ? undefined : reportIn(work)?.tenure;
  return answer?.role === role && answer.epoch === epoch && answer.check === check ? answer : undefined;
}

export const holderReport = (ledger: Ledger, works: ReadonlyMap<string, Work>): TenureStatus | undefined =>
  tenureReport(works.get(ledger.holder), { role: roleOfHolder(ledger), epoch: ledger.epoch });

/** A move's destination is checked under the move's own id. */
export const checkOf = (move: Move): string => `move-${move.stageAt}`;

/** The copy's own Ready and Stalled conditions. */
export function readinessIn(
  work: Work | undefined,
): { isStalled: boolean; reason: string; message: string } | undefined {
  const { conditions = [] } = reportIn(work) ?? {};
  const summary = conditions.find(({ type }) => type === 'Ready');
  const isStalled = conditions.some(({ type, status }) => type === 'Stalled' && status === 'True');
  return summary && { isStalled, reason: summary.reason, message: summary.message };
}
