// Asks Flink about checkpoints, through the API server's proxy.
import type { Checkpoint } from '../../contracts/report.ts';
import type { KubeClient } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { routeThroughApiServer, type ServiceReply } from '../../kube/service-route.ts';
import { redact } from '../../schema/secrets/redact.ts';
import { checkpointIn, unknownCheckpoint } from '../checkpoint.ts';
import type { JobLocation } from '../workload.ts';
import type { ReportSource } from './source.ts';

const TIMEOUT_MS = 4000;
/** Reads at once for each cluster. The limit is not shared, so a cluster that hangs delays no other. */
export const CONCURRENCY = 8;

function refusalIn({ statusCode, text }: ServiceReply, { namespace, member }: JobLocation): Checkpoint {
  const where = member ? ` of ${member}` : '';
  if (statusCode === 403)
    return unknownCheckpoint(
      `To ask Flink, you need "get" on services/proxy in namespace ${namespace}${where}`,
    );
  if (statusCode === 404 && /Checkpointing (is not|has not been) enabled/.test(text))
    return { state: 'Disabled' };
  if (statusCode === 404)
    return unknownCheckpoint(
      `The job or its JobManager's Service is not in namespace ${namespace}${where} just now`,
    );
  return unknownCheckpoint(`The JobManager does not answer: the API server${where} gave HTTP ${statusCode}`);
}

/** A user who may not read the session cluster is not shown what might quote its secrets. */
async function withoutSessionSecrets(
  checkpoint: Checkpoint,
  { namespace, session }: JobLocation,
  client: KubeClient,
): Promise<Checkpoint> {
  if (!session || !checkpoint.message || checkpoint.state === 'Unknown') return checkpoint;
  const cluster = await client
    .get(session.resource, { namespace, name: session.name })
    .catch(() => undefined);
  const message = cluster
    ? redact([cluster], checkpoint.message)
    : "A checkpoint has failed; see the JobManager's log";
  return { ...checkpoint, message };
}

export class CheckpointReader {
  readonly #source: ReportSource;
  /** Checkpoint settings by job id. A job's settings never change, so they are read once. */
  readonly #configs = new Map<string, unknown>();

  constructor(source: ReportSource) {
    this.#source = source;
  }

  /** A hub has no proxy to its members, and their tokens on it are not ours to use. */
  routeTo({ isOnHub, member, jobId }: JobLocation): KubeClient | Checkpoint {
    // The job id goes into a URL, and anyone who may write the status can choose it.
    if (!/^[0-9a-f]{32}$/.test(jobId)) return unknownCheckpoint('Its status has no valid job id');
    if (!isOnHub) return this.#source.client;
    if (!member) return unknownCheckpoint('It runs in a member, and only its binding says in which');
    return (
      this.#source.members.get(member) ??
      unknownCheckpoint(
        `Add --member-context ${member}=CONTEXT with your own context for it: a hub cannot ask Flink in ${member}`,
      )
    );
  }

  /** Never fails: an answer that cannot be had is `Unknown`, with the cause. */
  async read(location: JobLocation, client: KubeClient): Promise<Checkpoint> {
    const { namespace, service: name, port, isTls, jobId } = location;
    const ask = (path: string): Promise<ServiceReply> =>
      routeThroughApiServer(client)(
        { namespace, name, port, isTls },
        { method: 'GET', path: `/jobs/${jobId}/${path}`, timeoutMs: TIMEOUT_MS },
      );
    try {
      if (!this.#configs.has(jobId)) {
        const config = await ask('checkpoints/config');
        if (config.statusCode !== 200) return refusalIn(config, location);
        this.#configs.set(jobId, JSON.parse(config.text));
      }
      const statistics = await ask('checkpoints');
      if (statistics.statusCode !== 200) return refusalIn(statistics, location);
      const checkpoint = checkpointIn(JSON.parse(statistics.text), this.#configs.get(jobId), Date.now());
      return await withoutSessionSecrets(checkpoint, location, client);
    } catch (error) {
      // A JSON parser's message would quote the answer, which may hold a secret.
      const cause = error instanceof SyntaxError ? 'its answer is not JSON' : messageOf(error);
      return unknownCheckpoint(`Cannot ask the JobManager: ${cause}`);
    }
  }

  keepOnly(jobIds: ReadonlySet<string>): void {
    for (const jobId of this.#configs.keys()) if (!jobIds.has(jobId)) this.#configs.delete(jobId);
  }
}
