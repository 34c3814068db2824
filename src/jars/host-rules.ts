import { isIP, isIPv6 } from 'node:net';
import { restrictedRange, subnet, type Subnet } from './subnet.ts';

interface Endpoint {
  /** A name in lower case, or an address without brackets. */
  host: string;
  port: number;
}

export type Refusal = 'unlisted' | 'restricted';

interface Rule {
  name?: string;
  subnet?: Subnet;
  port?: number;
}

const ENTRY = /^(?:\[(?<bracketed>[^\]]+)\]|(?<bare>[^:]+))(?::(?<port>[1-9]\d{0,4}))?$/;
// URLs read a name that ends in a number as an IPv4 address, so such an entry could never match.
const NAME = /^(?:\*\.)?(?:[\w-]+\.)*(?!(?:\d+|0x[\da-f]*)$)[\w-]+$/;

function parseSubnet(text: string): Subnet | undefined {
  const [, network = '', length] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  if (!isIP(network)) return undefined;
  if (length === undefined) return subnet(network);
  return Number(length) <= (isIPv6(network) ? 128 : 32) ? subnet(network, Number(length)) : undefined;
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
export function parseHostRules(text: string): string[] {
  const entries = text
    .split(',')
    .map((entry) => entry.trim().toLowerCase())
    .filter((entry) => entry !== '');
  const wrong = entries.find((entry) => !parseRule(entry));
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

/** Why a host may not be reached at one of its addresses, if it may not. */
export function addressRefusal(allowed: string[], endpoint: Endpoint, address: string): Refusal | undefined {
  const holders = rulesFor(allowed, endpoint.port).flatMap(({ subnet: range }) =>
    range?.has(address) ? [range] : [],
  );
  const restricted = restrictedRange(address);
  // A wider range, such as 0.0.0.0/0, holds these addresses without meaning them.
  if (restricted) return holders.some(({ prefix }) => prefix >= restricted.prefix) ? undefined : 'restricted';
  return allowed.length === 0 || holders.length > 0 || listsHost(allowed, endpoint) ? undefined : 'unlisted';
}

/** What can be refused before asking DNS. A name that passes still needs `addressRefusal` for each address. */
export function hostRefusal(allowed: string[], endpoint: Endpoint): Refusal | undefined {
  if (isIP(endpoint.host)) return addressRefusal(allowed, endpoint, endpoint.host);
  const addressMayMatch = rulesFor(allowed, endpoint.port).some((rule) => rule.subnet);
  return allowed.length === 0 || addressMayMatch || listsHost(allowed, endpoint) ? undefined : 'unlisted';
}
