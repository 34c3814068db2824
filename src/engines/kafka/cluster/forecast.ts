import { reconciling } from '../../../schema/conditions.ts';
import { withDefaults } from '../../../schema/defaults.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { counted, type Change, type Preview, type Previewer, type Step } from '../../../contracts/preview.ts';
import type { AdminClientPool } from '../admin/pool.ts';
import { checkCluster } from '../checks/cluster.ts';
import { KAFKA_CLUSTERS, specSchema, type KafkaCluster } from '../model/cluster.ts';
import { nodeIdOf } from '../model/names.ts';
import { resolveNodes, type DesiredNode } from '../model/nodes.ts';
import { revisionOf } from '../model/pod.ts';
import { readProperties } from '../model/properties.ts';
import { StepRunner } from './step-runner.ts';
import type { KafkaClusterContext } from './prerequisites.ts';
import { recordedIdentity, refuseChange, refuseFormat } from './identity.ts';
import { CHILD_SOURCES, groupChildren } from './children.ts';
import { kafkaClusterKind } from './kind.ts';
import { observeNodes, type NodeObservation } from './node-observation.ts';
import { filesOf } from './pod-plan.ts';
import { resolveIdentity } from './reconciler.ts';
import { planRoll } from './roll.ts';
import { planScaling } from './scaling.ts';
import { prune, applyPdbs, applyPods } from './apply.ts';
import { refuseClaimChange, unwantedDisks } from './storage.ts';
import { observeCluster, type KafkaClusterObservation } from './observe.ts';
import { planSettings } from './dynamic-config.ts';

type Role = Pick<NodeObservation, 'id' | 'isBroker'>;

const filled = (cluster: KafkaCluster): KafkaCluster => ({
  ...cluster,
  spec: withDefaults(specSchema, cluster.spec),
});
const idsOf = (desiredNodes: Role[]): string => desiredNodes.map(({ id }) => id).join(', ');

function count(desiredNodes: Role[]): string {
  const brokers = desiredNodes.filter(({ isBroker }) => isBroker).length;
  const parts = [
    brokers && counted(brokers, 'broker'),
    desiredNodes.length - brokers && counted(desiredNodes.length - brokers, 'controller'),
  ];
  return parts.filter(Boolean).join(' and ');
}

function nodeSteps({ added, rolled, removed }: Record<'added' | 'rolled' | 'removed', Role[]>): Step[] {
  const steps: [Role[], Step][] = [
    [
      added,
      {
        brief: `add ${count(added)}`,
        detail: `Start node ${idsOf(added)}, and give each broker a share of the partitions`,
      },
    ],
    [
      rolled,
      {
        brief: `roll ${count(rolled)}`,
        detail: `Restart node ${idsOf(rolled)}, each only when Kafka can spare it`,
        isDisruptive: true,
      },
    ],
    [
      removed,
      {
        brief: `drain and remove ${count(removed)}`,
        detail: `Move all replicas off node ${idsOf(removed)}, and then delete it`,
        isDisruptive: true,
      },
    ],
  ];
  return steps.flatMap(([desiredNodes, step]) => (desiredNodes.length > 0 ? [step] : []));
}

function tuningSteps(before: KafkaCluster | undefined, after: KafkaCluster): Step[] {
  if (!before) return [];
  const keysBetween = (old: string | undefined, next: string | undefined): string[] => {
    const was = readProperties(old);
    return Object.keys(
      planSettings(readProperties(next), Object.keys(was), (key, value) => was[key] === value),
    );
  };
  const earlier = new Map(
    resolveNodes(filled(before).spec).map((desired): [number, DesiredNode] => [desired.id, desired]),
  );
  const keys = new Set([
    ...keysBetween(before.spec.clusterWideConfig, after.spec.clusterWideConfig),
    ...resolveNodes(after.spec).flatMap(({ id, config }) =>
      earlier.has(id) ? keysBetween(earlier.get(id)?.config.config, config.config) : [],
    ),
  ]);
  const detail = `Change through Kafka's admin API, if it accepts them: ${[...keys].join(', ')}`;
  return keys.size > 0 ? [{ brief: `set ${counted(keys.size, 'dynamic setting')}`, detail }] : [];
}

/** Which namespaces an entry matches, and what they hold, is not looked up: an entry that goes may revoke. */
function accessSteps(before: KafkaCluster | undefined, after: KafkaCluster): Step[] {
  const grantsIn = (cluster: KafkaCluster | undefined): string[] =>
    (cluster?.spec.allowedNamespaces ?? []).flatMap(({ names = [], selector, prefix }) =>
      [
        ...names.map((name) => `namespace ${name}`),
        ...(selector ? [`namespaces that match ${toJson(selector)}`] : []),
      ].map((whom) => (prefix ? `${whom} with prefix ${toJson(prefix)}` : whom)),
    );
  const [was, is] = [grantsIn(before), grantsIn(after)];
  const [added, removed] = [
    is.filter((each) => !was.includes(each)),
    was.filter((each) => !is.includes(each)),
  ];
  const steps: [string[], Step][] = [
    [added, { brief: 'allow namespaces', detail: `Serve ${added.join('; ')}` }],
    [
      removed,
      {
        brief: 'withdraw access',
        detail: `Stop serving ${removed.join('; ')}. Revoke the ACLs, and delete the users' Secrets, that no other entry allows; topics stay`,
      },
    ],
  ];
  return steps.flatMap(([entries, step]) => (entries.length > 0 ? [step] : []));
}

/** Takes the children to where the passes would leave them, once every node is up. */
async function bringAbout(
  clusterContext: KafkaClusterContext,
  { nodes, topologyConfigs, prerequisites }: KafkaClusterObservation,
  rolled: NodeObservation[],
): Promise<void> {
  const { cluster, desiredNodes, context, steps } = clusterContext;
  const look = (): ReturnType<typeof groupChildren> => groupChildren(cluster, context.children.of(cluster));
  const staying = nodes.filter(({ desired }) => desired);
  await applyPods(clusterContext, look(), staying, { restart: rolled, topologyConfigs });
  for (const { id, pod } of nodes.filter(({ desired }) => !desired))
    await steps.remove([...(pod ? [pod] : []), ...filesOf(cluster, look(), id)]);
  const wanted = new Map(
    staying.flatMap(({ id, wanted: pinned }) => (pinned ? [[id, pinned] as const] : [])),
  );
  const podless = observeNodes(cluster, look(), { desiredNodes, wanted }, undefined).filter(
    ({ desired, pod }) => desired && !pod,
  );
  await applyPods(clusterContext, look(), podless, { topologyConfigs });
  // A budget follows what Kafka can spare at each moment, so only its coming and going is the spec's doing.
  if (staying.every(({ pinned }) => !pinned)) await applyPdbs(clusterContext, look(), staying, undefined);
  if (prerequisites.credentials) await prune(clusterContext, look(), prerequisites);
}

async function preview(
  change: Change<KafkaCluster>,
  context: ReconcileContext,
  dependencies: { client: KubeClient; pool: AdminClientPool },
): Promise<Preview> {
  const cluster = filled(change.after);
  const before = groupChildren(cluster, context.children.of(cluster));
  const identity = refuseFormat(before) ?? resolveIdentity(cluster, before, checkCluster(cluster));
  if ('type' in identity) return { steps: [], blockedBy: identity };
  const desiredNodes = resolveNodes(cluster.spec, identity.quorum);
  const runner = new StepRunner(cluster, context);
  const clusterContext = {
    cluster,
    identity,
    desiredNodes,
    context,
    steps: runner,
    client: dependencies.client,
  };
  const seen = await observeCluster(clusterContext, before, dependencies.pool);
  if (runner.failure) throw runner.failure;

  const { nodes, kafka, adminError, prerequisites } = seen;
  const { readiness } = planScaling(nodes, kafka);
  const isBlocked = readiness?.type === 'Stalled';
  // One that has no launch yet awaits the address of a new Service, which it will have to advertise.
  const isAwaiting = ({ desired, pod, wanted }: NodeObservation): boolean =>
    Boolean(desired && pod && !wanted && prerequisites.credentials);
  const rolled = nodes.filter((node) => node.isOutdated || isAwaiting(node));
  const added = change.before ? nodes.filter(({ desired, pod, pinned }) => desired && !pod && !pinned) : [];
  const removed = isBlocked ? [] : nodes.filter(({ desired }) => !desired);
  const emptied = nodes.filter(({ desired, pinned }) => desired && unwantedDisks(desired, pinned).length > 0);
  const { waitingFor } = planRoll(cluster.spec, nodes, kafka, Date.now());
  await bringAbout(
    clusterContext,
    isBlocked ? { ...seen, nodes: nodes.filter(({ desired }) => desired) } : seen,
    rolled,
  );
  const drain = {
    brief: `empty a disk of ${count(emptied)}`,
    detail: `Move replicas off the disks that node ${idsOf(emptied)} loses, and restart it without them`,
    isDisruptive: true,
  };
  const unready = prerequisites.credentials
    ? undefined
    : reconciling('Clearing', "An earlier resource's children must go first");
  return {
    steps: [
      ...accessSteps(change.before, cluster),
      ...tuningSteps(change.before, cluster),
      ...nodeSteps({ added, rolled, removed }),
      ...(emptied.length > 0 ? [drain] : []),
    ],
    blockedBy:
      (isBlocked ? readiness : undefined) ??
      refuseClaimChange(before.claims, prerequisites.claims) ??
      unready,
    notes: [
      ...(waitingFor && kafka ? [`The roll would have to wait at present. ${waitingFor}`] : []),
      ...(adminError && removed.length > 0
        ? [`Kafka could not be asked whether enough brokers would be left: ${adminError}`]
        : []),
    ],
  };
}

function estimate(change: Required<Change<KafkaCluster>>): Preview {
  const [before, after] = [filled(change.before), filled(change.after)];
  const identity = recordedIdentity(after);
  const blockedBy = identity && refuseChange(after, identity, groupChildren(after, []));
  if (blockedBy) return { steps: [], blockedBy };
  const revisionsOf = (cluster: KafkaCluster): Map<number, string | undefined> =>
    new Map(
      kafkaClusterKind
        .render(cluster)
        .filter(({ kind }) => kind === 'Pod')
        .map((pod) => [nodeIdOf(pod), revisionOf(pod)]),
    );
  const [was, is] = [revisionsOf(before), revisionsOf(after)];
  const desiredNodes = resolveNodes(after.spec, identity?.quorum);
  const added = desiredNodes.filter(({ id }) => !was.has(id));
  const rolled = desiredNodes.filter(({ id }) => was.has(id) && was.get(id) !== is.get(id));
  const removed = resolveNodes(before.spec).filter(({ id }) => !is.has(id));
  return {
    steps: [
      ...accessSteps(before, after),
      ...tuningSteps(before, after),
      ...nodeSteps({ added, rolled, removed }),
    ],
  };
}

export function kafkaClusterForecaster(client: KubeClient, pool: AdminClientPool): Previewer<KafkaCluster> {
  return {
    resource: KAFKA_CLUSTERS,
    sources: CHILD_SOURCES,
    preview: (change, context) => preview(change, context, { client, pool }),
    estimate,
    close: () => pool.close(),
  };
}
