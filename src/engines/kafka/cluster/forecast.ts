import { reconciling } from '../../../schema/conditions.ts';
import { withDefaults } from '../../../schema/defaults.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { counted, type Change, type Preview, type Previewer, type Step } from '../../../contracts/preview.ts';
import type { Directory } from '../admin/directory.ts';
import { checkCluster } from '../checks/cluster.ts';
import { KAFKA_CLUSTERS, specSchema, type KafkaCluster } from '../model/cluster.ts';
import { nodeIdOf } from '../model/names.ts';
import { nodesOf, type KafkaNode } from '../model/nodes.ts';
import { revisionOf } from '../model/pod.ts';
import { readProperties } from '../model/properties.ts';
import { Effects } from './effects.ts';
import type { Workplace } from './groundwork.ts';
import { recordedIdentity, refuseChange, refuseFormat } from './identity.ts';
import { CHILD_SOURCES, takeInventory } from './inventory.ts';
import { kafkaClusterKind } from './kind.ts';
import { membersOf, type Member } from './members.ts';
import { filesOf } from './pod-plan.ts';
import { identityFor } from './reconciler.ts';
import { planRoll } from './roll.ts';
import { planScaling } from './scaling.ts';
import { prune, steerBudgets, steerPods } from './steering.ts';
import { refuseClaimChange, unwantedDisks } from './storage.ts';
import { survey, type Survey } from './survey.ts';
import { planSettings } from './tuning.ts';

type Role = Pick<Member, 'id' | 'isBroker'>;

const filled = (cluster: KafkaCluster): KafkaCluster => ({
  ...cluster,
  spec: withDefaults(specSchema, cluster.spec),
});
const idsOf = (nodes: Role[]): string => nodes.map(({ id }) => id).join(', ');

function count(nodes: Role[]): string {
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  const parts = [
    brokers && counted(brokers, 'broker'),
    nodes.length - brokers && counted(nodes.length - brokers, 'controller'),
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
  return steps.flatMap(([nodes, step]) => (nodes.length > 0 ? [step] : []));
}

function tuningSteps(before: KafkaCluster | undefined, after: KafkaCluster): Step[] {
  if (!before) return [];
  const keysBetween = (old: string | undefined, next: string | undefined): string[] => {
    const was = readProperties(old);
    return Object.keys(
      planSettings(readProperties(next), Object.keys(was), (key, value) => was[key] === value),
    );
  };
  const earlier = new Map(nodesOf(filled(before).spec).map((node): [number, KafkaNode] => [node.id, node]));
  const keys = new Set([
    ...keysBetween(before.spec.clusterWideConfig, after.spec.clusterWideConfig),
    ...nodesOf(after.spec).flatMap(({ id, config }) =>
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
  place: Workplace,
  { members, placements, groundwork }: Survey,
  rolled: Member[],
): Promise<void> {
  const { cluster, nodes, context, effects } = place;
  const look = (): ReturnType<typeof takeInventory> => takeInventory(cluster, context.children.of(cluster));
  const staying = members.filter(({ node }) => node);
  await steerPods(place, look(), staying, { restart: rolled, placements });
  for (const { id, pod } of members.filter(({ node }) => !node))
    await effects.remove([...(pod ? [pod] : []), ...filesOf(cluster, look(), id)]);
  const wanted = new Map(
    staying.flatMap(({ id, wanted: launch }) => (launch ? [[id, launch] as const] : [])),
  );
  const podless = membersOf(cluster, look(), { nodes, wanted }, undefined).filter(
    ({ node, pod }) => node && !pod,
  );
  await steerPods(place, look(), podless, { placements });
  // A budget follows what Kafka can spare at each moment, so only its coming and going is the spec's doing.
  if (staying.every(({ launch }) => !launch)) await steerBudgets(place, look(), staying, undefined);
  if (groundwork.credentials) await prune(place, look(), groundwork);
}

async function preview(
  change: Change<KafkaCluster>,
  context: ReconcileContext,
  tools: { client: KubeClient; directory: Directory },
): Promise<Preview> {
  const cluster = filled(change.after);
  const before = takeInventory(cluster, context.children.of(cluster));
  const identity = refuseFormat(before) ?? identityFor(cluster, before, checkCluster(cluster));
  if ('type' in identity) return { steps: [], blockedBy: identity };
  const nodes = nodesOf(cluster.spec, identity.quorum);
  const effects = new Effects(cluster, context);
  const place = { cluster, identity, nodes, context, effects, client: tools.client };
  const seen = await survey(place, before, tools.directory);
  if (effects.failure) throw effects.failure;

  const { members, view, silence, groundwork } = seen;
  const { readiness } = planScaling(members, view);
  const isBlocked = readiness?.type === 'Stalled';
  // One that has no launch yet awaits the address of a new Service, which it will have to advertise.
  const isAwaiting = ({ node, pod, wanted }: Member): boolean =>
    Boolean(node && pod && !wanted && groundwork.credentials);
  const rolled = members.filter((member) => member.isOutdated || isAwaiting(member));
  const added = change.before ? members.filter(({ node, pod, launch }) => node && !pod && !launch) : [];
  const removed = isBlocked ? [] : members.filter(({ node }) => !node);
  const emptied = members.filter(({ node, launch }) => node && unwantedDisks(node, launch).length > 0);
  const { waitingFor } = planRoll(cluster.spec, members, view, Date.now());
  await bringAbout(
    place,
    isBlocked ? { ...seen, members: members.filter(({ node }) => node) } : seen,
    rolled,
  );
  const drain = {
    brief: `empty a disk of ${count(emptied)}`,
    detail: `Move replicas off the disks that node ${idsOf(emptied)} loses, and restart it without them`,
    isDisruptive: true,
  };
  const unready = groundwork.credentials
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
      (isBlocked ? readiness : undefined) ?? refuseClaimChange(before.claims, groundwork.claims) ?? unready,
    notes: [
      ...(waitingFor && view ? [`The roll would have to wait at present. ${waitingFor}`] : []),
      ...(silence && removed.length > 0
        ? [`Kafka could not be asked whether enough brokers would be left: ${silence}`]
        : []),
    ],
  };
}

function estimate(change: Required<Change<KafkaCluster>>): Preview {
  const [before, after] = [filled(change.before), filled(change.after)];
  const identity = recordedIdentity(after);
  const blockedBy = identity && refuseChange(after, identity, takeInventory(after, []));
  if (blockedBy) return { steps: [], blockedBy };
  const revisionsOf = (cluster: KafkaCluster): Map<number, string | undefined> =>
    new Map(
      kafkaClusterKind
        .render(cluster)
        .filter(({ kind }) => kind === 'Pod')
        .map((pod) => [nodeIdOf(pod), revisionOf(pod)]),
    );
  const [was, is] = [revisionsOf(before), revisionsOf(after)];
  const nodes = nodesOf(after.spec, identity?.quorum);
  const added = nodes.filter(({ id }) => !was.has(id));
  const rolled = nodes.filter(({ id }) => was.has(id) && was.get(id) !== is.get(id));
  const removed = nodesOf(before.spec).filter(({ id }) => !is.has(id));
  return {
    steps: [
      ...accessSteps(before, after),
      ...tuningSteps(before, after),
      ...nodeSteps({ added, rolled, removed }),
    ],
  };
}

export function kafkaClusterForecaster(client: KubeClient, directory: Directory): Previewer<KafkaCluster> {
  return {
    resource: KAFKA_CLUSTERS,
    sources: CHILD_SOURCES,
    preview: (change, context) => preview(change, context, { client, directory }),
    estimate,
    close: () => directory.close(),
  };
}
