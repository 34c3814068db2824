import { commonStatusFields } from '../../../schema/conditions.ts';
import { keyOf, type KubeObject, type Resource } from '../../../schema/object.ts';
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
import { GROUP } from './cluster.ts';

export const KAFKA_TOPICS: Resource = {
  apiVersion: `${GROUP}/v1alpha1`,
  kind: 'KafkaTopic',
  plural: 'kafkatopics',
};

export const MANAGED_BY_ANNOTATION = 'managedBy';
export const KEEP_ANNOTATION = 'spillway.dev/keep-topic';
/** With the value of `status.lostAt`, it clears the condition of that loss. */
export const LOSS_ANNOTATION = 'spillway.dev/acknowledge-loss';

const INTERNAL_TOPICS = [
  '__cluster_metadata',
  '__consumer_offsets',
  '__remote_log_metadata',
  '__share_group_state',
  '__transaction_state',
];

/** Kafka creates no topic that differs from another only in "." for "_", so such a name would block its own. */
export const isInternalTopic = (name: string): boolean => INTERNAL_TOPICS.includes(name.replaceAll('.', '_'));

export const startsInternalTopic = (prefix: string): boolean =>
  INTERNAL_TOPICS.some((name) => name.startsWith(prefix.replaceAll('.', '_')));

export const clusterRef = required(
  object('The KafkaCluster.', {
    name: required(text('Its name.', { minLength: 1, form: 'name' })),
    namespace: text(
      "Its namespace; otherwise this resource's. A cluster elsewhere must list this one in allowedNamespaces.",
      { form: 'name' },
    ),
  }),
);

type Part = KubeObject & { spec: { clusterRef: Infer<typeof clusterRef> } };

export function clusterOf({ metadata, spec }: Part): { name: string; namespace: string | undefined } {
  return { name: spec.clusterRef.name, namespace: spec.clusterRef.namespace || metadata.namespace };
}

export const clusterKeyOf = (part: Part): string => keyOf(clusterOf(part));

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
