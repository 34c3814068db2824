// Decides what becomes of a snapshot. As for a job, a trigger's id is stored before the call that uses it.
//
//   Pending → InProgress → Completed | Failed | Abandoned, or Pending again for another try
import { folderOf } from '../../../guard/location.ts';
import { ready, reconciling, stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { digest } from '../../../schema/json.ts';
import { ageMs } from '../lifecycle/record.ts';
import { backoffAfter } from '../lifecycle/savepoints.ts';
import { isAtLeast } from '../model/version.ts';
import type { SnapshotModel, SnapshotState, SnapshotSubject } from './adapter.ts';

export interface SnapshotObservation {
  uid: string;
  model: SnapshotModel;
  state: SnapshotState;
  /** Absent if the job's resource does not exist, or has no job. */
  subject?: SnapshotSubject;
  now: number;
}

const PATH_WAIT_MS = 15_000;

const nameOf = ({ job }: SnapshotModel): string => `${job?.kind} ${job?.name}`;

export const directoryOf = ({ model, subject }: SnapshotObservation): string | undefined =>
  model.directory ?? subject?.savepointDirectory;

export const retryWaitMs = ({ failures, resultTime }: SnapshotState, now: number): number =>
  failures > 0 ? backoffAfter(failures) - ageMs(resultTime, now) : 0;

export function complete({ state, now }: SnapshotObservation, path: string | undefined): SnapshotState {
  const time = timestamp(now);
  const { triggerTime = time } = state;
  return { ...state, phase: 'Completed', path, error: undefined, triggerTime, resultTime: time };
}

/** Flink's cached statistics name a checkpoint's path only seconds after its end. One kept in memory has none. */
export function completeCheckpoint(
  observation: SnapshotObservation,
  path: string | undefined,
): SnapshotState {
  const { state, now } = observation;
  if (path || ageMs(state.resultTime, now) >= PATH_WAIT_MS) return complete(observation, path);
  return state.resultTime ? state : { ...state, resultTime: timestamp(now) };
}

export function fail({ model, state, now }: SnapshotObservation, error: string): SnapshotState {
  const failures = state.failures + 1;
  const phase = failures > model.retries ? 'Failed' : 'Pending';
  return { ...state, phase, failures, error, resultTime: timestamp(now) };
}

export function abandon({ model, state, now }: SnapshotObservation): SnapshotState {
  const error = `The job of ${nameOf(model)} ${state.phase === 'InProgress' ? 'stopped first' : 'was not running'}`;
  return { ...state, phase: 'Abandoned', error, resultTime: timestamp(now) };
}

function whyImpossible(observation: SnapshotObservation, subject: SnapshotSubject): string | undefined {
  const { type, fields } = observation.model;
  if (type === 'checkpoint')
    return isAtLeast(subject.version, 1, 17)
      ? undefined
      : 'Flink takes a checkpoint on request only from 1.17';
  const directory = directoryOf(observation);
  return directory && subject.isDurable(directory)
    ? undefined
    : `There is nowhere lasting to put it; set ${fields.directory} to an object store, or to a volume that all the job's pods mount`;
}

export function planPending(observation: SnapshotObservation): SnapshotState {
  const { uid, model, state, subject, now } = observation;
  if (model.existingPath) return complete(observation, model.existingPath);
  if (!subject || retryWaitMs(state, now) > 0) return state;
  if (!subject.address) return abandon(observation);
  const problem = whyImpossible(observation, subject);
  if (problem) return fail(observation, problem);
  return {
    ...state,
    phase: 'InProgress',
    jobId: subject.address.jobId,
    triggerId: digest([uid, state.failures], 32),
    triggerTime: timestamp(now),
    resultTime: undefined,
  };
}

export function describeSnapshot({ model, subject }: SnapshotObservation, state: SnapshotState): Readiness {
  const { phase, path, error, failures } = state;
  const { type, fields } = model;
  if (phase === 'Completed')
    return ready('SnapshotCompleted', path ? `The ${type} is in ${path}` : `The ${type} has been taken`);
  if (phase === 'Failed')
    return stalled('SnapshotFailed', `The ${type} failed, and is not tried again: ${error}`);
  if (phase === 'Abandoned') return stalled('SnapshotAbandoned', `${error}; create another once it runs`);
  if (phase === 'InProgress') return reconciling('TakingSnapshot', `Taking a ${type} of ${nameOf(model)}`);
  if (!subject)
    return stalled(
      'JobNotFound',
      `There is no ${nameOf(model)} with a job; create it, or correct ${fields.job}`,
    );
  return reconciling(
    'BackingOff',
    `The ${type} is tried again after ${backoffAfter(failures) / 1000} s: ${error}`,
  );
}

/** Why a deleted snapshot's files must stay, if they must. `jobs` are all those of the namespace. */
export function whyKept(
  { model, state, subject }: SnapshotObservation,
  jobs: SnapshotSubject[],
): string | undefined {
  if (/\/chk-\d+$/.test(folderOf(state.path ?? '')))
    return 'it is a checkpoint, whose files later checkpoints may share';
  const user = jobs.find((each) => each.needs(state.path ?? ''));
  if (user) return `${user.resource.kind} ${user.resource.metadata.name} would still restore from it`;
  const { restorePoint, state: phase } = subject?.job ?? {};
  const isOver =
    !subject?.job || subject.resource.metadata.deletionTimestamp || (restorePoint && phase !== 'Updating');
  return isOver ? `only a running job can delete it, and that of ${nameOf(model)} does not run` : undefined;
}
