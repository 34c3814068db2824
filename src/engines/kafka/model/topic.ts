import { commonStatusFields } from '../../../api/conditions.ts';
import { keyOf, type KubeObject, type Resource } from '../../../api/object.ts';
import { integer, object, openChoice, required, text, textMap, type Infer } from '../../../api/schema.ts';
import { GROUP } from './cluster.ts';

export const KAFKA_TOPICS: Resource = {
  apiVersion: `${GROUP}/v1alpha1`,
  kind: 'KafkaTopic',
  plural: 'kafkatopics',
};

export const MANAGED_BY_ANNOTATION = 'managedBy';
export const KEEP_ANNOTATION = 'spillway.dev/keep-topic';

export const clusterRef = required(
  object('The KafkaCluster.', {
    name: required(text('Its name.', { minLength: 1, form: 'name' })),
    namespace: text("Its namespace; otherwise this resource's.", { form: 'name' }),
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
});

export const topicSchema = object('A topic of a KafkaCluster.', { spec: required(topicSpec), status });

export type TopicStatus = Infer<typeof status>;

export interface KafkaTopic extends KubeObject {
  spec: Infer<typeof topicSpec>;
  status?: TopicStatus;
}
