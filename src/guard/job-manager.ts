// What a guard asks the JobManager in its own pod.
const TIMEOUT_MS = 5000;
/** Flink reports the largest long as the interval of a job that takes no checkpoints. */
export const NO_INTERVAL_MS = 2 ** 62;

export interface LocalJob {
  restPort: number;
  jobId: string;
}

/** Reads one of the job's REST resources. Undefined for a 404. */
async function ask<T>({ restPort, jobId }: LocalJob, path: string): Promise<T | undefined> {
  const reply = await fetch(`http://127.0.0.1:${restPort}/jobs/${jobId}${path}`, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const body = (await reply.json()) as T;
  if (!reply.ok && reply.status !== 404) throw new Error(`The JobManager answered ${reply.status}`);
  return reply.ok ? body : undefined;
}

export async function completedCheckpoint(job: LocalJob): Promise<{ external_path?: string } | undefined> {
  const statistics = await ask<{ latest?: { completed?: { external_path?: string } } }>(job, '/checkpoints');
  return statistics?.latest?.completed ?? undefined;
}

/** Undefined until the job runs, since one that is still starting has no checkpoint settings either. */
export async function takesCheckpoints(job: LocalJob): Promise<boolean | undefined> {
  if ((await ask<{ state?: string }>(job, ''))?.state !== 'RUNNING') return undefined;
  const config = await ask<{ interval: number }>(job, '/checkpoints/config');
  return config !== undefined && !(config.interval >= NO_INTERVAL_MS);
}
