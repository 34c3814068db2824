import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { checkCluster } from '../checks/cluster.ts';
import { clusterSchema, KAFKA_CLUSTERS, KOPERATOR_FINALIZERS, type KafkaCluster } from '../model/cluster.ts';
import { firstQuorum, resolveNodes } from '../model/nodes.ts';
import { resolveAddresses } from '../render/addresses.ts';
import { renderPdbs } from '../render/pdbs.ts';
import { renderClaims } from '../render/claims.ts';
import { revisionConfigMap, renderRevision, revisionPod } from '../render/node-revision.ts';
import { renderServices, type Service } from '../render/services.ts';
import { kafkaPrivatePorts } from './private-ports.ts';

/** Stands in for what only a live cluster can tell. */
const ASSIGNED = {
  spec: { ports: [{ port: 1, nodePort: 30000 }] },
  status: { loadBalancer: { ingress: [{ hostname: 'pending.invalid' }] } },
};

/** Without the Secrets, which hold passwords and keys. */
function firstChildren(cluster: KafkaCluster): KubeObject[] {
  const nodes = resolveNodes(cluster.spec);
  const identity = {
    quorum: firstQuorum(cluster.spec),
    clusterId: cluster.spec.kRaft ? 'chosen-at-first-launch' : '',
  };
  const claims = nodes.flatMap((node) => renderClaims(cluster, node, identity, []));
  const revisions = nodes.map((node) => {
    const addresses = resolveAddresses(cluster, node, () => ASSIGNED as Service) ?? {};
    return renderRevision(cluster, node, {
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
    ...renderServices(cluster, nodes),
    ...renderPdbs(cluster, nodes, { brokers: Infinity, controllers: Infinity }),
    ...revisions.flatMap((pinned) => [revisionConfigMap(cluster, pinned), revisionPod(cluster, pinned)]),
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
  privatePorts: kafkaPrivatePorts,
  foreignFinalizers: KOPERATOR_FINALIZERS,
  render: firstChildren,
};
