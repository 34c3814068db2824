// Reads the session cluster that a job runs on, or is to run on.
import { CONTROLLER_REVISIONS, SECRETS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { JobMetrics } from '../client/metrics.ts';
import { readCluster, type ParsedCluster, type ClusterResource } from '../cluster/adapter.ts';
import { lacksAvailability } from '../cluster/launched-config.ts';
import { nameClusterRevision, openRevision } from '../cluster/revision.ts';
import { deletionWaitOf } from '../cluster/session-deletion.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import type { RevisionState } from '../model/job-state.ts';
import { withoutNumber } from '../model/naming.ts';
import { restPortOf, savepointDirectoryOf } from '../model/properties.ts';
import type { SessionAddress } from '../model/session-job.ts';
import { isAtLeast, parseVersion, type FlinkVersion } from '../model/version.ts';
import type { SessionHost, SessionJob } from './adapter.ts';
import { JarCache } from './jar-cache.ts';

export interface SessionCluster {
  name: string;
  /** Absent if there is no such session cluster. */
  model?: ClusterModel;
  /** What the cluster's pods were launched with, while its spec says something else. */
  outgoing?: ClusterModel;
  /** The revision that its pods have. */
  revision?: string;
  /** Its JobManager's lease. */
  lease?: RevisionState['lease'];
  /** Why no job can be submitted to it. */
  blockedBy?: Readiness;
  /** The cluster waits for its jobs to stop, so that it can replace its pods. */
  isBeingReplaced?: boolean;
}

/** What a pass over a session job may use, besides the runtime's own. */
export interface SessionJobContext extends ReconcileContext {
  host: SessionHost;
  jarCache: JarCache;
  jobMetrics: JobMetrics;
  findSession: typeof findSession;
}

function whyBlocked(cluster: ParsedCluster): Readiness | undefined {
  const { kind, metadata, model, state } = cluster;
  const name = `${kind} ${metadata.name}`;
  if (!isAtLeast(model.version, 1, 15))
    return stalled(
      'Unsupported',
      `${name} runs a Flink before 1.15, which cannot take a job exactly once; upgrade it`,
    );
  const { currentRevision, nextRevision } = state.revision ?? {};
  const isUp = state.phase === 'Running' || Boolean(state.components?.jobManager?.readyReplicas);
  // A deleted cluster that waits for its jobs may stay for a long time.
  const isLeaving = metadata.deletionTimestamp && !deletionWaitOf(cluster);
  return isUp && currentRevision === nextRevision && !isLeaving
    ? undefined
    : reconciling('WaitingForCluster', `Waiting for the JobManager of ${name}`);
}

async function readOutgoing(
  cluster: ParsedCluster,
  context: ReconcileContext,
): Promise<ClusterModel | undefined> {
  const { metadata, model, state } = cluster;
  const name = state.revision?.currentRevision;
  // Only the record tells whether pods of this very spec ever learnt of high availability from a variable.
  if (!name || (withoutNumber(name) === nameClusterRevision(cluster) && !lacksAvailability(model)))
    return undefined;
  for (const resource of [CONTROLLER_REVISIONS, SECRETS]) {
    const record = await context.read.get(resource, { namespace: metadata.namespace, name });
    const recorded = record && openRevision(cluster, [record], name)?.model;
    if (recorded) return recorded;
  }
  return undefined;
}

export async function findSession(
  job: SessionJob,
  name: string,
  context: SessionJobContext,
): Promise<SessionCluster> {
  const { namespace } = job.metadata;
  const { resource } = context.host;
  const field = fieldName(job.model.fields.cluster);
  const found = await context.read.get<ClusterResource>(resource, { namespace, name });
  if (!found) {
    const message = `${resource.kind} ${name} does not exist in namespace ${namespace}; create it, or correct ${field}`;
    return { name, blockedBy: stalled('ClusterNotFound', message) };
  }
  const cluster = readCluster(context.host, found);
  const { model, state } = cluster;
  const { currentRevision, nextRevision, lease } = state.revision ?? {};
  if (!model.job) {
    const outgoing = await readOutgoing(cluster, context);
    // A spec that is being checked, or was refused or given up, has no pods and is getting none.
    const present = currentRevision === nextRevision ? (outgoing ?? model) : model;
    return {
      name,
      model: present,
      outgoing,
      revision: currentRevision,
      lease,
      blockedBy: whyBlocked({ ...cluster, model: present }),
      isBeingReplaced: currentRevision !== nextRevision,
    };
  }
  const message = `${resource.kind} ${name} runs a job of its own; name a session cluster in ${field}`;
  return { name, blockedBy: stalled('NotSessionCluster', message) };
}

export function addressOfSession(name: string, model: ClusterModel): SessionAddress {
  const { major, minor } = model.version;
  return {
    name,
    ...restPortOf(model),
    flinkVersion: `${major}.${minor}`,
    savepointsDir: savepointDirectoryOf(model),
  };
}

export function versionAt(address: SessionAddress | undefined): FlinkVersion {
  return { major: 1, minor: 20, ...parseVersion(address?.flinkVersion ?? ''), source: 'stated' };
}
