// The children of a cluster that does not exist yet, for `spillway render`.
import type { Service } from '../../../kube/objects.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { firstQuorum, isKRaft, type KafkaClusterModel } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { resolveAddresses } from './addresses.ts';
import { renderClaims } from './claims.ts';
import { renderRevision, revisionConfigMap, revisionPod } from './node-revision.ts';
import { renderPdbs } from './pdbs.ts';
import { renderServices } from './services.ts';

/** Stands in for what Kubernetes assigns to a Service. */
const ASSIGNED = {
  spec: { ports: [{ port: 1, nodePort: 30000 }] },
  status: { loadBalancer: { ingress: [{ hostname: 'pending.invalid' }] } },
};

/** The Secrets are left out, since they hold passwords and keys. */
export function renderNewCluster(cluster: KafkaClusterModel, nodes: DesiredNode[]): KubeObject[] {
  const identity = {
    quorum: firstQuorum(cluster, nodes),
    clusterId: isKRaft(cluster) ? 'chosen-at-first-launch' : '',
  };
  const claims = nodes.flatMap((node) => renderClaims(cluster, node, identity, []));
  const credentials = { superUsers: [], keystores: {} };
  const revisions = nodes.map((node) => {
    const addresses = resolveAddresses(cluster, node, () => ASSIGNED as Service) ?? {};
    return renderRevision(cluster, node, { identity, nodes, credentials, addresses, claims, draining: [] });
  });
  return [
    ...claims,
    ...renderServices(cluster, nodes),
    ...renderPdbs(cluster, nodes, { brokers: Infinity, controllers: Infinity }),
    ...revisions.flatMap((revision) => [
      revisionConfigMap(cluster, revision),
      revisionPod(cluster, revision),
    ]),
  ];
}
