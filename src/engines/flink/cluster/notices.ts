import type { Notice } from '../../../runtime/events.ts';
import { normal, noticesBetween } from '../job/story.ts';
import type { ClusterStatus } from '../model/status.ts';
import { controlNotices } from './control.ts';
import { recordOf } from './plan.ts';

/** The steps of the cluster's own story that lie between two statuses. */
export function* noticesOf(before: ClusterStatus, after: ClusterStatus): Generator<Notice> {
  yield* noticesBetween(
    { revision: before.revision, record: recordOf(before) },
    { revision: after.revision, record: recordOf(after) },
  );
  if (before.revision?.launchId) yield* controlNotices(before.control, after.control);
  const [from, to] = [before, after].map((status) => status.components?.taskManager?.replicas);
  const isSameLaunch = after.revision?.launchId === before.revision?.launchId;
  if (isSameLaunch && from && to && from !== to)
    yield normal('Scaling', `Scaling from ${from} to ${to} TaskManagers`);
}
