// Gives a FlinkCluster back to its former operator. With no revision in its status, that operator takes the present
// spec for the one that runs, so it begins no upgrade.
import { blocker, difference } from '../../contracts/former-operator.ts';
import type { HandBack, MigrationContext, ObjectEdit } from '../../contracts/former-operator.ts';
import { isNative } from '../../engines/flink/model/cluster.ts';
import type { JobState } from '../../engines/flink/model/job-state.ts';
import * as kinds from '../../kube/resources.ts';
import { isOwnedBy } from '../../runtime/children/ownership.ts';
import type { FlinkCluster } from './resource.ts';
import type { FlinkClusterStatus } from './status.ts';
import { toModel } from './to-model.ts';

/** Revisions stay: after another migration, launches must be numbered above those in the checkpoint store. */
const LAUNCH_KINDS = [kinds.STATEFUL_SETS, kinds.DEPLOYMENTS, kinds.JOBS, kinds.CONFIG_MAPS];

async function planDeletions(cluster: FlinkCluster, read: MigrationContext['read']): Promise<ObjectEdit[]> {
  const edits: ObjectEdit[] = [];
  for (const resource of LAUNCH_KINDS) {
    const { items } = await read.list(resource, cluster.metadata.namespace, {});
    edits.push(...items.filter((live) => isOwnedBy(live, cluster)).map((live) => ({ resource, live })));
  }
  return edits;
}

/** For pods that the other operator can manage as they are. */
function statusAsIs({ status = {} }: FlinkCluster, saved: FlinkCluster | undefined): FlinkClusterStatus {
  const { revision, currentRevision, nextRevision, ...former } = saved?.status ?? {};
  const { id, savepointLocation, savepointTime, savepointGeneration } = status.components?.job ?? {};
  const job = former.components?.job && {
    ...former.components.job,
    id,
    savepointLocation,
    savepointTime,
    savepointGeneration,
  };
  return { ...former, state: former.state ?? 'Creating', components: { ...former.components, job } };
}

/** For a job that has ended. The other operator starts a `Pending` job from its last savepoint. */
function describeEnded({ spec, status }: FlinkCluster, job: JobState): HandBack {
  const { restorePoint, savepointGeneration, completionTime } = job;
  const path = restorePoint?.path;
  if (!path && restorePoint?.type !== 'Finished')
    return {
      remarks: [blocker('its job has left no state to go on from; restore and suspend it under Spillway')],
    };
  const isResumed =
    job.state === 'Cancelled' &&
    status?.savepoint?.triggerReason === 'job cancel' &&
    status.control?.name !== 'job-cancel' &&
    !spec.job?.cancelRequested;
  const message = isResumed
    ? `its job will start from ${path}`
    : spec.job?.cancelRequested
      ? 'its job stays cancelled, and the other operator cannot resume it; for it to run, first remove spec.job.cancelRequested'
      : `its job stays ${job.state}`;
  const ending = isResumed ? { state: 'Pending' } : { state: job.state, completionTime };
  const record = {
    ...ending,
    savepointLocation: path,
    savepointTime: restorePoint?.time,
    savepointGeneration,
  };
  return {
    remarks: [difference(message)],
    status: {
      state: isResumed ? 'Creating' : 'Stopped',
      components: { job: { ...record, finalSavepoint: Boolean(path) } },
    },
  };
}

export async function handBack(
  cluster: FlinkCluster,
  saved: FlinkCluster | undefined,
  read: MigrationContext['read'],
): Promise<HandBack> {
  const { metadata, spec, status = {} } = cluster;
  const { currentRevision, nextRevision, launchId, adopted } = status.revision ?? {};
  const job = status.components?.job;
  if (isNative(toModel(cluster, spec)))
    return {
      remarks: [
        blocker('a native cluster cannot be given back; stop its job with a savepoint, and delete it'),
      ],
    };

  const isAsFound = adopted === launchId && job?.state === saved?.status?.components?.job?.state;
  if (!job || isAsFound) {
    if (currentRevision !== nextRevision || status.observedGeneration !== metadata.generation)
      return { remarks: [blocker('Spillway has not applied its last edit; let it finish')] };
    return {
      remarks: job ? [] : [difference('any FlinkJobs on it run on, with no operator')],
      status: statusAsIs(cluster, saved),
    };
  }
  if (!['Cancelled', 'Succeeded', 'Failed'].includes(job.state ?? '')) {
    const message =
      'the other operator cannot take over a job that Spillway has launched; run spillway suspend, stop Spillway, and remove spec.job.cancelRequested';
    return { remarks: [blocker(message)] };
  }
  return {
    ...describeEnded(cluster, job),
    edits: await planDeletions(cluster, read),
  };
}
