// A managed topic that was deleted in Kafka. Status keeps the time, so the condition outlasts the topic's return.
import { timestamp } from '../../../schema/conditions.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import { LOSS_ANNOTATION, type KafkaTopic, type TopicStatus } from '../model/topic.ts';
import type { LiveTopic } from './plan.ts';

/** Whether the topic in Kafka is not the one that the resource last saw. Kafka gives each creation a new id. */
export function isReplaced({ status }: KafkaTopic, { id }: LiveTopic): boolean {
  return Boolean(status?.missing || (status?.topicId && id && status.topicId !== id));
}

/** With no topic in its place, the status says so until one has been created. */
export function statusAfterLoss(
  { status }: KafkaTopic,
  successor: LiveTopic | undefined,
  now: number,
): TopicStatus {
  const lostAt = status?.missing ? status.lostAt : timestamp(now);
  return successor
    ? { ...status, lostAt, missing: undefined, topicId: successor.id, origin: 'Found' }
    : { ...status, lostAt, missing: true, topicId: undefined };
}

export function lossConditions({ metadata }: KafkaTopic, status: TopicStatus | undefined): ConditionInput[] {
  const { lostAt, topicName } = status ?? {};
  if (!lostAt || metadata.annotations?.[LOSS_ANNOTATION] === lostAt) return [];
  const message = `At ${lostAt}, topic ${topicName} was found to have been deleted in Kafka. Its records are lost, though a new topic takes its name. To clear this, annotate the resource ${LOSS_ANNOTATION}=${lostAt}`;
  return [{ type: 'DataLost', status: 'True', reason: 'TopicLost', message }];
}
