// What the process that owns a sandbox and the supervisor inside it say to each other.
import { join } from 'node:path';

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
}

/** Comes with a listening socket on the host's loopback, to be relayed to the API server. */
export interface ClusterOrder {
  name: string;
  /** From 1. It decides the cluster's addresses. */
  number: number;
  directory: string;
  programs: Programs;
}

export interface ClusterReport {
  name: string;
  failure?: string;
}

export const pauseImageName = 'sandbox-pause:1';

export const hostKubeconfig = (directory: string): string => join(directory, 'kubeconfig');

export const containerdSocket = (directory: string): string => join(directory, 'containerd.sock');
