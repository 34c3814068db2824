// How edits to a FlinkCluster reach its children, on an API server with no nodes.
import { describe, expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { EVERY_FIELD } from '../support/manifests.ts';
import { catchUp, created, imageOf, ns, useOperatorPerTest } from '../support/operator-per-test.ts';
import { earlierSecrets } from './flink/earlier-secrets.ts';
import { references } from './flink/references.ts';
import { secrets } from './flink/secrets.ts';

useOperatorPerTest();

describe('references', references);
describe('secrets', secrets);
describe('secrets that an earlier release stored', earlierSecrets);

describe('edits', () => {
  test('kubectl scale changes the TaskManager count and nothing else', async () => {
    const { status } = await created('scale');
    const [jobManager, taskManager] = await ns.list('StatefulSet');
    await ns.kubectl(['scale', 'flinkcluster/scale', '--replicas=5']);
    const scaled = await ns.until('StatefulSet', 'scale-taskmanager', (found) => found.spec.replicas === 5);

    expect(scaled.spec).toEqual({ ...taskManager.spec, replicas: 5 });
    expect(await ns.get('StatefulSet', 'scale-jobmanager')).toMatchObject(jobManager);
    expect((await ns.reaches('scale', 'WaitingForPods')).status.revision).toEqual(status.revision);
    const scale = JSON.parse(
      await ns.kubectl(['get', 'flinkcluster/scale', '--subresource=scale', '-o', 'json']),
    );
    expect(scale.status).toEqual({ replicas: 5, selector: 'app=flink,cluster=scale,component=taskmanager' });
  });

  test.each([true, false])(
    'an edit reaches a session cluster with recreateOnUpdate %s',
    async (recreateOnUpdate) => {
      await created('edit', { recreateOnUpdate, envVars: [{ name: 'OLD', value: '1' }] });
      const [workload, service] = [
        await ns.get('StatefulSet', 'edit-taskmanager'),
        await ns.get('Service', 'edit-jobmanager'),
      ];
      await ns.patch('FlinkCluster', 'edit', { spec: { image: { name: 'flink:1.18.1' }, envVars: null } });
      const after = await ns.until(
        'StatefulSet',
        'edit-taskmanager',
        (found) => imageOf(found) === 'flink:1.18.1',
      );

      expect(after.metadata.uid === workload.metadata.uid).toBe(!recreateOnUpdate);
      expect(JSON.stringify(after.spec)).not.toContain('OLD');
      expect(await ns.get('Service', 'edit-jobmanager')).toEqual(service);
      const { data } = await ns.get('ConfigMap', 'edit-configmap');
      expect([Boolean(data['flink-conf.yaml']), Boolean(data['config.yaml'])]).toEqual([true, false]);
    },
  );

  test('what cannot be edited in place is replaced', async () => {
    await created('fixed', { recreateOnUpdate: false });
    const jobManager = {
      accessScope: 'Headless',
      volumeClaimTemplates: EVERY_FIELD.jobManager.volumeClaimTemplates,
    };
    await ns.patch('FlinkCluster', 'fixed', {
      spec: { jobManager, taskManager: { deploymentType: 'Deployment' } },
    });
    await ns.until('Service', 'fixed-jobmanager', (found) => found.spec.clusterIP === 'None');
    await ns.until('StatefulSet', 'fixed-jobmanager', (found) => found.spec.volumeClaimTemplates);
    await ns.until('Deployment', 'fixed-taskmanager', Boolean);
    expect(await ns.get('StatefulSet', 'fixed-taskmanager')).toBeUndefined();
  });

  test('history is kept to revisionHistoryLimit', async () => {
    await created('history', { revisionHistoryLimit: 1 });
    for (const tag of ['1.20.1', '1.20.2', '1.20.0']) {
      await ns.patch('FlinkCluster', 'history', { spec: { image: { name: `flink:${tag}` } } });
      await ns.until('StatefulSet', 'history-taskmanager', (found) => imageOf(found) === `flink:${tag}`);
    }
    await waitFor('old revisions to go', async () => (await ns.list('ControllerRevision')).length === 2);
    expect(
      (await ns.list('ControllerRevision')).map(({ revision }) => revision).sort((a, b) => a - b),
    ).toEqual([3, 4]);
  });

  test('a job that has not started is launched anew, from the same state', async () => {
    const { status } = await created('early', {
      job: { mode: 'Application', fromSavepoint: 's3://state/one' },
    });
    await ns.patch('FlinkCluster', 'early', {
      spec: { image: { name: 'flink:2.1.0' }, job: { fromSavepoint: null } },
    });
    const workload = await ns.until(
      'StatefulSet',
      'early-jobmanager',
      (found) => imageOf(found) === 'flink:2.1.0',
    );
    const { id } = (await ns.get('FlinkCluster', 'early')).status.components.job;
    expect(id).not.toBe(status.components.job.id);
    expect(workload.spec.template.spec.containers[0].args.join(' ')).toContain(
      `--job-id ${id} --fromSavepoint s3://state/one`,
    );
  });

  test.each([
    [
      'InvalidSpec',
      { taskManager: { replicas: 1, volumeMounts: [{ name: 'nope', mountPath: '/x' }] } },
      'spec.taskManager.volumeMounts[0].name',
    ],
    ['InvalidSpec', { job: { jarFile: 'a.jar' } }, 'between a session cluster and a job cluster'],
    ['Unsupported', { batchSchedulerName: 'yunikorn' }, 'spec.batchSchedulerName'],
    [
      'ChildRejected',
      { taskManager: { replicas: 1, tolerations: [{ key: 'k', operator: 'Exists', value: 'v' }] } },
      'StatefulSet bad-taskmanager',
    ],
  ])('%s (%#) leaves the children alone, and goes when the spec is mended', async (reason, edit, said) => {
    const { spec, status } = await created('bad', { jobManager: { ingress: {} } });
    await ns.until('Ingress', 'bad-jobmanager', Boolean);
    const children = () =>
      ns.kubectl([
        'get',
        'statefulsets,services,ingresses,configmaps,controllerrevisions',
        '-l',
        'cluster=bad',
        '-o',
        'json',
      ]);
    const before = await children();
    await ns.patch('FlinkCluster', 'bad', { spec: edit });

    expect(conditionOf(await ns.reaches('bad', reason), 'Stalled').message).toContain(said);
    expect((await ns.events('bad', reason)).find((event) => event.reason === reason).type).toBe('Warning');
    await catchUp();
    expect(await children()).toBe(before);

    await ns.patch('FlinkCluster', 'bad', [{ op: 'replace', path: '/spec', value: spec }]);
    expect((await ns.reaches('bad', 'WaitingForPods')).status.revision).toEqual(status.revision);
    expect(await children()).toBe(before);
  });

  test('a paused cluster is neither changed nor repaired until it is resumed', async () => {
    await created('paused');
    await ns.kubectl(['annotate', 'flinkcluster/paused', 'spillway.dev/paused=true']);
    await ns.until('FlinkCluster', 'paused', (found) => conditionOf(found, 'Paused'));
    await ns.patch('FlinkCluster', 'paused', { spec: { taskManager: { replicas: 7 } } });
    await ns.remove('Service', 'paused-taskmanager');
    await catchUp();
    expect((await ns.get('StatefulSet', 'paused-taskmanager')).spec.replicas).toBe(3);
    expect(await ns.get('Service', 'paused-taskmanager')).toBeUndefined();

    await ns.kubectl(['annotate', 'flinkcluster/paused', 'spillway.dev/paused-']);
    await ns.until('StatefulSet', 'paused-taskmanager', (found) => found.spec.replicas === 7);
    await ns.until('Service', 'paused-taskmanager', Boolean);
    expect(conditionOf(await ns.reaches('paused', 'WaitingForPods'), 'Paused')).toBeUndefined();
  });
});

test.each([
  { job: { jarFile: 'a.jar', savepointsDir: 's3://state/savepoints' } },
  { job: { mode: 'Application', savepointsDir: 's3://state/savepoints' } },
])('a job cluster that never started is deleted at once (%#)', async (spec) => {
  expect((await created('unborn', spec)).metadata.finalizers).toHaveLength(1);
  await ns.remove('FlinkCluster', 'unborn');
  await ns.gone('FlinkCluster', 'unborn', 20_000);
});
