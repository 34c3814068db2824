// What Koperator's three kinds share.
import { object, required, text, type Infer } from '../../schema/builders.ts';
import type { KubeObject } from '../../schema/object.ts';

export const GROUP = 'kafka.banzaicloud.io';

/** With Koperator gone, its finalizers would hold up a deletion for ever. */
export const KOPERATOR_FINALIZERS = { pattern: /\.kafka\.banzaicloud\.io$/ };

/** The field with which a KafkaTopic or a KafkaUser names its cluster. */
export const clusterRef = required(
  object('The KafkaCluster.', {
    name: required(text('Its name.', { minLength: 1, form: 'name' })),
    namespace: text(
      "Its namespace; otherwise this resource's. A cluster elsewhere must list this one in allowedNamespaces.",
      { form: 'name' },
    ),
  }),
);

type ClusterReferrer = KubeObject & { spec: { clusterRef: Infer<typeof clusterRef> } };

export function clusterOf({ metadata, spec }: ClusterReferrer): {
  name: string;
  namespace: string | undefined;
} {
  return { name: spec.clusterRef.name, namespace: spec.clusterRef.namespace || metadata.namespace };
}
