// Looks at the session cluster that a FlinkJob runs on, or is to run on.
import { flinkClusterAdapter } from '../../../apis/flinkoperator/adapter.ts';
import { componentName } from '../../../apis/flinkoperator/naming.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from '../../../apis/flinkoperator/resource.ts';
import { CONTROLLER_REVISIONS, PODS, SECRETS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { observeJob, unreachable, type QueryOptions } from '../client/observe.ts';
import { FlinkRest } from '../client/rest.ts';
import { readCluster, type Cluster } from '../cluster/adapter.ts';
import { lacksAvailability } from '../cluster/launched-config.ts';
import { nameClusterRevision, openRevision } from '../cluster/revision.ts';
import { markFaultyIfOverdue } from '../lifecycle/endpoint.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import type { RevisionState } from '../model/job-state.ts';
import { withoutNumber } from '../model/naming.ts';
import { isHighlyAvailable, savepointDirectoryOf } from '../model/properties.ts';
import { isAtLeast, parseVersion, type FlinkVersion } from '../model/version.ts';
import { addressOf, flinkContainerOf, startOf, type Pod } from '../pod-state.ts';

type SessionAddress = NonNullable<FlinkJobStatus['session']>;

export interface SessionCluster {
  name: string;
  /** Absent if there is no such session cluster. */
  spec?: ClusterModel;
  /** What its pods have, while that is not the FlinkCluster's spec. */
  outgoing?: ClusterModel;
  /** The revision that its pods have. */
  revision?: string;
  /** That of its JobManager. */
  lease?: RevisionState['lease'];
  /** Why no job can be submitted to it. */
  blockedBy?: Readiness;
  /** It waits for its jobs to stop. */
  isBeingReplaced?: boolean;
}

interface SessionObservation {
  report: JobManagerReport;
  rest: FlinkRest;
  /** Changes with the process behind `rest`. Read only when a submission or a loss is in question. */
  jobManager?: string;
}

function whyBlocked({ metadata, model: spec, state }: Cluster): Readiness | undefined {
  const name = `FlinkCluster ${metadata.name}`;
  if (!isAtLeast(spec.version, 1, 15))
    return stalled(
      'Unsupported',
      `${name} runs a Flink before 1.15, which cannot take a job exactly once; upgrade it`,
    );
  const { currentRevision, nextRevision } = state.revision ?? {};
  const isUp = state.phase === 'Running' || Boolean(state.components?.jobManager?.readyReplicas);
  return isUp && currentRevision === nextRevision && !metadata.deletionTimestamp
    ? undefined
    : reconciling('WaitingForCluster', `Waiting for the JobManager of ${name}`);
}

async function readOutgoing(cluster: Cluster, context: ReconcileContext): Promise<ClusterModel | undefined> {
  const { metadata, model: spec, state } = cluster;
  const name = state.revision?.currentRevision;
  // Only the record tells whether pods of this very spec ever learnt of high availability from a variable.
  if (!name || (withoutNumber(name) === nameClusterRevision(cluster) && !lacksAvailability(spec)))
    return undefined;
  for (const resource of [CONTROLLER_REVISIONS, SECRETS]) {
    const record = await context.read.get(resource, { namespace: metadata.namespace, name });
    const recorded = record && openRevision(cluster, [record], name)?.model;
    if (recorded) return recorded;
  }
  return undefined;
}

export async function findSession(
  { metadata: { namespace } }: FlinkJob,
  name: string,
  context: ReconcileContext,
): Promise<SessionCluster> {
  const found = await context.read.get<FlinkCluster>(FLINK_CLUSTERS, { namespace, name });
  if (!found) {
    const message = `FlinkCluster ${name} does not exist in namespace ${namespace}; create it, or correct spec.flinkCluster`;
    return { name, blockedBy: stalled('ClusterNotFound', message) };
  }
  const cluster = readCluster(flinkClusterAdapter, found);
  const spec = cluster.model;
  const { currentRevision, nextRevision, lease } = found.status?.revision ?? {};
  if (!spec.job) {
    const outgoing = await readOutgoing(cluster, context);
    // A spec that is being checked, or was refused or given up, has no pods and is getting none.
    const present = currentRevision === nextRevision ? (outgoing ?? spec) : spec;
    return {
      name,
      spec: present,
      outgoing,
      revision: currentRevision,
      lease,
      blockedBy: whyBlocked({ ...cluster, model: present }),
      isBeingReplaced: currentRevision !== nextRevision,
    };
  }
  const message = `FlinkCluster ${name} runs a job of its own; name a session cluster in spec.flinkCluster`;
  return { name, blockedBy: stalled('NotSessionCluster', message) };
}

export function addressOfSession(name: string, spec: ClusterModel): SessionAddress {
  const { major, minor } = spec.version;
  return {
    name,
    port: spec.jobManager.ports.rest,
    flinkVersion: `${major}.${minor}`,
    savepointsDir: savepointDirectoryOf(spec),
  };
}

export function versionAt(address: SessionAddress | undefined): FlinkVersion {
  return { major: 1, minor: 20, ...parseVersion(address?.flinkVersion ?? ''), source: 'stated' };
}

export async function observeSession(
  job: FlinkJob,
  {
    session,
    address,
    record,
    query,
    redactor,
  }: {
    session: SessionCluster;
    address: SessionAddress;
    record: JobRecord;
    query: QueryOptions;
    redactor: (text: string) => string;
  },
  context: ReconcileContext,
): Promise<SessionObservation> {
  const { namespace = '', deletionTimestamp } = job.metadata;
  const version = versionAt(address);
  const restAt = (pod?: Pod): FlinkRest => {
    const service = {
      namespace,
      name: componentName(address.name, 'jobmanager'),
      port: address.port,
      pod: addressOf(pod),
    };
    return new FlinkRest(context.callService, service, version, redactor);
  };
  if (record.job.state === 'Running' && session.spec && !deletionTimestamp) {
    const report = await observeJob(restAt(), record, query);
    if (report.type === 'answered' && report.job) return { report, rest: restAt() };
  }

  // Read fresh, since "the job is not there" is only true if no other JobManager still runs it.
  const labelSelector = `app in (flink,${address.name}),cluster=${address.name},component=jobmanager`;
  const live = (await context.read.list<Pod>(PODS, namespace, { labelSelector })).items.filter(startOf);
  const pod = live.find(({ metadata }) => !metadata.deletionTimestamp) ?? live[0];
  // One pod, because a jar is on the disk of the JobManager that took it.
  const rest = restAt(pod);
  if (live.length > 1 && !(session.spec && isHighlyAvailable(session.spec)))
    return { rest, report: unreachable(new Error('an old and a new JobManager are both running')) };
  const report = await observeJob(rest, record, query);
  return {
    rest,
    report:
      !pod && report.type === 'unreachable'
        ? { type: 'down' }
        : markFaultyIfOverdue(report, startOf(pod), Date.now()),
    jobManager: pod && `${pod.metadata.uid}/${flinkContainerOf(pod)?.restartCount}`,
  };
}
