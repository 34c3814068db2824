// The programs of a worker node: containerd, the kubelet, kube-proxy and DNS.
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { createCgroupRoot } from './cgroups.ts';
import type { Machine } from './machine.ts';
import type { Addresses } from './network.ts';
import { containerdSocket, pauseImageName, type Programs } from './protocol.ts';

export async function startContainerd(
  machine: Machine,
  programs: Programs,
  addresses: Addresses,
): Promise<void> {
  const { directory } = machine;
  // Routed links rather than a bridge, so that Services work without the host's br_netfilter module.
  const network = {
    cniVersion: '1.0.0',
    name: 'pods',
    plugins: [
      {
        type: 'ptp',
        ipMasq: true,
        ipam: { type: 'host-local', subnet: addresses.podRange, routes: [{ dst: '0.0.0.0/0' }] },
      },
    ],
  };
  await mkdir(join(directory, 'cni'));
  await writeFile(join(directory, 'cni', 'pods.conflist'), JSON.stringify(network));
  await writeFile(
    join(directory, 'containerd.toml'),
    `version = 2
root = "${directory}/containerd"
# This plugin would create /opt/containerd on the host.
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "${containerdSocket(directory)}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${pauseImageName}"
# Without CAP_SYS_RESOURCE, no pod starts otherwise.
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${programs.cniPlugins}"
conf_dir = "${directory}/cni"
`,
  );
  // containerd finds its shim on the PATH.
  const path = `PATH=${dirname(programs.containerd)}:${process.env.PATH}`;
  machine.start('containerd', [path, programs.containerd, '--config=containerd.toml']);
  await machine.until('containerd', ['test', '-S', containerdSocket(directory)]);
}

/** isolate.sh finds the cgroups to remove by the run directory's name. */
export const cgroupRootOf = ({ name, directory }: Machine): string =>
  `${basename(dirname(directory))}-${name}`;

export async function startKubelet(
  machine: Machine,
  programs: Programs,
  addresses: Addresses,
): Promise<void> {
  const { directory } = machine;
  const cgroupRoot = cgroupRootOf(machine);
  await createCgroupRoot(cgroupRoot);
  const config = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: `unix://${containerdSocket(directory)}`,
    cgroupDriver: 'cgroupfs',
    cgroupRoot: `/${cgroupRoot}`,
    clusterDNS: [addresses.node],
    clusterDomain: 'cluster.local',
    resolvConf: '',
    podLogsDir: join(directory, 'pod-logs'),
    volumePluginDir: join(directory, 'volume-plugins'),
    // Only the sandbox's own network can reach the kubelet.
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
    failSwapOn: false,
    oomScoreAdj: 0,
    // An image that was collected could not be pulled again, and the disk's free space is the host's affair.
    imageGCHighThresholdPercent: 100,
    evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
  };
  await writeFile(join(directory, 'kubelet.json'), JSON.stringify(config));
  machine.start('kubelet', [
    programs.kubelet,
    '--kubeconfig=node.kubeconfig',
    '--config=kubelet.json',
    `--root-dir=${directory}/kubelet`,
    `--node-ip=${addresses.node}`,
  ]);
}

export function startKubeProxy(machine: Machine, programs: Programs, addresses: Addresses): void {
  machine.start('kube-proxy', [
    programs['kube-proxy'],
    '--kubeconfig=node.kubeconfig',
    `--cluster-cidr=${addresses.podRange}`,
    // Zero leaves each of these settings as the host has it.
    '--conntrack-max-per-core=0',
    '--conntrack-tcp-timeout-established=0',
    '--conntrack-tcp-timeout-close-wait=0',
    '--oom-score-adj=0',
  ]);
}

/** Only kube-router's firewall runs: the node has its own routes and kube-proxy. */
export function startPolicyController(machine: Machine, kubeRouter: string, addresses: Addresses): void {
  machine.start('kube-router', [
    kubeRouter,
    '--kubeconfig=node.kubeconfig',
    `--hostname-override=${machine.name}`,
    `--service-cluster-ip-range=${addresses.serviceRange}`,
    '--run-firewall=true',
    '--run-router=false',
    '--run-service-proxy=false',
    '--enable-cni=false',
  ]);
}

export async function startDns(machine: Machine, programs: Programs, addresses: Addresses): Promise<void> {
  // Nothing is forwarded, so a name outside the cluster fails at once.
  await writeFile(
    join(machine.directory, 'Corefile'),
    `cluster.local in-addr.arpa {
  bind ${addresses.node}
  kubernetes cluster.local in-addr.arpa {
    kubeconfig node.kubeconfig ${machine.name}
    pods insecure
    ttl 2
  }
}
`,
  );
  machine.start('coredns', [programs.coredns, '-conf', 'Corefile']);
}
