import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { SECRETS, SERVICES } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import { externalListeners } from '../model/listeners.ts';
import { nodeHost } from '../model/names.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { resolveAddresses, bootstrapAddresses, type ServiceFinder } from '../render/addresses.ts';
import { renderClaims, type Claim, type ClusterIdentity } from '../render/claims.ts';
import type { NodeCredentials } from '../render/node-revision.ts';
import { renderServices, withPortsOf } from '../render/services.ts';
import { prepareCredentials } from './certificates.ts';
import type { StepRunner } from './step-runner.ts';
import { groupChildren, type KafkaChildren } from './children.ts';
import { addressIn } from './node-topology.ts';
import { planClaimOwners, planClaims, planGrowth } from './storage.ts';

export interface KafkaClusterContext {
  cluster: KafkaCluster;
  identity: ClusterIdentity;
  desiredNodes: DesiredNode[];
  context: ReconcileContext;
  steps: StepRunner;
  client: KubeClient;
}

/** What must be there before any pod that uses it. */
export interface Prerequisites {
  claims: Claim[];
  /** The Services and Secrets that the spec asks for. */
  shared: KubeObject[];
  /** Undefined if some of it is missing. No node is then given a new launch. */
  credentials: NodeCredentials | undefined;
  /** The user's certificates that are due. */
  findings: Finding[];
}

export const serviceFinder =
  ({ services }: KafkaChildren): ServiceFinder =>
  (name) =>
    services.find(({ metadata }) => metadata.name === name);

/** With both modes' names, so that the certificate is good throughout a switch. */
function advertisedHosts(
  { cluster, desiredNodes }: KafkaClusterContext,
  children: KafkaChildren,
  topologyConfigs: (string | undefined)[],
): string[] {
  const find = serviceFinder(children);
  const addresses = [
    ...desiredNodes.flatMap((node) => Object.values(resolveAddresses(cluster, node, find) ?? {})),
    ...externalListeners(cluster.spec).flatMap((listener) => [
      ...bootstrapAddresses(cluster, listener, desiredNodes, find).values(),
    ]),
  ];
  return [
    ...desiredNodes.map((node) => nodeHost(cluster, node, false)),
    ...addresses.map(({ host }) => host).filter((host) => host !== NODE_ADDRESS),
    ...topologyConfigs.flatMap((placement) => addressIn(placement) ?? []),
  ];
}

export async function ensurePrerequisites(
  clusterContext: KafkaClusterContext,
  before: KafkaChildren,
  topologyConfigs: (string | undefined)[],
): Promise<Prerequisites> {
  const { cluster, identity, desiredNodes, context, steps, client } = clusterContext;
  const claims = desiredNodes.flatMap((node) => renderClaims(cluster, node, identity, before.claims));
  const leaving = [...before.revisions.keys()].filter((id) => !desiredNodes.some((node) => node.id === id));
  const services = renderServices(cluster, desiredNodes).map((service) =>
    withPortsOf(leaving, service, serviceFinder(before)(service.metadata.name)),
  );
  await steps.perform(planClaimOwners(cluster, before.claims, claims));
  const hasClaims = await steps.perform(planClaims(cluster, before.claims, claims));
  const hasServices = await steps.provide(before.all(SERVICES), services);
  // A class that cannot grow holds up nothing else.
  await steps.perform(planGrowth(before.claims, claims));

  const children = groupChildren(cluster, context.children.of(cluster));
  const hosts = advertisedHosts(clusterContext, children, topologyConfigs);
  const {
    credentials,
    secrets = [],
    findings = [],
  } = (await steps.attempt(() => prepareCredentials(cluster, children, hosts, client))) ?? {};
  const hasSecrets = await steps.provide(children.all(SECRETS), secrets);
  return {
    claims,
    shared: [...services, ...secrets],
    credentials: hasClaims && hasServices && hasSecrets ? credentials : undefined,
    findings,
  };
}
