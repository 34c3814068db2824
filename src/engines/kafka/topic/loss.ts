// A managed topic that was deleted in Kafka. The state keeps the time, so the condition outlasts the topic's return.
import type { ConditionInput } from '../../../runtime/status/status.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { LOSS_ANNOTATION, type KafkaTopicModel, type KafkaTopicState } from '../model/topic.ts';
import type { LiveTopic } from './plan.ts';

/** Whether the topic in Kafka is not the one that the resource last saw. Kafka gives each creation a new id. */
export function isReplaced({ state }: KafkaTopicModel, { id }: LiveTopic): boolean {
  return Boolean(state.isMissing || (state.topicId && id && state.topicId !== id));
}

/** `successor` is a topic that somebody else has created under the name. With none, the topic is missing. */
export function stateAfterLoss(
  state: KafkaTopicState,
  successor: LiveTopic | undefined,
  now: number,
): KafkaTopicState {
  const lostAt = state.isMissing ? state.lostAt : timestamp(now);
  return successor
    ? { ...state, lostAt, isMissing: undefined, topicId: successor.id, origin: 'Found' }
    : { ...state, lostAt, isMissing: true, topicId: undefined };
}

export function lossConditions(
  { metadata }: KubeObject,
  { lostAt, topicName }: KafkaTopicState,
): ConditionInput[] {
  if (!lostAt || metadata.annotations?.[LOSS_ANNOTATION] === lostAt) return [];
  const message = `At ${lostAt}, topic ${topicName} was found to have been deleted in Kafka. Its records are lost, though a new topic takes its name. To clear this, annotate the resource ${LOSS_ANNOTATION}=${lostAt}`;
  return [{ type: 'DataLost', status: 'True', reason: 'TopicLost', message }];
}
