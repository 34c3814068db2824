// The addresses of the cluster's pods, Services and nodes, which need not be private ones. No API lists them
// all, so this adds what the process's own network shows to what it is allowed to read.
import { isIPv4, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { KubeObject, Resource } from '../schema/object.ts';
import type { KubeClient } from './client.ts';
import { hasCode } from './errors.ts';
import { listInPages } from './paging.ts';
import { NODES } from './resources.ts';

type Reader = Pick<KubeClient, 'list'>;
type Addressed = KubeObject & {
  spec?: { cidrs?: string[]; podCIDRs?: string[] };
  status?: { addresses?: { type: string; address: string }[] };
};

export const SERVICE_CIDRS: Resource = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'ServiceCIDR',
  plural: 'servicecidrs',
  isClusterScoped: true,
};

const PAGE_SIZE = 100;
const MAX_AGE_MS = 300_000;

/** The API server's Service has the first address of the Services' range, which is at most a /12 or a /108. */
function serviceRangeFrom(first: string): string[] {
  if (!isIPv4(first)) return isIPv6(first) ? [`${first}/108`] : [];
  const network = Buffer.from(first.split('.').map(Number)).readUInt32BE() - 1;
  const lowestBit = network & -network;
  return [`${first}/${Math.max(12, Math.clz32(lowestBit) + 1)}`];
}

/** `own` are the CIDRs of this process's interfaces. `apiService` is set in a pod, and only there. */
export function rangesAround(own: string[], apiService: string | undefined): string[] {
  if (!apiService) return own;
  // Many network plugins give a pod a /32, and leave the nodes' podCIDRs unused, so the range is estimated.
  const pods = own.map((cidr) => cidr.replace(/\d+$/, cidr.includes(':') ? '48' : '16'));
  return [...own, ...pods, ...serviceRangeFrom(apiService)];
}

/**
 * The address ranges of a kind's objects. There are none if the cluster lacks the kind, or this process may not
 * list it.
 */
async function rangesOf(client: Reader, resource: Resource): Promise<string[]> {
  const ranges: string[] = [];
  const objects = listInPages<Addressed>(client, resource, undefined, { limit: PAGE_SIZE });
  try {
    for await (const { spec = {}, status: { addresses = [] } = {} } of objects) {
      const { cidrs = [], podCIDRs = [] } = spec;
      const own = addresses.filter(({ type }) => type.endsWith('IP')).map(({ address }) => address);
      ranges.push(...cidrs, ...podCIDRs, ...own);
    }
  } catch (error) {
    if (!hasCode(error, 403, 404)) throw error;
  }
  return ranges;
}

export async function readClusterRanges(client: Reader): Promise<string[]> {
  const own = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.flatMap(({ cidr, internal }) => (cidr && !internal ? [cidr] : [])),
  );
  const listed = await Promise.all([SERVICE_CIDRS, NODES].map((resource) => rangesOf(client, resource)));
  return [...rangesAround(own, process.env.KUBERNETES_SERVICE_HOST), ...listed.flat()];
}

const recent = new WeakMap<Reader, { ranges: Promise<string[]>; expiresAt: number }>();

/** As `readClusterRanges`, but read at most once in five minutes. A failure is not remembered. */
export function clusterRanges(client: Reader): Promise<string[]> {
  const known = recent.get(client);
  if (known && performance.now() < known.expiresAt) return known.ranges;
  const ranges = readClusterRanges(client);
  recent.set(client, { ranges, expiresAt: performance.now() + MAX_AGE_MS });
  ranges.catch(() => recent.delete(client));
  return ranges;
}
