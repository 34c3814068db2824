// The KafkaTopic CRD.
import {
  flag,
  integer,
  object,
  openChoice,
  required,
  text,
  textMap,
  type Infer,
} from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import { clusterRef, GROUP } from '../group.ts';

export const KAFKA_TOPICS: Resource = {
  apiVersion: `${GROUP}/v1alpha1`,
  kind: 'KafkaTopic',
  plural: 'kafkatopics',
};

export const topicSpec = object('The topic that is wanted.', {
  name: required(text('Its name in Kafka. It cannot change.')),
  partitions: required(
    integer("It can only grow. -1 is the brokers' default.", { minimum: -1, limit: 100_000 }),
  ),
  replicationFactor: required(
    integer("It cannot change. -1 is the brokers' default.", { minimum: -1, maximum: 32767 }),
  ),
  config: textMap("All of the topic's own settings: any other is removed."),
  clusterRef,
});

const status = object('The topic as last seen.', {
  ...commonStatusFields,
  state: openChoice(['created']),
  managedBy: text('koperator, unless the managedBy annotation names another.'),
  topicName: text('The topic that this resource manages.'),
  cluster: text('Its cluster, as namespace/name.'),
  origin: {
    ...openChoice(['Created', 'Found']),
    description: 'Created by this resource, or Found in Kafka.',
  },
  topicId: text("Kafka's id of the topic, which tells it from a later one of the same name."),
  lostAt: text('When the topic was last found to have been deleted in Kafka.'),
  missing: flag('The topic was lost, and has not been created again yet.'),
});

export const topicSchema = object('A topic of a KafkaCluster.', { spec: required(topicSpec), status });

export type TopicStatus = Infer<typeof status>;

export interface KafkaTopic extends KubeObject {
  spec: Infer<typeof topicSpec>;
  status?: TopicStatus;
}
