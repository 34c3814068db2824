import { mkdir } from 'node:fs/promises';
import type { AddressInfo, Server } from 'node:net';
import { join } from 'node:path';
import { apiServerCommand, etcdCommand } from '../control-plane.ts';
import { writeCredentials, writeKubeconfig } from '../credentials.ts';
import { createMachine, type Machine } from './machine.ts';
import { addressesOf, joinHub } from './network.ts';
import {
  type ClusterRequest,
  containerdSocket,
  type Fault,
  hostKubeconfig,
  type Programs,
  sharedDirectory,
} from './protocol.ts';
import { relay } from './relay.ts';
import { provideVolumes } from './volumes.ts';
import {
  cgroupRootOf,
  startContainerd,
  startDns,
  startKubelet,
  startKubeProxy,
  startPolicyController,
} from './worker.ts';

const apiPort = 6443;
const API_CLIENTS = ['kube-scheduler', 'kube-controller-manager', 'kubelet', 'coredns', 'kube-proxy'];

/** Starts a single-node cluster, and returns, when a pod could be scheduled on it, the means to break it. */
export async function bringUpCluster(
  request: ClusterRequest,
  listener: Server,
): Promise<(fault: Fault) => Promise<void>> {
  const { name, directory, programs } = request;
  const addresses = addressesOf(request.number);
  const kubectl = [programs.kubectl, '--kubeconfig=node.kubeconfig'];
  await mkdir(directory);
  const machine = await createMachine(name, directory);
  await joinHub(machine, addresses);

  const credentials = await writeCredentials(directory, [addresses.node, addresses.apiService]);
  const url = `https://${addresses.node}:${apiPort}`;
  const hostUrl = `https://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  await writeKubeconfig(join(directory, 'node.kubeconfig'), { name, url, ...credentials });
  await writeKubeconfig(hostKubeconfig(directory), { name, url: hostUrl, ...credentials });
  relay(listener, () => ({ host: addresses.node, port: apiPort }));

  machine.start('etcd', etcdCommand(programs.etcd, '/run/etcd'));
  machine.start('kube-apiserver', [
    ...apiServerCommand(programs['kube-apiserver'], {
      address: addresses.node,
      port: apiPort,
      serviceRange: addresses.serviceRange,
    }),
    '--kubelet-preferred-address-types=InternalIP',
    '--allow-privileged',
  ]);
  await startContainerd(machine, programs, addresses);
  await machine.until('the API server', [...kubectl, 'get', '--raw', '/readyz']);

  startControllers(machine, programs);
  await startKubelet(machine, programs, addresses);
  await startDns(machine, programs, addresses);
  await provideVolumes({ url, ...credentials }, join(directory, 'volumes'), sharedDirectory(directory));
  await machine.until('the node to be ready', [...kubectl, 'wait', '--for=condition=Ready', `node/${name}`]);
  // kube-proxy looks for its node at start, and backs off for seconds if that is missing.
  startKubeProxy(machine, programs, addresses);
  if (programs.kubeRouter) startPolicyController(machine, programs.kubeRouter, addresses);
  await machine.until('the default service account', [...kubectl, 'get', 'serviceaccount', 'default']);
  await machine.until('Service addresses', [
    ...kubectl,
    `--server=https://${addresses.apiService}`,
    '--request-timeout=500ms',
    'get',
    '--raw',
    '/readyz',
  ]);
  const isUp = async (daemon: string): Promise<void> => {
    if (daemon === 'kube-apiserver')
      await machine.until('the API server', [...kubectl, 'get', '--raw', '/readyz']);
    if (daemon === 'containerd')
      await machine.until('containerd', [programs.ctr, '-a', containerdSocket(directory), 'version']);
  };
  let isApiServerDown = false;
  return async (fault) => {
    // After an outage these daemons would sit out a minute of back-off. No pod notices their restart.
    if (fault === 'revive' && isApiServerDown)
      await Promise.all(API_CLIENTS.map((daemon) => machine.kill(daemon)));
    isApiServerDown = fault !== 'revive';
    if (fault === 'revive') return machine.revive(isUp);
    return fault === 'crash' ? machine.crash(cgroupRootOf(machine)) : machine.kill('kube-apiserver');
  };
}

function startControllers(machine: Machine, programs: Programs): void {
  const common = ['--kubeconfig=node.kubeconfig', '--leader-elect=false', '--secure-port=0'];
  machine.start('kube-scheduler', [programs['kube-scheduler'], ...common]);
  machine.start('kube-controller-manager', [
    programs['kube-controller-manager'],
    ...common,
    '--service-account-private-key-file=service-accounts.key',
    '--root-ca-file=tls.crt',
    // The default is a directory on the host, which the controller manager would create.
    '--flex-volume-plugin-dir=volume-plugins',
  ]);
}
