import type { KubeObject, Labels, Resource } from '../../../schema/object.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';

/** A child's type and metadata, with the labels of its cluster, and of node `id` if it belongs to one. */
export function childOf(
  { owner, naming, labels: shared }: KafkaClusterModel,
  { apiVersion, kind }: Resource,
  { name, id, labels, annotations }: { name: string; id?: number; labels?: Labels; annotations?: Labels },
): KubeObject {
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: owner.metadata.namespace,
      labels: { ...shared, ...labels, ...(id === undefined ? naming.selector : naming.nodeSelector(id)) },
      ...(Object.keys(annotations ?? {}).length > 0 && { annotations }),
    },
  };
}
