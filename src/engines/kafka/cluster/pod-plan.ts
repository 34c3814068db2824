import { sameJson } from '../../../schema/json.ts';
import { controllerOf, type KubeObject, type Labels } from '../../../schema/object.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { asChildOf, referenceTo } from '../../../runtime/children/ownership.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import type { AdminEndpoint, NodeRevision } from '../model/node-revision.ts';
import { ANNOTATIONS, configName, nodeIdOf } from '../model/names.ts';
import { hasEnded, imageOf, revisionOf, type Pod } from '../model/pod.ts';
import { revisionConfigMap, revisionPod, revisionSecret } from '../render/node-revision.ts';
import type { KafkaChildren } from './children.ts';
import type { NodeObservation } from './node-observation.ts';

export function filesOf(cluster: KafkaCluster, children: KafkaChildren, id: number): KubeObject[] {
  return [...children.all(SECRETS), ...children.all(CONFIG_MAPS)].filter(
    ({ metadata }) => metadata.name === configName(cluster, id),
  );
}

/** The launch that the node's next pod is made from. */
function nextRevision(
  { pod, pinned, wanted, isProven }: NodeObservation,
  isRestarting: boolean,
): NodeRevision | undefined {
  if (!wanted || (pinned?.revision === wanted.revision && !isRestarting)) return pinned;
  if (isRestarting || (!pod && !isProven)) return wanted;
  // With no launch for a pod that runs another revision, there is nothing to keep.
  return !pinned || revisionOf(pod) === wanted.revision ? wanted : pinned;
}

function adminEndpointIn(annotations: Labels | undefined): Partial<AdminEndpoint> {
  return JSON.parse(annotations?.[ANNOTATIONS.admin] ?? '{}') as Partial<AdminEndpoint>;
}

/** Another operator's pod counts as current, unless the spec names another image. A way in needs no restart. */
function podAnnotations(cluster: KafkaCluster, { desired, wanted }: NodeObservation, pod: Pod): Labels {
  if (!wanted) return {};
  const image = desired?.config.image || cluster.spec.clusterImage || imageOf(pod);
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

function planPodMetadata(
  cluster: KafkaCluster,
  node: NodeObservation,
  pod: Pod,
  placement: string | undefined,
): ChildAction[] {
  const annotations = {
    ...podAnnotations(cluster, node, pod),
    ...(placement && { [ANNOTATIONS.placement]: placement }),
  };
  const isMarked = Object.entries(annotations).every(
    ([key, value]) => pod.metadata.annotations?.[key] === value,
  );
  if (isMarked && controllerOf(pod)) return [];
  const ownerReferences = controllerOf(pod)
    ? undefined
    : [...(pod.metadata.ownerReferences ?? []), referenceTo(cluster)];
  return [{ type: 'patch', live: pod, patch: { metadata: { annotations, ownerReferences } } }];
}

/** One node's files, and then its pod. */
export function planPod(
  cluster: KafkaCluster,
  children: KafkaChildren,
  node: NodeObservation,
  { isRestarting, placement }: { isRestarting: boolean; placement: string | undefined },
): ChildAction[] {
  const { id, pod } = node;
  const pinned = nextRevision(node, isRestarting);
  const files = pinned
    ? planChildren(cluster, filesOf(cluster, children, id), {
        wanted: [revisionSecret(cluster, pinned), revisionConfigMap(cluster, pinned)],
      })
    : [];
  if (pod?.metadata.deletionTimestamp) return files;
  if (pod)
    return [
      ...files,
      ...(isRestarting || (pinned && hasEnded(pod))
        ? [{ type: 'delete' as const, live: pod }]
        : planPodMetadata(cluster, node, pod, placement)),
    ];
  const isTaken =
    children.foreignPods.some((foreignPod) => nodeIdOf(foreignPod) === id) ||
    files.some(({ type }) => type === 'delete');
  return pinned && !isTaken
    ? [...files, { type: 'create', wanted: asChildOf(cluster, revisionPod(cluster, pinned)) }]
    : files;
}
