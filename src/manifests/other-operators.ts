// Operators for the same engines, whose manifests a newcomer may well bring. docs/migration.md lists them too.

const FLINK = 'a FlinkCluster or a FlinkJob';
const KAFKA = "Koperator's KafkaCluster, KafkaTopic and KafkaUser";
const SPARK = 'a SparkApplication of spark.apache.org';

const BY_GROUP = new Map([
  ['flink.k8s.io', ["Lyft's Flink operator", FLINK]],
  ['kafka.strimzi.io', ['Strimzi', KAFKA]],
  ['platform.confluent.io', ['Confluent for Kubernetes', KAFKA]],
  ['kafka.stackable.tech', ["Stackable's Kafka operator", KAFKA]],
  ['spark.stackable.tech', ["Stackable's Spark operator", SPARK]],
  ['sparkoperator.k8s.io', ["Kubeflow's Spark operator", SPARK]],
]);

/** Kinds of a group that Spillway serves, which it does not run. */
const BY_KIND = new Map([
  [
    'FlinkBlueGreenDeployment.flink.apache.org',
    'Spillway does not run FlinkBlueGreenDeployment; write its spec.template as a FlinkDeployment, which stops the job for each upgrade',
  ],
]);

/** What to tell someone who brings a manifest of this kind, if it is one of theirs. */
export function adviceOnKind(kind: string, group: string): string | undefined {
  const [operator, ours] = BY_GROUP.get(group) ?? [];
  return (
    BY_KIND.get(`${kind}.${group}`) ??
    (operator && `Spillway does not take the manifests of ${operator}; it runs ${ours}, whose fields differ`)
  );
}
