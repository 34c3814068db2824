// Resolves a jar's host, and keeps the addresses that may be connected to.
import { ADDRCONFIG, type LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { codeOf } from './failures.ts';
import {
  addressRefusal,
  type Endpoint,
  hostRefusal,
  listsAddress,
  listsHost,
  listsRanges,
  type HostRefusal,
} from './host-rules.ts';
import { JarProblem } from './problem.ts';
import { isInRanges, isPrivate } from './subnet.ts';

export interface ClusterNetwork {
  /** The cluster's DNS domain, such as cluster.local. */
  domain: string;
  /** The CIDRs of its pods, Services and nodes. Asked for only when an address looks public. */
  ranges(): Promise<string[]>;
}

export interface HostPolicy {
  /** Entries as `parseHostRules` gives them. None allows any public host. */
  allowedHosts: string[];
  /**
   * Set by the operator, which fetches for tenants and so may reach internal hosts only if they are listed.
   * A job's own pod leaves it out: it reaches nothing that the job itself could not.
   */
  cluster?: ClusterNetwork;
}

export type Resolver = (name: string) => Promise<LookupAddress[]>;

interface Resolution {
  addresses: LookupAddress[];
  /** The name means something only inside this cluster or on this machine. */
  isLocal: boolean;
}

const systemResolver: Resolver = (name) => lookup(name, { all: true, hints: ADDRCONFIG });

function isLocalName(host: string, { domain }: ClusterNetwork): boolean {
  const suffixes = ['svc', 'pod', 'local', 'localhost', domain.toLowerCase().replace(/^\.|\.$/g, '')];
  return !host.includes('.') || suffixes.some((suffix) => `.${host}`.endsWith(`.${suffix}`));
}

/** In a pod, search domains turn `service.namespace` into a Service. A final dot rules them out. */
async function resolveUnlisted(host: string, resolve: Resolver): Promise<Resolution> {
  try {
    return { addresses: await resolve(`${host}.`), isLocal: false };
  } catch (error) {
    const addresses = await resolve(host);
    // DNS may only have dropped the first query, which does not make a public name a local one.
    if (codeOf(error) === 'EAI_AGAIN' && !addresses.some(({ address }) => isPrivate(address))) throw error;
    return { addresses, isLocal: true };
  }
}

async function resolveHost(
  policy: HostPolicy,
  endpoint: Endpoint,
  resolve: Resolver,
): Promise<Resolution | HostRefusal> {
  const { allowedHosts, cluster } = policy;
  const { host } = endpoint;
  if (isIP(host)) return { addresses: [{ address: host, family: isIP(host) }], isLocal: false };
  if (!cluster || listsHost(allowedHosts, endpoint))
    return { addresses: await resolve(host), isLocal: false };
  if (!isLocalName(host, cluster)) return resolveUnlisted(host, resolve);
  return listsRanges(allowedHosts, endpoint) ? { addresses: await resolve(host), isLocal: true } : 'internal';
}

async function isInCluster(cluster: ClusterNetwork, address: string): Promise<boolean> {
  const ranges = await cluster.ranges().catch((error: unknown) => {
    throw new JarProblem(
      'JarUnreachable',
      "Cannot tell whether the jar's server is inside the cluster, as the API server did not list the cluster's addresses; check its health, or list the server in --jar-hosts.",
      codeOf(error),
    );
  });
  return isInRanges(ranges, address);
}

/** At least one address, or why there is none. Rejects if the name does not resolve. */
export async function allowedAddresses(
  policy: HostPolicy,
  endpoint: Endpoint,
  resolve = systemResolver,
): Promise<LookupAddress[] | HostRefusal> {
  const { allowedHosts, cluster } = policy;
  const answer = hostRefusal(allowedHosts, endpoint) ?? (await resolveHost(policy, endpoint, resolve));
  if (typeof answer === 'string') return answer;

  const refusalAt = async (address: string): Promise<HostRefusal | undefined> => {
    const refusal = addressRefusal(allowedHosts, endpoint, address);
    if (refusal || !cluster || listsAddress(allowedHosts, endpoint, address)) return refusal;
    return answer.isLocal || isPrivate(address) || (await isInCluster(cluster, address))
      ? 'internal'
      : undefined;
  };
  const refusals = await Promise.all(answer.addresses.map(({ address }) => refusalAt(address)));
  const usable = answer.addresses.filter((_, index) => !refusals[index]);
  if (usable.length > 0) return usable;
  return refusals.includes('restricted') ? 'restricted' : (refusals[0] ?? 'unlisted');
}
