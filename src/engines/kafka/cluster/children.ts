// The live objects of a cluster: which are watched, and how a pass sorts them.
import type { Source } from '../../../kube/cache.ts';
import type { Secret, Service } from '../../../kube/objects.ts';
import type { Pod } from '../../../kube/pods.ts';
import {
  CONFIG_MAPS,
  DISRUPTION_BUDGETS,
  PODS,
  SECRETS,
  SERVICES,
  VOLUME_CLAIMS,
} from '../../../kube/resources.ts';
import { isOwnedBy, ownedBy } from '../../../runtime/children/ownership.ts';
import { controllerOf, keyOf, type KubeObject } from '../../../schema/object.ts';
import type { KafkaClusterAdapter } from '../adapter.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { unpackRevision, type NodeRevision } from '../model/node-revision.ts';
import { projectPod } from '../model/pod.ts';
import type { ServiceFinder } from '../render/addresses.ts';
import type { Claim } from '../render/claims.ts';
import type { KafkaClusterContext } from './context.ts';

export function childSources({ definition, nodeLabelSelector, clusterLabel }: KafkaClusterAdapter): Source[] {
  // Claims may have no owner, and another operator's pods lack our owner label, so both go by the API's labels.
  const byLabel = {
    labelSelector: nodeLabelSelector,
    groupOf: ({ metadata: { namespace, labels } }: KubeObject) =>
      keyOf({ namespace, name: labels?.[clusterLabel] ?? '' }),
  };
  return [
    { ...byLabel, resource: PODS, project: projectPod },
    { ...byLabel, resource: VOLUME_CLAIMS },
    ...[SERVICES, CONFIG_MAPS, SECRETS, DISRUPTION_BUDGETS].map((resource) => ({
      ...ownedBy(definition.resource),
      resource,
    })),
  ];
}

export interface KafkaChildren {
  /** The pods that this resource owns, and those that nothing owns. */
  pods: Pod[];
  /** Pods that something else owns, mostly an earlier resource of this name. They hold their ids and volumes. */
  foreignPods: Pod[];
  claims: Claim[];
  services: Service[];
  secrets: Secret[];
  /** The stored revision of each node, by id. */
  revisions: Map<number, NodeRevision>;
  /** Every child of one kind, including those that an earlier resource left for the garbage collector. */
  all(kind: { kind: string }): KubeObject[];
}

export function groupChildren({ owner, naming }: KafkaClusterModel, children: KubeObject[]): KafkaChildren {
  const all = ({ kind }: { kind: string }): KubeObject[] => children.filter((child) => child.kind === kind);
  const own = (kind: { kind: string }): KubeObject[] => all(kind).filter((child) => isOwnedBy(child, owner));
  const pods = all(PODS).filter((pod) => Number.isInteger(naming.nodeIdOf(pod)));
  const isOurs = (pod: Pod): boolean => !controllerOf(pod) || isOwnedBy(pod, owner);
  const secrets: Secret[] = own(SECRETS);
  return {
    pods: pods.filter(isOurs),
    foreignPods: pods.filter((pod) => !isOurs(pod)),
    claims: all(VOLUME_CLAIMS) as Claim[],
    services: own(SERVICES) as Service[],
    secrets,
    revisions: new Map(
      secrets.flatMap((secret) => unpackRevision(secret) ?? []).map((revision) => [revision.id, revision]),
    ),
    all,
  };
}

/** The children as the cache has them now, which includes what this pass has written. */
export const readChildren = ({ cluster, children }: KafkaClusterContext): KafkaChildren =>
  groupChildren(cluster, children.of(cluster.owner));

export const serviceFinder =
  ({ services }: KafkaChildren): ServiceFinder =>
  (name) =>
    services.find(({ metadata }) => metadata.name === name);
