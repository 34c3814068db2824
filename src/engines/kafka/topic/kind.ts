import { columnsWith } from '../../../schema/columns.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { invalid } from '../../../schema/spec-findings.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { KOPERATOR_FINALIZERS } from '../model/cluster.ts';
import {
  isInternalTopic,
  KAFKA_TOPICS,
  KEEP_ANNOTATION,
  topicSchema,
  topicSpec,
  type KafkaTopic,
} from '../model/topic.ts';
import { isUnmanaged } from './plan.ts';

function checkRules(topic: KafkaTopic): Finding[] {
  const { metadata, spec } = topic;
  const findings = (['partitions', 'replicationFactor'] as const)
    .filter((field) => spec[field] === 0)
    .map((field) => invalid([field], "must be positive, or -1 for the brokers' default"));
  if (!/^(?!\.\.?$)[\w.-]{1,249}$/.test(spec.name))
    findings.push(invalid(['name'], 'must be at most 249 letters, digits, ".", "_" and "-"'));
  if (isInternalTopic(spec.name) && !isUnmanaged(topic))
    findings.push(
      invalid(
        ['name'],
        "is one of Kafka's own topics; delete this resource, which leaves the topic as it is",
      ),
    );
  if (!['true', 'false'].includes(metadata.annotations?.[KEEP_ANNOTATION] ?? 'true'))
    findings.push({
      severity: 'warning',
      path: ['metadata', 'annotations', KEEP_ANNOTATION],
      message: 'anything but "false" is taken as "true"',
    });
  return findings;
}

export const checkTopic = (topic: KafkaTopic): Finding[] =>
  validateCommon(topicSpec, topic.spec, () => checkRules(topic));

export const kafkaTopicKind: ResourceDefinition<KafkaTopic> = {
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
  check: checkTopic,
  foreignFinalizers: KOPERATOR_FINALIZERS,
  render: () => [],
};
