// Parses the answers of Flink's REST API.
import { NO_INTERVAL_MS } from '../../../guard/job-manager.ts';
import { isRecord } from '../../../schema/object.ts';
import type { CheckpointStats, ListedJob, Snapshot } from '../lifecycle/report.ts';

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

/** `causeIn` redacts and shortens Flink's failure message, so that it may go into status. */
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
