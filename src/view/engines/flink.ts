import { componentName } from '../../apis/flinkoperator/naming.ts';
import { withOneMode } from '../../apis/flinkoperator/normalize.ts';
import type { FlinkCluster } from '../../apis/flinkoperator/resource.ts';
import type { JobAddress, Presenter, StatusEvent } from '../../contracts/presenter.ts';
import type { Job, Savepoint } from '../../contracts/report.ts';
import { launchNumber } from '../../engines/flink/lifecycle/record.ts';
import type { FlinkJob } from '../../engines/flink/model/flink-job.ts';
import type { JobState, RevisionState, SavepointState } from '../../engines/flink/model/job-state.ts';

function savepointsOf({ savepointHistory = [], savepointLocation, savepointTime }: JobState): Savepoint[] {
  const kept = savepointHistory.map(({ location, time, reason }) => ({ path: location, time, reason }));
  // Another operator's status has only the last one.
  const isListed = !savepointLocation || kept.some(({ path }) => path === savepointLocation);
  return [...(isListed ? [] : [{ path: savepointLocation, time: savepointTime }]), ...kept.reverse()];
}

function jobOf(job: JobState = {}): Job {
  return {
    id: job.id,
    state: job.state ?? 'Pending',
    startTime: job.startTime,
    restarts: job.restartCount ?? 0,
    restoredFrom: job.fromSavepoint,
    savepoints: savepointsOf(job),
  };
}

function* collectStatusEvents(
  job: JobState = {},
  { revision, savepoint }: { revision?: RevisionState; savepoint?: SavepointState } = {},
): Generator<StatusEvent> {
  for (const { path, time, reason } of savepointsOf(job).reverse()) {
    const message = `Took savepoint ${path}${reason ? ` (${reason})` : ''}`;
    const isSameAs: StatusEvent['isSameAs'] = (event) =>
      event.reason === 'SavepointCreated' && event.message.includes(path);
    if (time) yield { time, type: 'Normal', reason: 'SavepointCreated', message, isSameAs };
  }
  if (savepoint?.requestTime && savepoint.state?.endsWith('Failed'))
    yield {
      time: savepoint.requestTime,
      type: 'Warning',
      reason: 'SavepointFailed',
      message: savepoint.message ?? 'The savepoint failed',
      isSameAs: ({ reason }) => reason === 'SavepointFailed',
    };
  const { deployTime, id = '', fromSavepoint } = job;
  if (deployTime)
    yield {
      time: deployTime,
      type: 'Normal',
      reason: 'Launched',
      message: `Launched revision ${launchNumber(revision?.currentRevision)} as job ${id}${fromSavepoint ? `, from ${fromSavepoint}` : ''}`,
      isSameAs: ({ message }) => message.includes(`: job ${id}`),
    };
}

function addressOf(job: JobState | undefined, cluster: string, port = 8081): JobAddress | undefined {
  if (job?.state !== 'Running' || !job.id) return undefined;
  return { service: componentName(cluster, 'jobmanager'), port, jobId: job.id };
}

export const flinkClusterPresenter: Presenter<FlinkCluster> = {
  details({ spec, status }) {
    const { taskManager, job } = status?.components ?? {};
    return {
      image: spec.image.name,
      replicas: taskManager && { ready: taskManager.readyReplicas ?? 0, wanted: taskManager.replicas ?? 0 },
      job: withOneMode(spec).job && jobOf(job),
    };
  },
  statusEvents: ({ status }) => [...collectStatusEvents(status?.components?.job, status)],
  jobAddress: ({ metadata, spec, status }) =>
    spec && addressOf(status?.components?.job, metadata.name, spec.jobManager?.ports?.ui),
};

export const flinkJobPresenter: Presenter<FlinkJob> = {
  details: ({ spec, status }) => ({
    cluster: status?.session?.name ?? spec.flinkCluster,
    job: jobOf(status?.job),
  }),
  statusEvents: ({ status }) => [...collectStatusEvents(status?.job, status)],
  jobAddress({ status: { job, session } = {} }) {
    const address = session && addressOf(job, session.name, session.port);
    return address && { ...address, session: session.name };
  },
};
