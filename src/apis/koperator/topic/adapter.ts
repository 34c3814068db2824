// KafkaTopic: its definition, and the adapter through which the engine reads and writes it.
import type { TopicAdapter } from '../../../engines/kafka/adapter.ts';
import { checkTopic } from '../../../engines/kafka/checks/topic.ts';
import type { KafkaTopicModel, TopicFields } from '../../../engines/kafka/model/topic.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { columnsWith } from '../../../schema/columns.ts';
import { keyOf } from '../../../schema/object.ts';
import { CLUSTER_FIELDS } from '../cluster/to-model.ts';
import { clusterOf, KOPERATOR_FINALIZERS } from '../group.ts';
import { KAFKA_TOPICS, topicSchema, topicSpec, type KafkaTopic, type TopicStatus } from './schema.ts';

/** Koperator's annotation. With any value but `OPERATOR`, the resource leaves the topic alone. */
const MANAGED_BY_ANNOTATION = 'managedBy';
const OPERATOR = 'koperator';

const FIELDS: TopicFields = {
  cluster: CLUSTER_FIELDS.reference,
  name: ['spec', 'name'],
  partitions: ['spec', 'partitions'],
  replicationFactor: ['spec', 'replicationFactor'],
  clusterKind: CLUSTER_FIELDS.kind,
  explicitManager: `the annotation ${MANAGED_BY_ANNOTATION}: ${OPERATOR}`,
};

function toModel(owner: KafkaTopic): KafkaTopicModel {
  const { name, partitions, replicationFactor, config = {} } = owner.spec;
  const { state, managedBy, cluster, topicName, origin, topicId, lostAt, missing } = owner.status ?? {};
  const same = { managedBy, cluster, topicName, origin, topicId, lostAt };
  const manager = owner.metadata.annotations?.[MANAGED_BY_ANNOTATION];
  const isOperator = (manager ?? OPERATOR).toLowerCase() === OPERATOR;
  return {
    owner,
    fields: FIELDS,
    // Koperator leaves the same `state`, so its topics are adopted as ones that the resource manages.
    state: { ...same, isManaging: state === 'created', isMissing: missing },
    cluster: keyOf(clusterOf(owner)),
    name,
    partitions,
    replicationFactor,
    config,
    manager: { name: isOperator ? OPERATOR : (manager ?? ''), isOperator, isExplicit: Boolean(manager) },
  };
}

export const topicAdapter: TopicAdapter<KafkaTopic> = {
  definition: {
    resource: KAFKA_TOPICS,
    shortNames: [],
    categories: ['spillway'],
    hasCommonName: true,
    schema: topicSchema,
    columns: columnsWith([
      { name: 'Cluster', type: 'string', jsonPath: '.spec.clusterRef.name' },
      { name: 'Topic', type: 'string', jsonPath: '.spec.name' },
      { name: 'Partitions', type: 'integer', jsonPath: '.spec.partitions' },
      { name: 'Replicas', type: 'integer', jsonPath: '.spec.replicationFactor' },
    ]),
    foreignFinalizers: KOPERATOR_FINALIZERS,
    check: (resource) => validateCommon(topicSpec, resource.spec, () => checkTopic(toModel(resource))),
    render: () => [],
  },
  toModel,
  writeStatus: ({ isManaging, isMissing, ...same }): TopicStatus => ({
    ...same,
    state: isManaging ? 'created' : undefined,
    missing: isMissing,
  }),
};
