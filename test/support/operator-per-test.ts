// For a file of tests that each get a namespace and an operator, on an API server with no nodes.
import { randomBytes } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { startOperator, type Operator } from '../../sandbox/operator.ts';
import { sharedApiServer } from './api-server.ts';
import { flinkCluster } from './manifests.ts';
import { openNamespace, type Namespace } from './namespace.ts';

export let ns: Namespace;
export let operator: Operator;
let proxy: Awaited<ReturnType<typeof startFaultProxy>>;

export function start() {
  operator = startOperator(proxy.kubeconfig, { flags: ['--namespaces', ns.name, '--concurrency', '1'] });
}

export const writesTo = (name: string) =>
  proxy.requests.filter(({ method, path, body }) => method !== 'GET' && `${path}${body}`.includes(name));
export const imageOf = (workload: any) => workload.spec.template.spec.containers[0].image;

/** Keys run in order on one worker, so once a new cluster has its status, every earlier change has had its pass. */
export async function catchUp() {
  const { metadata } = await ns.create(flinkCluster(`marker${randomBytes(3).toString('hex')}`));
  await ns.reaches(metadata.name, 'WaitingForPods');
  await ns.events(metadata.name, 'Creating');
}

export async function created(name: string, spec?: object, metadata?: object) {
  await ns.create(flinkCluster(name, spec, metadata));
  await ns.until('StatefulSet', `${name}-jobmanager`, Boolean);
  return ns.reaches(name, 'WaitingForPods');
}

export function useOperatorPerTest(server = sharedApiServer()) {
  beforeAll(async () => {
    proxy = await startFaultProxy(server.kubeconfig);
  });
  afterAll(() => proxy?.stop());
  beforeEach(async () => {
    ns = await openNamespace(server.kubeconfig);
    start();
  });
  afterEach(async () => {
    await operator.stop();
    await ns.close();
  });
}
