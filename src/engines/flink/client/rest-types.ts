// What Flink's REST API answers, reduced to the facts that the job lifecycle needs.
import { isRecord } from '../../../schema/object.ts';
import { NO_INTERVAL_MS } from '../../../guard/job-manager.ts';

export interface ListedJob {
  id: string;
  name: string;
  state: string;
  startMs: number;
  /** For how long it has been in this state, by the JobManager's clock. */
  steadyMs: number;
  /** Flink calls a job RUNNING before its tasks run, and savepoints fail until they do. */
  tasksRunning: boolean;
  hasFinishedTasks?: boolean;
  /** The time by the JobManager's clock, while the job runs. */
  clockMs?: number;
}

export type TriggerResult =
  | { type: 'unknown' }
  | { type: 'running' }
  | { type: 'done'; location: string }
  | { type: 'failed'; cause: string };

interface Snapshot {
  id: number;
  /** Absent if the state never left the JobManager's memory, or has been deleted. */
  path?: string;
  timeMs: number;
  /** In place of `path` once a later one has replaced it, which cached statistics may not show yet. */
  discardedPath?: string;
}

export interface CheckpointStats {
  /** When the newest completed one was triggered. */
  newestMs?: number;
  /** How long that one took. */
  durationMs?: number;
  restores: number;
  /** Tries that have failed. Flink counts those that could not begin, and tells no more of them. */
  failures?: number;
  /** Why the last try failed, unless one has completed since. */
  failure?: string;
  /** A checkpoint or a savepoint is under way. */
  inProgress?: boolean;
  savepointEndMs?: number;
}

export interface Snapshots {
  stats?: CheckpointStats;
  /** Infinity if it takes no checkpoints. */
  intervalMs?: number;
  checkpoint?: Snapshot;
  savepoint?: Snapshot & { stoppedJob: boolean };
  /** What Flink last restored the job from. */
  restored?: string;
  /** Whether it takes checkpoints, if Flink says. */
  isPeriodic?: boolean;
  isUnaligned?: boolean;
  isAtLeastOnce?: boolean;
  keptOnFailure: boolean;
  keptOnCancel: boolean;
}

export type Json = Record<string, unknown>;

export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
}

/** Something has answered in the JobManager's place, with what Flink never sends. */
export class MalformedResponse extends Error {}

export function malformed(what: string): Error {
  return new MalformedResponse(`its answer about ${what} is not what Flink sends`);
}

export function requestIdIn(reply: Json): string {
  const id = reply['request-id'];
  if (typeof id !== 'string' || !/^[0-9a-f]{32}$/.test(id)) throw malformed('the savepoint');
  return id;
}

export function readJob(entry: unknown): ListedJob {
  const { jid, name, state, 'start-time': startMs } = isRecord(entry) ? entry : {};
  if (typeof jid !== 'string' || !/^[0-9a-f]{32}$/.test(jid) || typeof state !== 'string')
    throw malformed('jobs');
  const count = (key: string): number => Number(at(entry, 'tasks', key) ?? 0);
  // A batch job's later stages stay "created" until their input is there.
  const settled = count('running') + count('finished') + count('created') === count('total');
  return {
    id: jid,
    name: typeof name === 'string' ? name.slice(0, 256) : '',
    state,
    startMs: Number(startMs) || 0,
    steadyMs: Number(startMs) + Number(at(entry, 'duration')) - Number(at(entry, 'last-modification')) || 0,
    tasksRunning: state === 'RUNNING' && count('running') > 0 && settled,
    hasFinishedTasks: count('finished') > 0,
    clockMs: Number(startMs) + Number(at(entry, 'duration')) || undefined,
  };
}

export function readSnapshot(entry: unknown): Snapshot | undefined {
  if (!isRecord(entry)) return undefined;
  const { id, external_path: path, trigger_timestamp: timeMs, discarded } = entry;
  if (typeof id !== 'number' || typeof timeMs !== 'number') throw malformed('checkpoints');
  const location = typeof path === 'string' && !path.startsWith('<') ? path : undefined;
  return discarded === true ? { id, timeMs, discardedPath: location } : { id, timeMs, path: location };
}

/** `causeIn` makes Flink's own words fit for status. */
export function readCheckpointStats(statistics: Json, causeIn: (text: string) => string): CheckpointStats {
  const restores = at(statistics, 'counts', 'restored');
  const completed = readSnapshot(at(statistics, 'latest', 'completed'));
  const failed = at(statistics, 'latest', 'failed');
  const message = at(failed, 'failure_message');
  const hasFailedSince =
    Number(at(failed, 'id')) > (completed?.id ?? -1) && at(failed, 'is_savepoint') !== true;
  return {
    failures: Number(at(statistics, 'counts', 'failed')) || 0,
    failure: hasFailedSince ? causeIn(typeof message === 'string' ? message : '') : undefined,
    inProgress: Number(at(statistics, 'counts', 'in_progress')) > 0,
    savepointEndMs: Number(at(statistics, 'latest', 'savepoint', 'latest_ack_timestamp')) || undefined,
    newestMs: completed?.timeMs,
    durationMs: Number(at(statistics, 'latest', 'completed', 'end_to_end_duration')) || undefined,
    restores: typeof restores === 'number' ? restores : 0,
  };
}

export const readInterval = ({ interval, min_pause: pause }: Json): number =>
  Number(interval) < NO_INTERVAL_MS ? Math.max(Number(interval), Number(pause) || 0) : Infinity;
