// Operators for the same engines, whose manifests a newcomer may well bring. docs/migration.md lists them too.

const FLINK = 'a FlinkCluster or a FlinkJob';
const KAFKA = "Koperator's KafkaCluster, KafkaTopic and KafkaUser";
const SPARK = 'a SparkApplication of spark.apache.org';

const BY_GROUP = new Map([
  [
    'flink.apache.org',
    ['the Apache Flink Kubernetes Operator, except a FlinkDeployment with --apis flink.apache.org', FLINK],
  ],
  ['flink.k8s.io', ["Lyft's Flink operator", FLINK]],
  ['kafka.strimzi.io', ['Strimzi', KAFKA]],
  ['platform.confluent.io', ['Confluent for Kubernetes', KAFKA]],
  ['kafka.stackable.tech', ["Stackable's Kafka operator", KAFKA]],
  ['spark.stackable.tech', ["Stackable's Spark operator", SPARK]],
  ['sparkoperator.k8s.io', ["Kubeflow's Spark operator", SPARK]],
]);

/** What to tell someone who brings a manifest of this API group, if it is one of theirs. */
export function adviceOnGroup(group: string): string | undefined {
  const [operator, ours] = BY_GROUP.get(group) ?? [];
  return (
    operator && `Spillway does not take the manifests of ${operator}; it runs ${ours}, whose fields differ`
  );
}
