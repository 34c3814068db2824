// Command lines for etcd and the API server. Both run in the directory that holds their credentials.

// A socket file in that directory, so etcd opens no port. This etcd insists on the form `host:port`.
const etcdUrl = 'unix://etcd:0';
const etcdPeerUrl = 'unix://etcd-peer:0';

/** Given `lastingDirectory`, which should be in memory, etcd's data outlives a kill. */
export function etcdCommand(program: string, lastingDirectory?: string): string[] {
  return [
    // An etcd that was killed has left its sockets behind.
    'sh',
    '-c',
    'rm -f etcd:0 etcd-peer:0; exec "$0" "$@"',
    program,
    `--data-dir=${lastingDirectory ?? 'etcd-data'}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${etcdPeerUrl}`,
    `--initial-advertise-peer-urls=${etcdPeerUrl}`,
    `--initial-cluster=default=${etcdPeerUrl}`,
    '--enable-grpc-gateway=false',
    // Data that dies with the process needs no fsync, and a disk busy with images must not stall the API.
    ...(lastingDirectory ? [] : ['--unsafe-no-fsync']),
  ];
}

export function apiServerCommand(
  program: string,
  { address, port, serviceRange }: { address: string; port: number; serviceRange: string },
): string[] {
  return [
    program,
    `--etcd-servers=${etcdUrl}`,
    `--bind-address=${address}`,
    `--advertise-address=${address}`,
    `--secure-port=${port}`,
    `--service-cluster-ip-range=${serviceRange}`,
    '--tls-cert-file=tls.crt',
    '--tls-private-key-file=tls.key',
    '--token-auth-file=tokens.csv',
    '--authorization-mode=RBAC',
    '--service-account-key-file=service-accounts.key',
    '--service-account-signing-key-file=service-accounts.key',
    '--service-account-issuer=https://kubernetes.default.svc',
    // With etcd before 3.4.31, this feature answers a watch that names no resourceVersion with a 500.
    '--feature-gates=WatchList=false',
  ];
}
