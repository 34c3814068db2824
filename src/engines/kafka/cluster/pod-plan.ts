import { sameJson } from '../../../schema/json.ts';
import { controllerOf, type KubeObject, type Labels } from '../../../schema/object.ts';
import { CONFIG_MAPS, SECRETS } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { asChildOf, referenceTo } from '../../../runtime/children/ownership.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import type { Door, Launch } from '../model/launch.ts';
import { ANNOTATIONS, configName, nodeIdOf } from '../model/names.ts';
import { hasEnded, imageOf, revisionOf, type Pod } from '../model/pod.ts';
import { launchConfigMap, launchPod, launchSecret } from '../render/launch.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';

export function filesOf(cluster: KafkaCluster, inventory: Inventory, id: number): KubeObject[] {
  return [...inventory.all(SECRETS), ...inventory.all(CONFIG_MAPS)].filter(
    ({ metadata }) => metadata.name === configName(cluster, id),
  );
}

/** The launch that the node's next pod is made from. */
function nextLaunch({ pod, launch, wanted, isProven }: Member, isRestarting: boolean): Launch | undefined {
  if (!wanted || (launch?.revision === wanted.revision && !isRestarting)) return launch;
  if (isRestarting || (!pod && !isProven)) return wanted;
  // With no launch for a pod that runs another revision, there is nothing to keep.
  return !launch || revisionOf(pod) === wanted.revision ? wanted : launch;
}

function doorIn(annotations: Labels | undefined): Partial<Door> {
  return JSON.parse(annotations?.[ANNOTATIONS.admin] ?? '{}') as Partial<Door>;
}

/** Another operator's pod counts as current, unless the spec names another image. A way in needs no restart. */
function marksFor(cluster: KafkaCluster, { node, wanted }: Member, pod: Pod): Labels {
  if (!wanted) return {};
  const image = node?.config.image || cluster.spec.clusterImage || imageOf(pod);
  const revision = revisionOf(pod) ?? (image === imageOf(pod) ? wanted.revision : 'adopted');
  const [door, next] = [doorIn(pod.metadata.annotations), doorIn(wanted.pod.annotations)];
  const isSameListener = sameJson(
    [door.type, door.port, door.serverName],
    [next.type, next.port, next.serverName],
  );
  const admin = wanted.pod.annotations[ANNOTATIONS.admin];
  const mayUse =
    admin &&
    (!door.port || revision === wanted.revision || (isSameListener && door.saslSecret === next.saslSecret));
  return { [ANNOTATIONS.revision]: revision, ...(mayUse && { [ANNOTATIONS.admin]: admin }) };
}

function planMarks(
  cluster: KafkaCluster,
  member: Member,
  pod: Pod,
  placement: string | undefined,
): ChildAction[] {
  const annotations = {
    ...marksFor(cluster, member, pod),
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
  inventory: Inventory,
  member: Member,
  { isRestarting, placement }: { isRestarting: boolean; placement: string | undefined },
): ChildAction[] {
  const { id, pod } = member;
  const launch = nextLaunch(member, isRestarting);
  const files = launch
    ? planChildren(cluster, filesOf(cluster, inventory, id), {
        wanted: [launchSecret(cluster, launch), launchConfigMap(cluster, launch)],
      })
    : [];
  if (pod?.metadata.deletionTimestamp) return files;
  if (pod)
    return [
      ...files,
      ...(isRestarting || (launch && hasEnded(pod))
        ? [{ type: 'delete' as const, live: pod }]
        : planMarks(cluster, member, pod, placement)),
    ];
  const isTaken =
    inventory.strangers.some((stranger) => nodeIdOf(stranger) === id) ||
    files.some(({ type }) => type === 'delete');
  return launch && !isTaken
    ? [...files, { type: 'create', wanted: asChildOf(cluster, launchPod(cluster, launch)) }]
    : files;
}
