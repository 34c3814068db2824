import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kubectl } from '../../../sandbox/kubectl.ts';
import { startOperator } from '../../../sandbox/operator.ts';
import { conditionOf, expectSoundStatus } from '../../support/conditions.ts';
import {
  configMap,
  flinkApplication,
  flinkSession,
  on,
  ONE_CLUSTER,
  policyFor,
  secret,
  weighted,
} from '../../support/fleet-manifests.ts';
import { clustersOf, holds, type Fleet, type View } from '../../support/fleet.ts';

export const reportRunning = (member: View, kind: string, name: string, more: object = {}) =>
  member.report(kind, name, {
    conditions: [
      {
        type: 'Ready',
        status: 'True',
        reason: 'JobRunning',
        message: 'It runs',
        lastTransitionTime: '2026-01-01T00:00:00Z',
      },
    ],
    ...more,
  });

export function flinkOnTheHub(fleet: Fleet) {
  test("a FlinkJob takes its session cluster and both their Secrets along, and shows its member's status", async () => {
    const ns = await fleet.namespace();
    const session = flinkSession('session', {
      envFrom: [{ secretRef: { name: 'keys' } }],
      hadoopConfig: { configMapName: 'hadoop' },
    });
    const spec = { flinkCluster: 'session', jarRef: 'registry.example.com/a:1', jarPullSecret: 'login' };
    const flinkJob = { apiVersion: 'spillway.dev/v1', kind: 'FlinkJob', metadata: { name: 'count' }, spec };
    await ns.hub.create(
      session,
      secret('keys'),
      secret('login'),
      secret('unrelated'),
      configMap('hadoop'),
      flinkJob,
      policyFor(flinkJob, on('m2'), { propagateDeps: true }),
    );
    const needed = [
      ['FlinkCluster', 'session'],
      ['Secret', 'keys'],
      ['Secret', 'login'],
      ['ConfigMap', 'hadoop'],
    ] as const;
    await Promise.all(needed.map(([kind, name]) => ns.m2.until(kind, name)));
    await ns.hub.until('FlinkJob', 'count', holds('Ready', 'WaitingForMember'));
    await reportRunning(ns.m2, 'FlinkJob', 'count', { jobStatus: 'RUNNING' });
    await ns.kubectl('wait', '--for=condition=Ready', 'flinkjob/count');
    expect(await ns.kubectl('get', 'flinkjob')).toMatch(/count +True +JobRunning +session +RUNNING/);

    await ns.hub.patch('FlinkJob', 'count', { spec: { parallelism: 2 } });
    expectSoundStatus(await ns.hub.until('FlinkJob', 'count', holds('Ready', 'WaitingForMember')));
    expect([await ns.hub.list('StatefulSet'), await ns.m2.get('Secret', 'unrelated')]).toEqual([
      [],
      undefined,
    ]);
    await ns.hub.remove('FlinkJob', 'count');
    await Promise.all(needed.map(([kind, name]) => ns.m2.gone(kind, name)));
  });

  test("the member's own operator runs the example's copy, with its override, and the hub shows how far it is", async ({
    onTestFinished,
  }) => {
    const ns = await fleet.namespace();
    const operator = startOperator(fleet.members.m3.kubeconfig, { flags: ['--namespaces', ns.name] });
    onTestFinished(async () => {
      await operator.stop();
    });
    const input = readFileSync('examples/fleet/counter-policy.yaml', 'utf8').replaceAll('[east]', '[m3]');
    await kubectl(
      fleet.hub.kubeconfig,
      ['-n', ns.name, 'apply', '-f', '-', '-f', 'examples/flink/counter.yaml'],
      { input },
    );
    expect(JSON.stringify((await ns.m3.until('ConfigMap', 'counter-configmap')).data)).toContain(
      'counter-east',
    );
    const isMirrored = (found: any) =>
      found.status?.components && conditionOf(found, 'Ready').message.startsWith('m3: ');
    expectSoundStatus(await ns.hub.until('FlinkCluster', 'counter', isMirrored));
    await Promise.all([
      ns.m3.until('ConfigMap', 'counter-job'),
      ns.m3.until('PersistentVolumeClaim', 'counter-data'),
    ]);
    expect(await ns.hub.list('StatefulSet')).toEqual([]);
    await ns.hub.remove('FlinkCluster', 'counter');
    await ns.hub.gone('ResourceBinding', 'counter-flinkcluster');
    expect(await ns.m3.list('FlinkCluster')).toEqual([]);
  });

  test.for([
    ['a Divided policy', weighted({ m1: 1, m2: 1 })],
    [
      'a careless spread',
      { ...on('m1', 'm2'), spreadConstraints: [{ spreadByField: 'cluster', maxGroups: 2 }] },
    ],
  ] as const)(
    'a stateful job is not split or doubled by %s, and its binding says what is wrong',
    async ([, placement]) => {
      const ns = await fleet.namespace();
      const app = flinkApplication('app');
      await ns.hub.create(app, policyFor(app, placement));
      expect(
        conditionOf(await ns.binding(app, holds('Scheduled', 'WouldRunTwice')), 'Stalled').message,
      ).toContain('maxGroups: 1');
      await ns.hub.until('FlinkCluster', 'app', holds('Stalled', 'WouldRunTwice'));
      const copies = async () => [
        ...(await ns.m1.list('FlinkCluster')),
        ...(await ns.m2.list('FlinkCluster')),
      ];
      expect(await copies()).toEqual([]);
      await ns.hub.patch('PropagationPolicy', 'app', {
        spec: { placement: { spreadConstraints: ONE_CLUSTER } },
      });
      await ns.binding(app, holds('FullyApplied'));
      expect(await copies()).toMatchObject([{ spec: { taskManager: { replicas: 3 } } }]);
    },
  );

  test('a job that moves starts only once the old copy has gone, which keeps its Secret until then', async () => {
    const ns = await fleet.namespace();
    const app = flinkApplication('app');
    app.spec.envFrom = [{ secretRef: { name: 'keys' } }];
    app.metadata.annotations = { 'flinkclusters.flinkoperator.k8s.io/user-control': 'savepoint' };
    await ns.hub.create(
      app,
      secret('keys'),
      policyFor(app, on('m1'), { propagateDeps: true, preserveResourcesOnDeletion: true }),
    );
    await ns.binding(app, holds('FieldsIgnored'));
    expect(Object.keys((await ns.m1.until('FlinkCluster', 'app')).metadata.annotations).join()).not.toContain(
      'user-control',
    );
    await ns.m1.patch('FlinkCluster', 'app', { metadata: { finalizers: ['spillway.dev/orderly-stop'] } });
    await ns.hub.patch('PropagationPolicy', 'app', { spec: { placement: on('m2') } });
    await ns.m1.until('FlinkCluster', 'app', ({ metadata }) => metadata.deletionTimestamp);
    await ns.m2.until('Secret', 'keys');
    expect(clustersOf(await ns.binding(app, holds('Ready', 'RemovingOldCopy')))).toBe('m2');
    expect(await ns.m2.get('FlinkCluster', 'app')).toBeUndefined();
    expect((await ns.binding(secret('keys'))).spec.requiredBy[0].clusters).toEqual([
      { name: 'm1' },
      { name: 'm2' },
    ]);
    await ns.m1.patch('FlinkCluster', 'app', { metadata: { finalizers: null } });
    await ns.m2.until('FlinkCluster', 'app');
  });

  test('a preserved job stops with its binding, since another follows, and outlives only its template', async () => {
    const ns = await fleet.namespace();
    const app = flinkApplication('app');
    await ns.hub.create(app, policyFor(app, on('m1'), { preserveResourcesOnDeletion: true }));
    const { uid } = (await ns.m1.until('FlinkCluster', 'app')).metadata;
    await ns.hub.remove('ResourceBinding', 'app-flinkcluster');
    await ns.m1.until('FlinkCluster', 'app', ({ metadata }) => metadata.uid !== uid);
    await ns.hub.remove('FlinkCluster', 'app');
    await ns.hub.gone('ResourceBinding', 'app-flinkcluster');
    expect((await ns.m1.get('FlinkCluster', 'app')).metadata.deletionTimestamp).toBeUndefined();
  });
}
