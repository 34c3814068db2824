// What a guard asks the JobManager in its own pod.
import http from 'node:http';
import { json } from 'node:stream/consumers';

const TIMEOUT_MS = 5000;
/** Flink reports the largest long as the interval of a job that takes no checkpoints. */
export const NO_INTERVAL_MS = 2 ** 62;

export interface LocalJob {
  restPort: number;
  jobId: string;
}

async function get(
  client: Pick<typeof http, 'get'>,
  port: number,
  path: string,
): Promise<http.IncomingMessage> {
  // No certificate names the loopback address, and nothing else can answer there.
  const options = {
    host: '127.0.0.1',
    port,
    path,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  return new Promise((resolve, reject) => client.get(options, resolve).on('error', reject));
}

/** Reads one of the job's REST resources. Undefined for a 404. */
async function ask<T>({ restPort, jobId }: LocalJob, resource: string): Promise<T | undefined> {
  const path = `/jobs/${jobId}${resource}`;
  let reply = await get(http, restPort, path);
  // A JobManager with TLS answers a plain request with a redirect.
  if (reply.headers.location?.startsWith('https:')) {
    reply.destroy();
    reply = await get(await import('node:https'), restPort, path);
  }
  const body = (await json(reply)) as T;
  if (reply.statusCode === 404) return undefined;
  if (reply.statusCode !== 200) throw new Error(`The JobManager answered ${reply.statusCode}`);
  return body;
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
