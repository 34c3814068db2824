// Two API servers with no nodes: a standalone cluster, and a hub that has it as the member `east`.
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startApiServer, type ApiServer } from '../../../sandbox/api-server.ts';
import { startFaultProxy, type Fault, type ProxiedRequest } from '../../../sandbox/fault-proxy.ts';
import { startLink, type Link } from '../../../sandbox/link.ts';
import { installCrds, startOperator } from '../../../sandbox/operator.ts';
import { on, policyFor } from '../../support/fleet-manifests.ts';
import { allowHub, spillway } from '../../support/fleet.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { openNamespace, type Namespace } from '../../support/namespace.ts';
import { namespaceForTest } from '../../support/operators.ts';
import { runningJob } from '../../support/view-manifests.ts';
import { mergedKubeconfig } from '../../support/status-command.ts';

export interface Testbed {
  east: ApiServer;
  hub: ApiServer;
  /** From the hub to its member. */
  link: Link;
}

export function useTestbed(): Testbed {
  const testbed = {} as Testbed;
  const stops: (() => unknown)[] = [];
  beforeAll(async () => {
    const start = async (name: 'east' | 'hub') => {
      const server = (testbed[name] = await startApiServer());
      stops.push(() => server.stop());
      await installCrds(server.kubeconfig, 'hub');
    };
    await Promise.all([start('east'), start('hub')]);
    testbed.link = await startLink(testbed.east.url);
    const operator = startOperator(testbed.hub.kubeconfig, {
      flags: ['--role', 'hub', '--probe-seconds', '1'],
    });
    stops.push(
      () => testbed.link.stop(),
      () => operator.stop(),
    );
    const member = ['--member-kubeconfig', testbed.east.kubeconfig, '--api-endpoint', testbed.link.url];
    await spillway('join', 'east', '--kubeconfig', testbed.hub.kubeconfig, ...member);
  });
  afterAll(async () => {
    for (const stop of stops.reverse()) await stop();
  });
  return testbed;
}

/** Creates each, and reports its status in place of an operator with pods. */
export async function createWithStatus(ns: Namespace, ...objects: any[]) {
  for (const { status, ...object } of objects) {
    await ns.create(object);
    if (status) await ns.patch(object.kind, object.metadata.name, { status }, 'status');
  }
}

export async function proxyForTest({ kubeconfig }: ApiServer) {
  const proxy = await startFaultProxy(kubeconfig);
  onTestFinished(() => proxy.stop());
  return proxy;
}

export const isForFlink = ({ path }: ProxiedRequest) => path.includes('/proxy/');

/** A JobManager whose checkpoints, which are due every 10 s, have stopped completing. */
export function stuckFlink(
  request: ProxiedRequest,
  failure = 'Checkpoint expired before completing.',
): Fault | undefined {
  if (!isForFlink(request)) return undefined;
  const latest = {
    completed: { id: 41, trigger_timestamp: Date.now() - 1_230_000 },
    failed: { id: 43, failure_message: failure },
  };
  const body = JSON.stringify(request.path.endsWith('/config') ? { interval: 10_000 } : { latest });
  return { type: 'answer', code: 200, body };
}

/** The kubeconfig of a user who may read only these resources, in this namespace alone. */
export async function readerOf(ns: Namespace, resources: string, verbs = 'get,list,watch') {
  await ns.kubectl(['create', 'serviceaccount', 'reader']);
  await ns.kubectl(['create', 'role', 'reader', `--verb=${verbs}`, `--resource=${resources}`]);
  await ns.kubectl([
    'create',
    'rolebinding',
    'reader',
    '--role=reader',
    `--serviceaccount=${ns.name}:reader`,
  ]);
  const token = (await ns.kubectl(['create', 'token', 'reader'])).trim();
  return mergedKubeconfig({ reader: { kubeconfig: ns.kubeconfig, token, namespace: ns.name } });
}

/** A job that the hub has placed in east, which reports it as running. */
export async function placeRunningJob(testbed: Testbed) {
  testbed.link.set('up');
  const hub = await namespaceForTest(testbed.hub);
  const east = await openNamespace(testbed.east.kubeconfig, hub.name);
  onTestFinished(() => east.close());
  await allowHub(testbed.hub.kubeconfig, testbed.east.kubeconfig, hub.name);
  const { status: reported, ...template } = runningJob('orders');
  await createWithStatus(hub, template, policyFor(template, on('east')), flinkCluster('stray'));
  const { metadata } = await east.until('FlinkCluster', 'orders', Boolean);
  await east.patch(
    'FlinkCluster',
    'orders',
    { status: { ...reported, observedGeneration: metadata.generation } },
    'status',
  );
  await hub.reaches('orders', 'JobRunning');
  return hub;
}
