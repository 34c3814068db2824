import { BlockList, isIP, isIPv4 } from 'node:net';

export interface Subnet {
  /** Counted as in IPv6, where IPv4 takes the last 32 bits, so that the two families compare. */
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

const LOOPBACK = [subnet('127.0.0.0', 8), subnet('::1')];

/** The link-local or metadata range that holds an address, if one does. */
export function restrictedRange(address: string): Subnet | undefined {
  return RESTRICTED.find((range) => range.has(address));
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || LOOPBACK.some((range) => range.has(host));
}
