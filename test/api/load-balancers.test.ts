// Edits that a cloud would ignore, on an API server with no nodes. The tests stand in for its finalizer.
import { expect, test } from 'vitest';
import { catchUp, created, ns, operator, start, useOperatorPerTest } from '../support/operator-per-test.ts';

useOperatorPerTest();

const NAME = 'a-jobmanager';
const SCHEME = 'service.beta.kubernetes.io/aws-load-balancer-scheme';
const patch = (kind: string, name: string, change: object) =>
  ns.kubectl(['patch', kind, name, '--type=merge', '-p', JSON.stringify(change)]);
const edit = (jobManager: object) => patch('flinkcluster', 'a', { spec: { jobManager } });
const setFinalizers = (...finalizers: string[]) => patch('service', NAME, { metadata: { finalizers } });
const successorOf = ({ metadata }: any) =>
  ns.until('Service', metadata.name, (each) => each && each.metadata.uid !== metadata.uid);

/** Leaves the public Service gone, and the operator stopped before it could make the next. */
async function crashWhileReplacing() {
  const cluster = await created('a', { jobManager: { accessScope: 'External' } });
  await setFinalizers('service.kubernetes.io/load-balancer-cleanup');
  await edit({ accessScope: 'VPC' });
  await ns.until(
    'FlinkCluster',
    'a',
    ({ status }) => status.components.jobManagerService.state === 'Updating',
  );
  const old = await ns.until('Service', NAME, ({ metadata }) => metadata.deletionTimestamp);
  expect(old.metadata.annotations[SCHEME]).toBeUndefined();
  await operator.stop('SIGKILL');
  await setFinalizers();
  return { cluster, old };
}

test('External to VPC makes a new Service at the same address, across a crash, and restarts nothing', async () => {
  const { cluster, old } = await crashWhileReplacing();
  start();
  const internal = await successorOf(old);
  expect([internal.metadata.annotations[SCHEME], internal.spec.clusterIP]).toEqual([
    'internal',
    old.spec.clusterIP,
  ]);
  expect((await ns.reaches('a', 'WaitingForPods')).status.revision).toEqual(cluster.status.revision);

  await edit({ ServiceAnnotations: { team: 'data' } });
  const annotated = await ns.until('Service', NAME, ({ metadata }) => metadata.annotations.team);
  expect([annotated.metadata.uid, annotated.spec.clusterIP]).toEqual([
    internal.metadata.uid,
    old.spec.clusterIP,
  ]);

  await edit({ accessScope: 'External' });
  const external = await successorOf(internal);
  expect([external.metadata.annotations[SCHEME], external.spec.clusterIP]).toEqual([
    undefined,
    old.spec.clusterIP,
  ]);
});

test('if its address has been taken meanwhile, it gets another', async () => {
  const { old } = await crashWhileReplacing();
  const { clusterIP } = old.spec;
  const spec = { clusterIP, ports: [{ port: 80 }] };
  await ns.create({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'other' }, spec });
  start();
  expect((await successorOf(old)).spec.clusterIP).not.toBe(clusterIP);
});

test('it stays if the API server would reject its successor', async () => {
  await created('a', { jobManager: { accessScope: 'External' } });
  const before = await ns.until('Service', NAME, Boolean);
  const ServiceAnnotations = { 'service.beta.kubernetes.io/load-balancer-source-ranges': 'no range' };
  await edit({ accessScope: 'VPC', ServiceAnnotations });
  await ns.reaches('a', 'ChildRejected');
  expect((await ns.get('Service', NAME)).metadata.uid).toBe(before.metadata.uid);
});

test("neither another's annotation nor a new operator replaces it", async () => {
  await created('a', { jobManager: { accessScope: 'External' } });
  await patch('service', NAME, { metadata: { annotations: { [SCHEME]: 'internal' } } });
  const before = await ns.until('Service', NAME, Boolean);
  await operator.stop();
  start();
  await edit({ ServiceLabels: { team: 'data' } });
  await ns.until('Service', NAME, (each) => each?.metadata.labels.team);
  await catchUp();
  const { metadata } = await ns.until('Service', NAME, Boolean);
  expect([metadata.uid, metadata.annotations[SCHEME]]).toEqual([before.metadata.uid, 'internal']);
});
