// Kafka's own rules for a topic, and the annotation that keeps a topic when its resource is deleted.
import { invalidAt, warningAt, type Finding } from '../../../schema/finding.ts';
import { isInternalTopic, KEEP_ANNOTATION, type KafkaTopicModel } from '../model/topic.ts';

export function checkTopic(topic: KafkaTopicModel): Finding[] {
  const { owner, fields, name, manager } = topic;
  // An API's schema refuses anything below -1.
  const findings = (['partitions', 'replicationFactor'] as const)
    .filter((field) => topic[field] === 0)
    .map((field) => invalidAt(fields[field], "must be positive, or -1 for the brokers' default"));
  if (!/^(?!\.\.?$)[\w.-]{1,249}$/.test(name))
    findings.push(invalidAt(fields.name, 'must be at most 249 letters, digits, ".", "_" and "-"'));
  // A resource that leaves its topic to another manager changes nothing, and so may name any topic.
  if (isInternalTopic(name) && manager.isOperator)
    findings.push(
      invalidAt(
        fields.name,
        "is one of Kafka's own topics; delete this resource, which leaves the topic as it is",
      ),
    );
  if (!['true', 'false'].includes(owner.metadata.annotations?.[KEEP_ANNOTATION] ?? 'true'))
    findings.push(
      warningAt(['metadata', 'annotations', KEEP_ANNOTATION], 'anything but "false" is taken as "true"'),
    );
  return findings;
}
