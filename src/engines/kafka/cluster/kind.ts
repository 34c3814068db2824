import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { checkCluster } from '../checks/cluster.ts';
import { clusterSchema, KAFKA_CLUSTERS, type KafkaCluster } from '../model/cluster.ts';
import { firstQuorum, nodesOf } from '../model/nodes.ts';
import { addressesOf } from '../render/addresses.ts';
import { budgetsOf } from '../render/budgets.ts';
import { claimsOf } from '../render/claims.ts';
import { launchConfigMap, launchOf, launchPod } from '../render/launch.ts';
import { servicesOf, type Service } from '../render/services.ts';

/** Stands in for what only a live cluster can tell. */
const ASSIGNED = {
  spec: { ports: [{ port: 1, nodePort: 30000 }] },
  status: { loadBalancer: { ingress: [{ hostname: 'pending.invalid' }] } },
};

/** Without the Secrets, which hold passwords and keys. */
function firstChildren(cluster: KafkaCluster): KubeObject[] {
  const nodes = nodesOf(cluster.spec);
  const identity = {
    quorum: firstQuorum(cluster.spec),
    clusterId: cluster.spec.kRaft ? 'chosen-at-first-launch' : '',
  };
  const claims = nodes.flatMap((node) => claimsOf(cluster, node, identity, []));
  const launches = nodes.map((node) => {
    const addresses = addressesOf(cluster, node, () => ASSIGNED as Service) ?? {};
    return launchOf(cluster, node, {
      identity,
      nodes,
      credentials: { superUsers: [], keystores: {} },
      addresses,
      claims,
      draining: [],
    });
  });
  return [
    ...claims,
    ...servicesOf(cluster, nodes),
    ...budgetsOf(cluster, nodes, { brokers: Infinity, controllers: Infinity }),
    ...launches.flatMap((launch) => [launchConfigMap(cluster, launch), launchPod(cluster, launch)]),
  ];
}

export const kafkaClusterKind: ResourceDefinition<KafkaCluster> = {
  resource: KAFKA_CLUSTERS,
  shortNames: [],
  categories: ['spillway'],
  schema: clusterSchema,
  columns: columnsWith([
    { name: 'State', type: 'string', jsonPath: '.status.state' },
    { name: 'Nodes', type: 'string', jsonPath: '.status.readyNodes' },
  ]),
  check: checkCluster,
  render: firstChildren,
};
