// What the process that owns a sandbox and the supervisor inside it say to each other.
import { dirname, join } from 'node:path';

export const nodeTools = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kube-proxy',
  'kubectl',
  'coredns',
] as const;

/** Paths, resolved beforehand because nothing can be downloaded from inside. */
export interface Programs extends Record<(typeof nodeTools)[number], string> {
  containerd: string;
  ctr: string;
  cniPlugins: string;
  /** The path of kube-router. If set, NetworkPolicies are enforced. */
  kubeRouter?: string;
}

/** Comes with a listening socket on the host's loopback, to be relayed to the API server. */
export interface ClusterRequest {
  name: string;
  /** Counts from 1, and decides the cluster's addresses. */
  number: number;
  directory: string;
  programs: Programs;
}

/** `crash` kills every process of the cluster, pods included. `revive` starts again what was killed. */
export type Fault = 'crash' | 'kill-api-server' | 'revive';

export interface FaultRequest {
  id: string;
  name: string;
  fault: Fault;
}

/** Makes the outlet's address answer on one more port. */
export interface OutletRequest {
  id: string;
  port: number;
}

export interface ClusterReport {
  /** The id of a request, or the name of a cluster that was to start. */
  id: string;
  failure?: string;
}

export const pauseImageName = 'sandbox-pause:1';

export const hostKubeconfig = (directory: string): string => join(directory, 'kubeconfig');

export const containerdSocket = (directory: string): string => join(directory, 'containerd.sock');

/** What every cluster of a sandbox sees alike, as they would one NFS export. */
export const sharedDirectory = (directory: string): string => join(dirname(directory), 'shared');

/**
 * The one address outside the clusters that pods can dial. Each cluster's traffic to it goes to a Unix socket of
 * its own, on which the sandbox's owner may listen.
 */
export const outlet = { host: '10.77.0.1', port: 9000 };

export const outletSocket = (directory: string, port = outlet.port): string =>
  join(directory, `outlet-${port}.sock`);
