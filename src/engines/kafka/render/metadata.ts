import { isTracking } from '../../../schema/labels.ts';
import type { KubeObject, Labels, Resource } from '../../../schema/object.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { selectorOf } from '../model/names.ts';

// Argo CD's default tracking label, and the marks by which a hub knows its own copies.
const CLAIMS = /^app\.kubernetes\.io\/instance$|(^|\.)(karmada\.io|spillway\.dev)\//;

export function inheritedLabels({ metadata, spec }: KafkaCluster, isForced = false): Labels {
  const labels = spec.propagateLabels || isForced ? Object.entries(metadata.labels ?? {}) : [];
  return Object.fromEntries(labels.filter(([key]) => !isTracking(key) && !CLAIMS.test(key)));
}

export function childOf(
  cluster: KafkaCluster,
  { apiVersion, kind }: Resource,
  { name, id, labels, annotations }: { name: string; id?: number; labels?: Labels; annotations?: Labels },
): KubeObject {
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: cluster.metadata.namespace,
      labels: { ...inheritedLabels(cluster), ...labels, ...selectorOf(cluster, id) },
      ...(Object.keys(annotations ?? {}).length > 0 && { annotations }),
    },
  };
}
