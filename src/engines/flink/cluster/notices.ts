import type { EventInput } from '../../../runtime/status/events.ts';
import { normal, eventsBetween } from '../lifecycle/conditions.ts';
import type { ClusterStatus } from '../model/status.ts';
import { controlEvents } from './control.ts';
import { recordOf } from './plan.ts';

/** The steps of the cluster's own story that lie between two statuses. */
export function* eventsFor(before: ClusterStatus, after: ClusterStatus): Generator<EventInput> {
  yield* eventsBetween(
    { revision: before.revision, record: recordOf(before) },
    { revision: after.revision, record: recordOf(after) },
  );
  if (before.revision?.launchId) yield* controlEvents(before.control, after.control);
  const [from, to] = [before, after].map((status) => status.components?.taskManager?.replicas);
  const isSameLaunch = after.revision?.launchId === before.revision?.launchId;
  if (isSameLaunch && from && to && from !== to)
    yield normal('Scaling', `Scaling from ${from} to ${to} TaskManagers`);
}
