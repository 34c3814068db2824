// Summarizes Flink's checkpoint statistics. Users run what they like behind a Service, so any answer may come.
import { timestamp } from '../schema/conditions.ts';
import { isRecord } from '../schema/object.ts';
import type { Checkpoint } from '../contracts/report.ts';

/** Flink reports the largest long as the interval of a job that takes no checkpoints. */
const NO_INTERVAL_MS = 2 ** 62;
const MISSED_ROUNDS = 3;
const GRACE_MS = 60_000;
const MAX_TEXT_LENGTH = 1024;

export const unknownCheckpoint = (message: string): Checkpoint => ({ state: 'Unknown', message });

const recordIn = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
const numberIn = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);
const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' && value.length <= MAX_TEXT_LENGTH ? value : undefined;

export function checkpointIn(statistics: unknown, config: unknown, now: number): Checkpoint {
  const { latest } = recordIn(statistics);
  if (!isRecord(latest)) return unknownCheckpoint("The JobManager's answer is not what Flink sends");
  const { interval, min_pause: pause } = recordIn(config);
  const intervalMs = numberIn(interval) ?? NO_INTERVAL_MS;
  const isPeriodic = intervalMs < NO_INTERVAL_MS;
  const intervalSeconds = isPeriodic ? intervalMs / 1000 : undefined;

  const [completed, failed] = [recordIn(latest.completed), recordIn(latest.failed)];
  const [id, timeMs] = [numberIn(completed.id), numberIn(completed.trigger_timestamp)];
  const hasFailedSince = (numberIn(failed.id) ?? -1) > (id ?? 0) && failed.is_savepoint !== true;
  const message = hasFailedSince
    ? `Checkpoint ${numberIn(failed.id)} failed: ${textIn(failed.failure_message) ?? "see the JobManager's log"}`
    : undefined;
  if (id === undefined || timeMs === undefined)
    return { state: isPeriodic ? 'None' : 'Disabled', message, intervalSeconds };

  // The JobManager's clock may be ahead of ours.
  const ageMs = Math.max(0, now - timeMs);
  const roundMs = Math.max(intervalMs, numberIn(pause) ?? 0) + (numberIn(completed.end_to_end_duration) ?? 0);
  const path = textIn(completed.external_path);
  return {
    state: ageMs > MISSED_ROUNDS * roundMs + GRACE_MS ? 'Overdue' : 'Completed',
    message,
    id,
    time: timestamp(timeMs),
    ageSeconds: Math.floor(ageMs / 1000),
    intervalSeconds,
    // State that never left the JobManager has a placeholder in angle brackets.
    path: path?.startsWith('<') ? undefined : path,
  };
}
