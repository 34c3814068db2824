// Writes what must exist before any pod that uses it: claims, Services, and the Secrets with certificates.
import { SECRETS, SERVICES } from '../../../kube/resources.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { nodeHost } from '../model/hosts.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import { bootstrapAddresses, resolveAddresses, type ServiceFinder } from '../render/addresses.ts';
import { renderClaims, type Claim } from '../render/claims.ts';
import type { NodeCredentials } from '../render/node-revision.ts';
import { renderServices, withPortsOf } from '../render/services.ts';
import { prepareCredentials } from './certificates.ts';
import { readChildren, serviceFinder, type KafkaChildren } from './children.ts';
import type { ApplyContext } from './context.ts';
import { addressIn, type TopologyConfigs } from './node-topology.ts';
import { planClaimOwners, planClaims, planGrowth } from './storage.ts';

export interface Prerequisites {
  claims: Claim[];
  /** The Services and Secrets that the spec asks for. */
  shared: KubeObject[];
  /** Undefined while any prerequisite is missing. No node is then given a new revision. */
  credentials: NodeCredentials | undefined;
  /** Warnings of the user's certificates that are due. */
  findings: Finding[];
}

/** The hosts that the brokers' certificate must name. Nodes' own Services are always among them, for a switch of mode. */
function advertisedHosts(
  { cluster, desiredNodes }: ApplyContext,
  find: ServiceFinder,
  topologyConfigs: TopologyConfigs,
): string[] {
  const addresses = [
    ...desiredNodes.flatMap((node) => Object.values(resolveAddresses(cluster, node, find) ?? {})),
    ...cluster.listeners.flatMap((listener) => [
      ...bootstrapAddresses(cluster, listener, desiredNodes, find).values(),
    ]),
  ];
  return [
    ...desiredNodes.map((node) => nodeHost(cluster, node, false)),
    ...addresses.map(({ host }) => host).filter((host) => host !== NODE_ADDRESS),
    ...[...topologyConfigs.values()].flatMap((config) => addressIn(config) ?? []),
  ];
}

export async function ensurePrerequisites(
  context: ApplyContext,
  before: KafkaChildren,
  topologyConfigs: TopologyConfigs,
): Promise<Prerequisites> {
  const { cluster, identity, desiredNodes, steps, client } = context;
  const claims = desiredNodes.flatMap((node) => renderClaims(cluster, node, identity, before.claims));
  const leaving = [...before.revisions.keys()].filter((id) => !desiredNodes.some((node) => node.id === id));
  const services = renderServices(cluster, desiredNodes).map((service) =>
    withPortsOf(leaving, service, serviceFinder(before)(service.metadata.name)),
  );
  await steps.perform(planClaimOwners(cluster, before.claims, claims));
  const hasClaims = await steps.perform(planClaims(cluster, before.claims, claims));
  const hasServices = await steps.provide(before.all(SERVICES), services);
  // Growth is a step of its own, so that a storage class which cannot grow holds up nothing else.
  await steps.perform(planGrowth(before.claims, claims));

  const children = readChildren(context);
  const hosts = advertisedHosts(context, serviceFinder(children), topologyConfigs);
  const prepared = await steps.attempt(() => prepareCredentials(cluster, children, hosts, client));
  const { credentials, secrets = [], findings = [] } = prepared ?? {};
  const hasSecrets = await steps.provide(children.all(SECRETS), secrets);
  return {
    claims,
    shared: [...services, ...secrets],
    credentials: hasClaims && hasServices && hasSecrets ? credentials : undefined,
    findings,
  };
}
