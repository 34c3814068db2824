// Builds a workload's timeline from its Events and its status.
import { timestamp } from '../schema/conditions.ts';
import type { KubeObject } from '../schema/object.ts';
import type { StatusEvent } from '../contracts/presenter.ts';
import type { TimelineEvent } from '../contracts/report.ts';

export interface KubeEvent extends KubeObject {
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string | null;
}

const MAX_ENTRIES = 50;

const versionOf = ({ metadata }: KubeObject): number => Number(metadata.resourceVersion);

function toTimelineEvent({
  metadata,
  type,
  reason = '',
  message = '',
  count = 1,
  lastTimestamp,
}: KubeEvent): TimelineEvent {
  return {
    time: lastTimestamp ?? metadata.creationTimestamp ?? '',
    type: type === 'Warning' ? 'Warning' : 'Normal',
    reason,
    message,
    count: count > 1 ? count : undefined,
  };
}

/** Events, and what status remembers of those that have expired or are in another cluster. Newest first. */
export function buildTimeline(events: KubeEvent[], statusEvents: StatusEvent[]): TimelineEvent[] {
  // Times are in whole seconds, so the order of writing breaks ties.
  const recorded = events.toSorted((a, b) => versionOf(a) - versionOf(b)).map(toTimelineEvent);
  const statusOnly = statusEvents
    .filter((statusEvent) => !recorded.some((event) => statusEvent.isSameAs?.(event)))
    .map(({ time, type, reason, message }) => ({ time, type, reason, message }));
  return [...statusOnly, ...recorded]
    .filter(({ time }) => !Number.isNaN(Date.parse(time)))
    .map((each) => ({ ...each, time: timestamp(Date.parse(each.time)) }))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .reverse()
    .slice(0, MAX_ENTRIES);
}
