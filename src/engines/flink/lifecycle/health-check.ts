// Gives up a launch that Flink keeps alive in vain: its tasks restart too often, or it completes no checkpoints.
import { timestamp } from '../../../schema/conditions.ts';
import type { JobState } from '../model/job-state.ts';
import type { HealthCheck } from '../model/job.ts';
import { describeLag } from './checkpoint-lag.ts';
import type { JobObservation } from './inputs.ts';
import { ageMs } from './record.ts';

function withRestarts(job: JobState, count: number | undefined, check: HealthCheck, now: number): JobState {
  const { since, before = 0 } = job.taskRestarts ?? {};
  // Only a restart opens a window, so that a job which runs well causes no writes.
  if (count === undefined || count === before) return job;
  const windows = ageMs(since, now) / check.windowMs;
  if ((count - before) / Math.max(1, windows) > check.restarts)
    return {
      ...job,
      unhealthy: `its tasks restarted more than ${check.restarts} times in ${check.windowMs / 1000} s`,
    };
  return windows < 1 && count > before
    ? job
    : { ...job, taskRestarts: { since: timestamp(now), before: count } };
}

/** The job's state, with the reason if it has failed the check. */
export function checkHealth(
  { record: { job }, report, now }: JobObservation,
  check: HealthCheck | undefined,
): JobState {
  if (!check) return job.unhealthy ? { ...job, unhealthy: undefined } : job;
  if (job.unhealthy || job.state !== 'Running' || job.completionTime || report.type !== 'answered')
    return job;
  const { checkpointLag: lag, checkpointSeconds = 0 } = job;
  return lag && ageMs(lag.since, now) > (check.checkpointWindowMs?.(checkpointSeconds * 1000) ?? Infinity)
    ? { ...job, unhealthy: describeLag(lag) }
    : withRestarts(job, report.restarts, check, now);
}
