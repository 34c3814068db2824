// What to write for one node: the Secret and ConfigMap of its revision, and then its pod.
import type { Pod } from '../../../kube/pods.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { asChildOf, referenceTo } from '../../../runtime/children/ownership.ts';
import { sameJson } from '../../../schema/json.ts';
import { controllerOf, type KubeObject, type Labels } from '../../../schema/object.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';
import type { AdminEndpoint, NodeRevision } from '../model/node-revision.ts';
import { hasEnded, imageOf, revisionOf } from '../model/pod.ts';
import { revisionConfigMap, revisionPod, revisionSecret } from '../render/node-revision.ts';
import type { KafkaChildren } from './children.ts';
import type { NodeObservation } from './node-observation.ts';

export function filesOf(cluster: KafkaClusterModel, children: KafkaChildren, id: number): KubeObject[] {
  return [...children.all(SECRETS), ...children.all(CONFIG_MAPS)].filter(
    ({ metadata }) => metadata.name === cluster.naming.config(id),
  );
}

/** The revision that the node's next pod is made from. */
function nextRevision(
  { pod, pinned, wanted, isProven }: NodeObservation,
  isRestarting: boolean,
): NodeRevision | undefined {
  if (!wanted || (pinned?.revision === wanted.revision && !isRestarting)) return pinned;
  if (isRestarting || (!pod && !isProven)) return wanted;
  // A running pod keeps its stored revision, unless there is none, or the pod runs the wanted one already.
  return !pinned || revisionOf(pod) === wanted.revision ? wanted : pinned;
}

function adminEndpointIn(annotations: Labels | undefined): Partial<AdminEndpoint> {
  return JSON.parse(annotations?.[ANNOTATIONS.admin] ?? '{}') as Partial<AdminEndpoint>;
}

/**
 * The annotations that a running pod should have. Another operator's pod counts as current, unless the spec names
 * another image. New credentials for the operator need no restart, so long as the listener stays the same.
 */
function podAnnotations({ desired, wanted }: NodeObservation, pod: Pod): Labels {
  if (!wanted) return {};
  const image = desired?.hasDefaultImage ? imageOf(pod) : wanted.pod.spec.containers[0]?.image;
  const revision = revisionOf(pod) ?? (image === imageOf(pod) ? wanted.revision : 'adopted');
  const [endpoint, next] = [
    adminEndpointIn(pod.metadata.annotations),
    adminEndpointIn(wanted.pod.annotations),
  ];
  const isSameListener = sameJson(
    [endpoint.type, endpoint.port, endpoint.serverName],
    [next.type, next.port, next.serverName],
  );
  const admin = wanted.pod.annotations[ANNOTATIONS.admin];
  const mayUse =
    admin &&
    (!endpoint.port ||
      revision === wanted.revision ||
      (isSameListener && endpoint.saslSecret === next.saslSecret));
  return { [ANNOTATIONS.revision]: revision, ...(mayUse && { [ANNOTATIONS.admin]: admin }) };
}

/** Annotates a running pod, and adopts one that has no owner. */
function planPodMetadata(
  { owner }: KafkaClusterModel,
  node: NodeObservation,
  pod: Pod,
  topologyConfig: string | undefined,
): ChildAction[] {
  const annotations = {
    ...podAnnotations(node, pod),
    ...(topologyConfig && { [ANNOTATIONS.placement]: topologyConfig }),
  };
  const isMarked = Object.entries(annotations).every(
    ([key, value]) => pod.metadata.annotations?.[key] === value,
  );
  if (isMarked && controllerOf(pod)) return [];
  const ownerReferences = controllerOf(pod)
    ? undefined
    : [...(pod.metadata.ownerReferences ?? []), referenceTo(owner)];
  return [{ type: 'patch', live: pod, patch: { metadata: { annotations, ownerReferences } } }];
}

export function planPod(
  cluster: KafkaClusterModel,
  children: KafkaChildren,
  node: NodeObservation,
  { isRestarting, topologyConfig }: { isRestarting: boolean; topologyConfig: string | undefined },
): ChildAction[] {
  const { id, pod } = node;
  const pinned = nextRevision(node, isRestarting);
  const files = pinned
    ? planChildren(cluster.owner, filesOf(cluster, children, id), {
        wanted: [revisionSecret(cluster, pinned), revisionConfigMap(cluster, pinned)],
      })
    : [];
  if (pod?.metadata.deletionTimestamp) return files;
  if (pod)
    return [
      ...files,
      ...(isRestarting || (pinned && hasEnded(pod))
        ? [{ type: 'delete' as const, live: pod }]
        : planPodMetadata(cluster, node, pod, topologyConfig)),
    ];
  const isTaken =
    children.foreignPods.some((foreignPod) => cluster.naming.nodeIdOf(foreignPod) === id) ||
    files.some(({ type }) => type === 'delete');
  return pinned && !isTaken
    ? [...files, { type: 'create', wanted: asChildOf(cluster.owner, revisionPod(cluster, pinned)) }]
    : files;
}
