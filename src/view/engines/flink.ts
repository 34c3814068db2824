import { numberOf } from '../../engines/flink/job/record.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from '../../engines/flink/model/cluster.ts';
import { FLINK_JOBS, type FlinkJob } from '../../engines/flink/model/flink-job.ts';
import type { JobStatus, RevisionStatus, SavepointStatus } from '../../engines/flink/model/job-fields.ts';
import { withOneMode } from '../../engines/flink/model/mode.ts';
import { componentName } from '../../engines/flink/model/naming.ts';
import type { JobAddress, Lens, Memory } from '../lens.ts';
import type { Job, Savepoint } from '../model.ts';

function savepointsOf({ savepointHistory = [], savepointLocation, savepointTime }: JobStatus): Savepoint[] {
  const kept = savepointHistory.map(({ location, time, reason }) => ({ path: location, time, reason }));
  // Another operator's status has only the last one.
  const isListed = !savepointLocation || kept.some(({ path }) => path === savepointLocation);
  return [...(isListed ? [] : [{ path: savepointLocation, time: savepointTime }]), ...kept.reverse()];
}

function jobOf(job: JobStatus = {}): Job {
  return {
    id: job.id,
    state: job.state ?? 'Pending',
    startTime: job.startTime,
    restarts: job.restartCount ?? 0,
    restoredFrom: job.fromSavepoint,
    savepoints: savepointsOf(job),
  };
}

function* memoriesOf(
  job: JobStatus = {},
  { revision, savepoint }: { revision?: RevisionStatus; savepoint?: SavepointStatus } = {},
): Generator<Memory> {
  for (const { path, time, reason } of savepointsOf(job).reverse()) {
    const message = `Took savepoint ${path}${reason ? ` (${reason})` : ''}`;
    const isToldBy: Memory['isToldBy'] = (event) =>
      event.reason === 'SavepointCreated' && event.message.includes(path);
    if (time) yield { time, type: 'Normal', reason: 'SavepointCreated', message, isToldBy };
  }
  if (savepoint?.requestTime && savepoint.state?.endsWith('Failed'))
    yield {
      time: savepoint.requestTime,
      type: 'Warning',
      reason: 'SavepointFailed',
      message: savepoint.message ?? 'The savepoint failed',
      isToldBy: ({ reason }) => reason === 'SavepointFailed',
    };
  const { deployTime, id = '', fromSavepoint } = job;
  if (deployTime)
    yield {
      time: deployTime,
      type: 'Normal',
      reason: 'Launched',
      message: `Launched revision ${numberOf(revision?.currentRevision)} as job ${id}${fromSavepoint ? `, from ${fromSavepoint}` : ''}`,
      isToldBy: ({ message }) => message.includes(`: job ${id}`),
    };
}

function addressOf(job: JobStatus | undefined, cluster: string, port = 8081): JobAddress | undefined {
  if (job?.state !== 'Running' || !job.id) return undefined;
  return { service: componentName(cluster, 'jobmanager'), port, jobId: job.id };
}

const flinkCluster: Lens<FlinkCluster> = {
  kind: FLINK_CLUSTERS.kind,
  particulars({ spec, status }) {
    const { taskManager, job } = status?.components ?? {};
    return {
      image: spec.image.name,
      replicas: taskManager && { ready: taskManager.readyReplicas ?? 0, wanted: taskManager.replicas ?? 0 },
      job: withOneMode(spec).job && jobOf(job),
    };
  },
  memories: ({ status }) => [...memoriesOf(status?.components?.job, status)],
  jobAddress: ({ metadata, spec, status }) =>
    spec && addressOf(status?.components?.job, metadata.name, spec.jobManager?.ports?.ui),
};

const flinkJob: Lens<FlinkJob> = {
  kind: FLINK_JOBS.kind,
  particulars: ({ spec, status }) => ({
    cluster: status?.session?.name ?? spec.flinkCluster,
    job: jobOf(status?.job),
  }),
  memories: ({ status }) => [...memoriesOf(status?.job, status)],
  jobAddress({ status: { job, session } = {} }) {
    const address = session && addressOf(job, session.name, session.port);
    return address && { ...address, session: session.name };
  },
};

export const FLINK_LENSES: Lens[] = [flinkCluster, flinkJob];
