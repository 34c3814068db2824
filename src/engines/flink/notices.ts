import type { Notice } from '../../runtime/events.ts';
import type { ClusterStatus, SavepointStatus } from './model/status.ts';

const normal = (reason: string, message: string): Notice => ({ type: 'Normal', reason, message });
const warning = (reason: string, message: string): Notice => ({ type: 'Warning', reason, message });

function launchNotice(before: ClusterStatus, after: ClusterStatus): Notice {
  const job = after.components?.job;
  const origin = job?.fromSavepoint ? `from ${job.fromSavepoint}` : 'with empty state';
  const message = `revision ${after.revision?.currentRevision}${job ? `: job ${job.id}, ${origin}` : ''}`;
  if (!before.revision?.launchId) return normal('Creating', `Creating ${message}`);
  const dropsState = job && !job.fromSavepoint && before.components?.job?.cancelledForUpdate;
  return (dropsState ? warning : normal)('Updating', `Updating to ${message}`);
}

function savepointNotice(
  { state, jobID, directory, message }: SavepointStatus,
  location: string | undefined,
): Notice {
  if (state === 'InProgress')
    return normal('SavepointTriggered', `Stopping job ${jobID} with a savepoint in ${directory}`);
  if (state === 'Succeeded')
    return normal('SavepointCreated', `Job ${jobID} stopped with savepoint ${location}`);
  return warning('SavepointFailed', `The savepoint of job ${jobID} failed: ${message}`);
}

/** The steps of the cluster's own story that lie between two statuses. */
export function* noticesOf(before: ClusterStatus, after: ClusterStatus): Generator<Notice> {
  const { savepoint } = after;
  const job = after.components?.job;
  if (
    savepoint &&
    (savepoint.state !== before.savepoint?.state || savepoint.attempt !== before.savepoint?.attempt)
  ) {
    yield savepointNotice(savepoint, job?.savepointLocation);
  }
  if (job?.cancelledForUpdate && !before.components?.job?.cancelledForUpdate) {
    yield normal('Cancelling', `Cancelling job ${job.id} without a savepoint, to upgrade it`);
  }
  const [from, to] = [before, after].map((status) => status.components?.taskManager?.replicas);
  if (after.revision?.launchId !== before.revision?.launchId) yield launchNotice(before, after);
  else if (from && to && from !== to) yield normal('Scaling', `Scaling from ${from} to ${to} TaskManagers`);
}
