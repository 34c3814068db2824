import { isIP } from 'node:net';
import { parseCidr, restrictedRange, subnet, type Subnet } from './subnet.ts';

export interface Endpoint {
  /** A name in lower case, or an address without brackets. */
  host: string;
  port: number;
}

/** `restricted` is a link-local or metadata address, and `internal` a loopback, private or cluster one. */
export type HostRefusal = 'unlisted' | 'restricted' | 'internal';

/** The entry that keeps every public host allowed, as it is with no entries. */
export const ANY_PUBLIC_HOST = '*';

interface Rule {
  name?: string;
  subnet?: Subnet;
  port?: number;
}

const ENTRY = /^(?:\[(?<bracketed>[^\]]+)\]|(?<bare>[^:]+))(?::(?<port>[1-9]\d{0,4}))?$/;
// URLs read a name that ends in a number as an IPv4 address, so such an entry could never match.
const NAME = /^(?:\*\.)?(?:[\w-]+\.)*(?!(?:\d+|0x[\da-f]*)$)[\w-]+$/;

function parseSubnet(text: string): Subnet | undefined {
  const cidr = parseCidr(text);
  return cidr && subnet(cidr.network, cidr.length);
}

function parseRule(entry: string): Rule | undefined {
  const whole = parseSubnet(entry);
  if (whole) return { subnet: whole };
  const { bracketed, bare = '', port: digits } = ENTRY.exec(entry.toLowerCase())?.groups ?? {};
  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && port > 65_535) return undefined;
  const range = parseSubnet(bracketed ?? bare);
  if (range) return { subnet: range, port };
  const name = bare.replace(/\.$/, '');
  return NAME.test(name) ? { name, port } : undefined;
}

/** The entries of a comma-separated setting. The message of what it throws completes "must be …". */
export function parseHostRules(text: string, keywords: string[] = []): string[] {
  const entries = text
    .split(',')
    .map((entry) => entry.trim().toLowerCase())
    .filter((entry) => entry !== '');
  const wrong = entries.find((entry) => !keywords.includes(entry) && !parseRule(entry));
  if (wrong === undefined) return entries;
  throw new Error(
    'a comma-separated list of host names, *.suffixes, IP addresses or CIDRs, each with an optional :port ' +
      `(${JSON.stringify(wrong)} is none of these)`,
  );
}

export function endpointOf({ hostname, port, protocol }: URL): Endpoint {
  return {
    host: hostname.replaceAll(/^\[|[\].]$/g, ''),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

function rulesFor(entries: string[], port: number): Rule[] {
  return entries.flatMap((entry) => parseRule(entry) ?? []).filter((rule) => (rule.port ?? port) === port);
}

/** Whether an entry covers the host as it is written, without asking DNS. */
export function listsHost(entries: string[], { host, port }: Endpoint): boolean {
  return rulesFor(entries, port).some(
    ({ name, subnet: range }) =>
      range?.has(host) ?? (name?.startsWith('*.') ? host.endsWith(name.slice(1)) : host === name),
  );
}

function allowsPublicHosts(allowed: string[]): boolean {
  return allowed.length === 0 || allowed.includes(ANY_PUBLIC_HOST);
}

function rangesHolding(allowed: string[], { port }: Endpoint, address: string): Subnet[] {
  return rulesFor(allowed, port).flatMap(({ subnet: range }) => (range?.has(address) ? [range] : []));
}

/** Whether an entry covers the host by its name, or by this one of its addresses. */
export function listsAddress(allowed: string[], endpoint: Endpoint, address: string): boolean {
  return listsHost(allowed, endpoint) || rangesHolding(allowed, endpoint, address).length > 0;
}

/** Whether some address could be listed for this port, so that a name is worth resolving. */
export function listsRanges(allowed: string[], { port }: Endpoint): boolean {
  return rulesFor(allowed, port).some((rule) => rule.subnet);
}

/** Why neither the operator nor a pod may reach a host at one of its addresses, if they may not. */
export function addressRefusal(
  allowed: string[],
  endpoint: Endpoint,
  address: string,
): HostRefusal | undefined {
  const restricted = restrictedRange(address);
  if (!restricted)
    return allowsPublicHosts(allowed) || listsAddress(allowed, endpoint, address) ? undefined : 'unlisted';
  // A wider range, such as 0.0.0.0/0, holds these addresses without meaning them.
  const isMeant = rangesHolding(allowed, endpoint, address).some(({ prefix }) => prefix >= restricted.prefix);
  return isMeant ? undefined : 'restricted';
}

/** What can be refused before asking DNS. A name that passes still needs `addressRefusal` for each address. */
export function hostRefusal(allowed: string[], endpoint: Endpoint): HostRefusal | undefined {
  if (isIP(endpoint.host)) return addressRefusal(allowed, endpoint, endpoint.host);
  const mayPass =
    allowsPublicHosts(allowed) || listsRanges(allowed, endpoint) || listsHost(allowed, endpoint);
  return mayPass ? undefined : 'unlisted';
}
