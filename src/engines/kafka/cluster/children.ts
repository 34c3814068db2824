import { controllerOf, keyOf, type KubeObject } from '../../../schema/object.ts';
import type { Source } from '../../../kube/cache.ts';
import * as kinds from '../../../kube/resources.ts';
import { isOwnedBy, ownedBy } from '../../../runtime/children/ownership.ts';
import { KAFKA_CLUSTERS, type KafkaCluster } from '../model/cluster.ts';
import { unpackRevision, type NodeRevision, type Secret } from '../model/node-revision.ts';
import { nodeIdOf } from '../model/names.ts';
import { projectPod, type Pod } from '../model/pod.ts';
import type { Claim } from '../render/claims.ts';
import type { Service } from '../render/services.ts';

// Claims have no owner, and Koperator's pods lack our label.
const byLabel = {
  labelSelector: 'app=kafka,kafka_cr,brokerId',
  groupOf: ({ metadata: { namespace, labels } }: KubeObject) =>
    keyOf({ namespace, name: labels?.kafka_cr ?? '' }),
};
const byOwner = {
  ...ownedBy(KAFKA_CLUSTERS),
};

export const CHILD_SOURCES: Source[] = [
  { ...byLabel, resource: kinds.PODS, project: projectPod },
  { ...byLabel, resource: kinds.VOLUME_CLAIMS },
  ...[kinds.SERVICES, kinds.CONFIG_MAPS, kinds.SECRETS, kinds.DISRUPTION_BUDGETS].map((resource) => ({
    ...byOwner,
    resource,
  })),
];

export interface KafkaChildren {
  /** This resource's, and orphans. */
  pods: Pod[];
  /** Those of an earlier resource of this name, mostly. They hold their ids and volumes until they have gone. */
  foreignPods: Pod[];
  claims: Claim[];
  services: Service[];
  secrets: Secret[];
  revisions: Map<number, NodeRevision>;
  /** Of one kind, with those that an earlier resource left for the garbage collector. */
  all(kind: { kind: string }): KubeObject[];
}

export function groupChildren(cluster: KafkaCluster, children: KubeObject[]): KafkaChildren {
  const all = ({ kind }: { kind: string }): KubeObject[] => children.filter((child) => child.kind === kind);
  const own = (kind: { kind: string }): KubeObject[] =>
    all(kind).filter((child) => isOwnedBy(child, cluster));
  const pods = all(kinds.PODS).filter((pod) => Number.isInteger(nodeIdOf(pod)));
  const isOurs = (pod: Pod): boolean => !controllerOf(pod) || isOwnedBy(pod, cluster);
  const secrets: Secret[] = own(kinds.SECRETS);
  return {
    pods: pods.filter(isOurs),
    foreignPods: pods.filter((pod) => !isOurs(pod)),
    claims: all(kinds.VOLUME_CLAIMS) as Claim[],
    services: own(kinds.SERVICES) as Service[],
    secrets,
    revisions: new Map(
      secrets.flatMap((secret) => unpackRevision(secret) ?? []).map((pinned) => [pinned.id, pinned]),
    ),
    all,
  };
}
