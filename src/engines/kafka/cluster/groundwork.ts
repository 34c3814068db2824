import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { SECRETS, SERVICES } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { NODE_ADDRESS } from '../model/launch.ts';
import { externalListeners } from '../model/listeners.ts';
import { nodeHost } from '../model/names.ts';
import type { KafkaNode } from '../model/nodes.ts';
import { addressesOf, bootstrapAddresses, type ServiceFinder } from '../render/addresses.ts';
import { claimsOf, type Claim, type Identity } from '../render/claims.ts';
import type { Credentials } from '../render/launch.ts';
import { servicesOf, withPortsOf } from '../render/services.ts';
import { prepareCredentials } from './certificates.ts';
import type { Effects } from './effects.ts';
import { takeInventory, type Inventory } from './inventory.ts';
import { addressIn } from './placement.ts';
import { planClaimOwners, planClaims, planGrowth } from './storage.ts';

export interface Workplace {
  cluster: KafkaCluster;
  identity: Identity;
  nodes: KafkaNode[];
  context: ReconcileContext;
  effects: Effects;
  client: KubeClient;
}

/** What must be there before any pod that uses it. */
export interface Groundwork {
  claims: Claim[];
  /** The Services and Secrets that the spec asks for. */
  shared: KubeObject[];
  /** Undefined if some of it is missing. No node is then given a new launch. */
  credentials: Credentials | undefined;
  /** The user's certificates that are due. */
  findings: Finding[];
}

export const finderOf =
  ({ services }: Inventory): ServiceFinder =>
  (name) =>
    services.find(({ metadata }) => metadata.name === name);

/** With both modes' names, so that the certificate is good throughout a switch. */
function advertisedHosts(
  { cluster, nodes }: Workplace,
  inventory: Inventory,
  placements: (string | undefined)[],
): string[] {
  const find = finderOf(inventory);
  const addresses = [
    ...nodes.flatMap((node) => Object.values(addressesOf(cluster, node, find) ?? {})),
    ...externalListeners(cluster.spec).flatMap((listener) => [
      ...bootstrapAddresses(cluster, listener, nodes, find).values(),
    ]),
  ];
  return [
    ...nodes.map((node) => nodeHost(cluster, node, false)),
    ...addresses.map(({ host }) => host).filter((host) => host !== NODE_ADDRESS),
    ...placements.flatMap((placement) => addressIn(placement) ?? []),
  ];
}

export async function layGroundwork(
  place: Workplace,
  before: Inventory,
  placements: (string | undefined)[],
): Promise<Groundwork> {
  const { cluster, identity, nodes, context, effects, client } = place;
  const claims = nodes.flatMap((node) => claimsOf(cluster, node, identity, before.claims));
  const leaving = [...before.launches.keys()].filter((id) => !nodes.some((node) => node.id === id));
  const services = servicesOf(cluster, nodes).map((service) =>
    withPortsOf(leaving, service, finderOf(before)(service.metadata.name)),
  );
  await effects.perform(planClaimOwners(cluster, before.claims, claims));
  const hasClaims = await effects.perform(planClaims(cluster, before.claims, claims));
  const hasServices = await effects.provide(before.all(SERVICES), services);
  // A class that cannot grow holds up nothing else.
  await effects.perform(planGrowth(before.claims, claims));

  const inventory = takeInventory(cluster, context.children.of(cluster));
  const hosts = advertisedHosts(place, inventory, placements);
  const {
    credentials,
    secrets = [],
    findings = [],
  } = (await effects.attempt(() => prepareCredentials(cluster, inventory, hosts, client))) ?? {};
  const hasSecrets = await effects.provide(inventory.all(SECRETS), secrets);
  return {
    claims,
    shared: [...services, ...secrets],
    credentials: hasClaims && hasServices && hasSecrets ? credentials : undefined,
    findings,
  };
}
