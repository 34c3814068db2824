// How `spillway status` and the dashboard show a Flink cluster and a session job, of any API.
import type { Presenter, StatusEvent } from '../../contracts/presenter.ts';
import type { Job, Savepoint } from '../../contracts/report.ts';
import { readCluster, type ClusterAdapter, type ClusterResource } from './cluster/adapter.ts';
import { launchNumber } from './lifecycle/record.ts';
import type { ClusterState } from './model/cluster-state.ts';
import type { JobState } from './model/job-state.ts';
import type { SessionJobState } from './model/session-job.ts';
import {
  readSessionJob,
  type SessionHost,
  type SessionJobAdapter,
  type SessionJobResource,
} from './session-job/adapter.ts';
import { restPortOf } from './model/properties.ts';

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

function* collectStatusEvents({
  job = {},
  revision,
  savepoint,
}: ClusterState | SessionJobState): Generator<StatusEvent> {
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

const runningJobId = (job: JobState | undefined): string | undefined =>
  job?.state === 'Running' ? job.id : undefined;

export function clusterPresenter<T extends ClusterResource>(adapter: ClusterAdapter<T>): Presenter<T> {
  return {
    details(resource) {
      const { model, state } = readCluster(adapter, resource);
      const { taskManager } = state.components ?? {};
      return {
        image: model.image.name,
        replicas: taskManager && { ready: taskManager.readyReplicas ?? 0, wanted: taskManager.replicas ?? 0 },
        job: model.job && jobOf(state.job),
      };
    },
    statusEvents: (resource) => [...collectStatusEvents(adapter.readState(resource))],
    jobAddress(resource) {
      const jobId = runningJobId(adapter.readState(resource).job);
      if (!jobId || !resource.spec) return undefined;
      const model = adapter.toModel(resource, resource.spec);
      return { service: model.naming.services.rest, ...restPortOf(model), jobId };
    },
  };
}

export function sessionJobPresenter<T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
  host: SessionHost,
): Presenter<T> {
  return {
    details(resource) {
      const { model, state } = readSessionJob(adapter, resource);
      return { cluster: state.session?.name ?? model.cluster, job: jobOf(state.job) };
    },
    statusEvents: (resource) => [...collectStatusEvents(adapter.readState(resource))],
    jobAddress(resource) {
      const { job, session } = adapter.readState(resource);
      const jobId = runningJobId(job);
      if (!jobId || !session) return undefined;
      return {
        service: host.locateJobManager(session.name).service,
        port: session.port,
        isTls: session.isTls,
        jobId,
        session: { resource: host.resource, name: session.name },
      };
    },
  };
}
