// Reads the jobs that are on a session cluster.
import { hasCode } from '../../../kube/errors.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { observeActiveJobs } from '../client/observe.ts';
import type { FlinkRest } from '../client/rest.ts';
import { mutualTlsKeyOf } from '../model/properties.ts';
import type { SessionJobSource, SessionJobSummary } from './adapter.ts';
import { liveJobManager } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import { deletionWaitOf } from './session-deletion.ts';

type Context = Pick<ReconcileContext, 'read'> & { sessionJobSource?: SessionJobSource };

export async function listSessionJobs(
  namespace: string | undefined,
  { read, sessionJobSource: source }: Context,
): Promise<SessionJobSummary[]> {
  if (!source) return [];
  try {
    const { items } = await read.list(source.resource, namespace, {});
    return items.map((job) => source.summarize(job));
  } catch (error) {
    if (hasCode(error, 404)) return [];
    throw error;
  }
}

/** Adds the jobs that a deleted session cluster waits for. */
export async function withAwaitedJobs(
  seen: ClusterObservation,
  rest: FlinkRest,
  context: Context,
): Promise<ClusterObservation> {
  const { cluster, assessment, launch } = seen;
  const wait = cluster.metadata.deletionTimestamp && deletionWaitOf(cluster);
  if (!wait) return seen;
  const canAsk = wait.forOtherJobs && liveJobManager(launch) && !mutualTlsKeyOf(assessment.running);
  return {
    ...seen,
    sessionJobs: await listSessionJobs(cluster.metadata.namespace, context),
    report: canAsk ? await observeActiveJobs(rest) : seen.report,
  };
}
