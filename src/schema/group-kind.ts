// A kind's name is unique only within its API group: Koperator and Strimzi both have a KafkaTopic.
import type { KubeObject } from './object.ts';

/** An object, a `Resource` or an owner reference. */
export type TypeMeta = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Empty for the core group. */
export const apiGroupOf = ({ apiVersion }: Pick<TypeMeta, 'apiVersion'>): string =>
  apiVersion.replace(/\/?[^/]*$/, '');

/** `KafkaTopic.kafka.strimzi.io`, or `Pod` for the core group, as Kubernetes writes a group and kind. */
export function groupKindOf(type: TypeMeta): string {
  const group = apiGroupOf(type);
  return group ? `${type.kind}.${group}` : type.kind;
}

/** The version makes no difference. */
export const isSameKind = (a: TypeMeta, b: TypeMeta): boolean =>
  a.kind === b.kind && apiGroupOf(a) === apiGroupOf(b);

/** The first release wrote these kinds, and the fleet's, with no group. Running pods carry that, so the list is closed. */
const UNQUALIFIED_KINDS = new Set([
  'FlinkCluster.flinkoperator.k8s.io',
  'FlinkJob.spillway.dev',
  'KafkaCluster.kafka.banzaicloud.io',
  'KafkaTopic.kafka.banzaicloud.io',
  'KafkaUser.kafka.banzaicloud.io',
  'SparkApplication.spark.apache.org',
  'SparkCluster.spark.apache.org',
]);

/** How a kind is written in children's labels, in metrics and in `status`. No two kinds share a value. */
export function kindLabelOf(type: TypeMeta): string {
  const groupKind = groupKindOf(type);
  return UNQUALIFIED_KINDS.has(groupKind) || groupKind.endsWith('.karmada.io') ? type.kind : groupKind;
}
