import { BlockList, isIP, isIPv4 } from 'node:net';

export interface Subnet {
  /** The prefix length, counted as in IPv6, where IPv4 takes the last 32 bits, so that the two families compare. */
  prefix: number;
  has(address: string): boolean;
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv4(address) ? 'ipv4' : 'ipv6');

/** An IPv4 subnet also holds its addresses in their IPv4-mapped form. */
export function subnet(network: string, length = isIPv4(network) ? 32 : 128): Subnet {
  const list = new BlockList();
  list.addSubnet(network, length, familyOf(network));
  return {
    prefix: isIPv4(network) ? length + 96 : length,
    has: (address) => isIP(address) !== 0 && list.check(address.replace(/%.*/, ''), familyOf(address)),
  };
}

/** A CIDR, or an address alone. */
export function parseCidr(text: string): { network: string; length?: number } | undefined {
  const [, network = '', length] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  if (!isIP(network)) return undefined;
  if (length === undefined) return { network };
  return Number(length) <= (isIPv4(network) ? 32 : 128) ? { network, length: Number(length) } : undefined;
}

/** An IPv4 subnet, and the IPv6 ones that a gateway may translate to it. */
function everySpelling(network: string, length = 32): Subnet[] {
  const hex = Buffer.from(network.split('.').map(Number)).toString('hex');
  const groups = `${hex.slice(0, 4)}:${hex.slice(4)}`;
  // IPv4-compatible, IPv4-translated, and NAT64's two prefixes; then 6to4.
  const embedded = ['::', '::ffff:0:', '64:ff9b::', '64:ff9b:1::'].map((start) => start + groups);
  return [
    subnet(network, length),
    ...embedded.map((each) => subnet(each, 96 + length)),
    subnet(`2002:${groups}::`, 16 + length),
  ];
}

const RESTRICTED = [
  ...everySpelling('169.254.0.0', 16),
  subnet('fe80::', 10),
  // Metadata services that are not link-local.
  ...everySpelling('100.100.100.200'), // Alibaba
  ...everySpelling('168.63.129.16'), // Azure
  ...everySpelling('192.0.0.192'), // Oracle
  subnet('fd00:c1::a9fe:a9fe'), // Oracle
  subnet('fd00:ec2::', 64), // AWS, with EKS Pod Identity
  subnet('fd20:ce::254'), // Google
  subnet('fd00:a9fe:a9fe::1'), // Linode
  subnet('fd00:42::42'), // Scaleway
];

/** What the IANA's special-purpose registries do not call globally reachable, and multicast. */
const PRIVATE = [
  ...everySpelling('0.0.0.0', 8), // Linux takes 0.0.0.0 for this machine
  ...everySpelling('10.0.0.0', 8),
  ...everySpelling('100.64.0.0', 10), // Carrier-grade NAT
  ...everySpelling('127.0.0.0', 8),
  ...everySpelling('172.16.0.0', 12),
  ...everySpelling('192.0.0.0', 24),
  ...everySpelling('192.0.2.0', 24),
  ...everySpelling('192.88.99.0', 24),
  ...everySpelling('192.168.0.0', 16),
  ...everySpelling('198.18.0.0', 15),
  ...everySpelling('198.51.100.0', 24),
  ...everySpelling('203.0.113.0', 24),
  ...everySpelling('224.0.0.0', 3), // Multicast, and 240.0.0.0/4, which some clusters give to pods
  subnet('::', 96), // Unspecified, loopback and IPv4-compatible
  subnet('64:ff9b:1::', 48), // A site's own NAT64, which may put the IPv4 address anywhere
  subnet('100::', 63),
  subnet('2001::', 23), // With Teredo, which hides an IPv4 address
  subnet('2001:db8::', 32),
  subnet('3fff::', 20),
  subnet('5f00::', 16),
  subnet('fc00::', 7),
  subnet('fec0::', 10),
  subnet('ff00::', 8),
];

const LOOPBACK = [subnet('127.0.0.0', 8), subnet('::1')];

/** The link-local or metadata range that holds an address, if one does. */
export function restrictedRange(address: string): Subnet | undefined {
  return RESTRICTED.find((range) => range.has(address));
}

export function isPrivate(address: string): boolean {
  return PRIVATE.some((range) => range.has(address));
}

/** Whether one of these CIDRs or addresses holds an address, however that is spelt. */
export function isInRanges(cidrs: readonly string[], address: string): boolean {
  return cidrs.some((cidr) => {
    const { network, length } = parseCidr(cidr) ?? {};
    if (!network) return false;
    const ranges =
      isIPv4(network) && !isIPv4(address) ? everySpelling(network, length) : [subnet(network, length)];
    return ranges.some((range) => range.has(address));
  });
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || LOOPBACK.some((range) => range.has(host));
}
