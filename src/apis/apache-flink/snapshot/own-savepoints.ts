// Keeps a FlinkStateSnapshot for each savepoint in a job's history. They have no owner, and outlive the job.
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import type { JobState } from '../../../engines/flink/model/job-state.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { hasCode, messageOf } from '../../../kube/errors.ts';
import type { Environment, Reconciler } from '../../../runtime/controller/reconciler.ts';
import { MAX_RETRY_MS } from '../../../runtime/controller/pass-runner.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { readOperatorKeys, type OperatorSettings } from '../operator-keys.ts';
import { triggerTypeOf } from '../status/job-status.ts';
import type { SessionJobStatus } from '../status/schema.ts';
import { TRIGGER_LABEL } from './index.ts';
import { FLINK_STATE_SNAPSHOTS, type FlinkStateSnapshot } from './schema.ts';

type Job = KubeObject & { status?: SessionJobStatus };
type Savepoint = NonNullable<JobState['savepointHistory']>[number];

const nameOf = ({ metadata }: Job, { reason, time = '' }: Savepoint): string =>
  `${metadata.name}-savepoint-${triggerTypeOf(reason).toLowerCase()}-${Date.parse(time) || 0}`;

function renderSnapshot(job: Job, savepoint: Savepoint, keys: OperatorSettings): FlinkStateSnapshot {
  const { apiVersion, kind } = FLINK_STATE_SNAPSHOTS;
  const { namespace, name } = job.metadata;
  return {
    apiVersion,
    kind,
    metadata: {
      namespace,
      name: nameOf(job, savepoint),
      labels: { [TRIGGER_LABEL]: triggerTypeOf(savepoint.reason) },
    },
    spec: {
      jobReference: { kind: job.kind as 'FlinkDeployment' | 'FlinkSessionJob', name },
      savepoint: {
        path: savepoint.location,
        alreadyExists: true,
        formatType: job.status?.spillway?.savepoint?.formatType === 'NATIVE' ? 'NATIVE' : 'CANONICAL',
        disposeOnDelete: keys['savepoint.dispose-on-delete'],
      },
    },
  };
}

const ignoring =
  (code: number) =>
  (error: unknown): undefined => {
    if (!hasCode(error, code)) throw error;
  };

/** The job's lifecycle decides what becomes of the files, so the resource goes without them. */
async function prune(client: KubeClient, namespace: string | undefined, name: string): Promise<void> {
  const patch = { spec: { savepoint: { disposeOnDelete: false } } };
  const found = await client.patch(FLINK_STATE_SNAPSHOTS, { namespace, name }, patch).catch(ignoring(404));
  if (found) await client.delete(FLINK_STATE_SNAPSHOTS, found.metadata).catch(ignoring(404));
}

/**
 * Adds this to a job's reconciler. The job's status lists the names that have been dealt with, so a settled job
 * costs no request, and a snapshot that somebody deletes stays deleted.
 */
export function recordingSavepoints<T extends Job>(
  reconciler: Reconciler<T>,
  { client, log }: Environment,
  readConfiguration: (job: T) => Properties | Promise<Properties>,
): Reconciler<T> {
  async function record(job: T): Promise<string[]> {
    // Only what is stored counts: a savepoint's time, and so its name, is not fixed before.
    const { job: { savepointHistory = [] } = {}, snapshots: known = [] } = job.status?.spillway ?? {};
    const names = savepointHistory.map((savepoint) => nameOf(job, savepoint));
    const added = savepointHistory.filter((savepoint) => !known.includes(nameOf(job, savepoint)));
    const expired = known.filter((name) => !names.includes(name) && !/-manual-\d+$/.test(name));
    const keys =
      added.length + expired.length > 0 ? readOperatorKeys(await readConfiguration(job)) : undefined;
    if (!keys?.['snapshot.resource.enabled']) return names;
    for (const savepoint of added)
      await client.create(FLINK_STATE_SNAPSHOTS, renderSnapshot(job, savepoint, keys)).catch(ignoring(409));
    for (const name of keys['savepoint.cleanup.enabled'] ? expired : [])
      await prune(client, job.metadata.namespace, name);
    return names;
  }

  return {
    ...reconciler,
    async reconcile(job, context) {
      const result = await reconciler.reconcile(job, context);
      const status: SessionJobStatus | undefined = result.status;
      if (!status?.spillway) return result;
      try {
        const names = await record(job);
        const spillway = { ...status.spillway, snapshots: names.length > 0 ? names : undefined };
        return { ...result, status: { ...status, spillway } };
      } catch (error) {
        // A record that cannot be made must not hold the job up.
        const { namespace, name } = job.metadata;
        log.warn({ namespace, name, error: messageOf(error) }, 'cannot record a savepoint; retrying');
        return { ...result, requeueAfterMs: result.requeueAfterMs ?? MAX_RETRY_MS };
      }
    },
  };
}
