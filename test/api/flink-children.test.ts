// What a FlinkCluster becomes, and how it is kept that way, on an API server with no nodes.
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { run } from '../../sandbox/command.ts';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { CLI, installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { EVERY_FIELD, flinkCluster, POD_GROUP_CRD } from '../support/manifests.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';

let server: ApiServer;
let proxy: Awaited<ReturnType<typeof startFaultProxy>>;
let ns: Namespace;
let operator: Operator;

const start = () =>
  startOperator(proxy.kubeconfig, { flags: ['--namespaces', ns.name, '--concurrency', '1'] });
const writesTo = (name: string) =>
  proxy.requests.filter(({ method, path, body }) => method !== 'GET' && `${path}${body}`.includes(name));
const imageOf = (workload: any) => workload.spec.template.spec.containers[0].image;

/** Keys run in order on one worker, so once a new cluster has its status, every earlier change has had its pass. */
async function catchUp() {
  const { metadata } = await ns.create(flinkCluster(`marker${Math.random().toString(36).slice(2, 8)}`));
  await ns.reaches(metadata.name, 'WaitingForPods');
  await ns.events(metadata.name, 'Creating');
}

async function created(name: string, spec?: object, metadata?: object) {
  await ns.create(flinkCluster(name, spec, metadata));
  await ns.until('StatefulSet', `${name}-jobmanager`, Boolean);
  return ns.reaches(name, 'WaitingForPods');
}

beforeAll(async () => {
  server = await startApiServer();
  await kubectl(server.kubeconfig, ['apply', '-f', '-'], { input: JSON.stringify(POD_GROUP_CRD) });
  await installCrds(server.kubeconfig);
  proxy = await startFaultProxy(server.kubeconfig);
});
afterAll(async () => {
  await proxy?.stop();
  await server?.stop();
});
beforeEach(async () => {
  ns = await openNamespace(server.kubeconfig);
  operator = start();
});
afterEach(async () => {
  await operator.stop();
  await ns.close();
});

describe('creation', () => {
  test('every field becomes children that the API server accepts, owned and free of GitOps labels', async () => {
    const tracking = {
      labels: { 'app.kubernetes.io/instance': 'prod' },
      annotations: { 'argocd.argoproj.io/tracking-id': 'x' },
    };
    const cluster = await created('full', EVERY_FIELD, tracking);
    await ns.until('HorizontalPodAutoscaler', 'flink-full', Boolean);

    const kinds = 'configmaps,services,statefulsets,ingresses,pdb,hpa,podgroups,controllerrevisions,jobs';
    const { items } = JSON.parse(await ns.kubectl(['get', kinds, '-o', 'json']));
    expect(items.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'ConfigMap full-configmap',
      'Service full-jobmanager',
      'Service full-taskmanager',
      'StatefulSet full-jobmanager',
      'StatefulSet full-taskmanager',
      'Ingress full-jobmanager',
      'PodDisruptionBudget flink-full',
      'HorizontalPodAutoscaler flink-full',
      'PodGroup flink-full',
      `ControllerRevision ${cluster.status.revision.currentRevision}`,
    ]);
    for (const { metadata } of items) {
      expect(metadata.ownerReferences).toMatchObject([{ uid: cluster.metadata.uid, controller: true }]);
      expect(JSON.stringify(metadata)).not.toMatch(/argocd|instance/);
    }
    expect(cluster.status.components.job).toMatchObject({
      state: 'Pending',
      fromSavepoint: 's3://state/savepoint-1',
    });
    expect(conditionOf(cluster, 'FieldsIgnored')).toBeUndefined();
  });

  test.each(['Detached', 'Blocking', 'Application'])(
    'what render prints for mode %s is accepted, and so are its pods',
    async (mode) => {
      const spec = {
        ...EVERY_FIELD,
        batchScheduler: { name: 'volcano' },
        taskManager: { ...EVERY_FIELD.taskManager, deploymentType: 'Deployment' },
        job: { ...EVERY_FIELD.job, mode },
      };
      const input = JSON.stringify(flinkCluster('offline', spec));
      const { items } = JSON.parse(
        await run(process.execPath, [CLI, 'render', '-n', ns.name, '-o', 'json', '-'], { input }),
      );
      const pods = items
        .filter((item) => item.spec?.template)
        .map(({ metadata, spec: { template } }) => ({
          apiVersion: 'v1',
          kind: 'Pod',
          ...template,
          metadata: { ...template.metadata, name: metadata.name },
        }));
      const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...items, ...pods] });
      const said = await ns.kubectl(
        ['apply', '--server-side', '--dry-run=server', '--validate=strict', '-f', '-'],
        list,
      );
      expect(said.trim().split('\n')).toHaveLength(items.length + (mode === 'Application' ? 2 : 3));
    },
  );

  test('an integer above 2^53 reaches the child, and survives status writes and an upgrade', async () => {
    const seconds = 9007199254740993n;
    const tolerations = [{ key: 'k', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: seconds }];
    await created('big', { jobManager: { tolerations } });
    await ns.patch('FlinkCluster', 'big', { spec: { image: { name: 'flink:2.1.0' } } });
    const workload = await ns.until(
      'StatefulSet',
      'big-jobmanager',
      (found) => imageOf(found) === 'flink:2.1.0',
    );
    expect(workload.spec.template.spec.tolerations[0].tolerationSeconds).toBe(seconds);
    expect((await ns.get('FlinkCluster', 'big')).spec.jobManager.tolerations[0].tolerationSeconds).toBe(
      seconds,
    );
  });

  test("a stranger's object of the same name is left alone until it goes", async () => {
    await ns.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'taken-configmap' },
      data: { mine: 'yes' },
    });
    await ns.create(flinkCluster('taken'));
    expect(conditionOf(await ns.reaches('taken', 'NameTaken'), 'Stalled').message).toContain(
      'ConfigMap taken-configmap',
    );
    expect((await ns.get('ConfigMap', 'taken-configmap')).data).toEqual({ mine: 'yes' });
    await ns.remove('ConfigMap', 'taken-configmap');
    await ns.reaches('taken', 'WaitingForPods');
  });

  test('what an earlier resource of the same name left is replaced', async () => {
    await created('again');
    await ns.remove('FlinkCluster', 'again');
    const { metadata } = await ns.create(flinkCluster('again'));
    for (const kind of ['StatefulSet', 'Service']) {
      await ns.until(
        kind,
        'again-taskmanager',
        (found) => found.metadata.ownerReferences[0].uid === metadata.uid,
      );
    }
    expect((await ns.reaches('again', 'WaitingForPods')).status.state).toBe('Creating');
  });
});

describe('drift', () => {
  test('edited, deleted and unlabelled children are put back', async () => {
    await created('drift');
    const { data } = await ns.get('ConfigMap', 'drift-configmap');
    await ns.kubectl(['set', 'image', 'statefulset/drift-jobmanager', 'jobmanager=other:1']);
    await ns.kubectl(['scale', 'statefulset/drift-taskmanager', '--replicas=9']);
    await ns.remove('ConfigMap', 'drift-configmap');
    await ns.kubectl(['label', 'service/drift-jobmanager', 'spillway.dev/owner-kind-']);

    await ns.until('StatefulSet', 'drift-jobmanager', (found) => imageOf(found) === 'flink:1.20.0');
    await ns.until('StatefulSet', 'drift-taskmanager', (found) => found.spec.replicas === 3);
    await ns.until(
      'Service',
      'drift-jobmanager',
      (found) => found.metadata.labels['spillway.dev/owner-kind'],
    );
    expect((await ns.until('ConfigMap', 'drift-configmap', Boolean)).data).toEqual(data);
  });

  test("fields and children that are no longer wanted are pruned, and others' fields stay", async () => {
    await created('prune', {
      podDisruptionBudget: { minAvailable: 1 },
      jobManager: { accessScope: 'VPC', ingress: {}, ServiceLabels: { tier: 'ui' } },
    });
    await ns.until('PodDisruptionBudget', 'flink-prune', Boolean);
    await ns.kubectl(['annotate', 'service/prune-jobmanager', 'example.com/theirs=kept']);
    const before = await ns.get('StatefulSet', 'prune-jobmanager');
    await ns.patch('FlinkCluster', 'prune', {
      spec: {
        podDisruptionBudget: null,
        jobManager: { accessScope: 'Cluster', ingress: null, ServiceLabels: null },
      },
    });

    await ns.gone('Ingress', 'prune-jobmanager');
    await ns.gone('PodDisruptionBudget', 'flink-prune');
    const { metadata } = await ns.until(
      'Service',
      'prune-jobmanager',
      (found) => found.spec.type === 'ClusterIP',
    );
    expect(Object.keys(metadata.annotations)).toEqual(['example.com/theirs', 'spillway.dev/applied']);
    expect(metadata.labels.tier).toBeUndefined();
    expect(await ns.get('StatefulSet', 'prune-jobmanager')).toEqual(before);
  });

  test('a container that something else injects does not start a fight', async () => {
    await created('injected');
    const mesh = {
      op: 'add',
      path: '/spec/template/spec/containers/-',
      value: { name: 'mesh', image: 'mesh:1' },
    };
    await ns.patch('StatefulSet', 'injected-jobmanager', [mesh]);
    await waitFor('one apply', () =>
      writesTo('injected-jobmanager').some(({ path }) => path.includes('force=true')),
    );
    await catchUp();
    const count = writesTo('injected-jobmanager').length;
    await ns.kubectl(['label', 'flinkcluster/injected', 'poke=1']);
    await catchUp();
    expect(writesTo('injected-jobmanager')).toHaveLength(count);
    expect((await ns.get('StatefulSet', 'injected-jobmanager')).spec.template.spec.containers).toHaveLength(
      2,
    );
  });

  test('a settled cluster causes no writes, even after a restart', async () => {
    await created('settled', EVERY_FIELD);
    await ns.until('HorizontalPodAutoscaler', 'flink-settled', Boolean);
    await catchUp();
    const count = writesTo('settled').length;
    await ns.kubectl(['label', 'flinkcluster/settled', 'poke=1']);
    await catchUp();
    await operator.stop();
    operator = start();
    await catchUp();
    await catchUp();
    expect(writesTo('settled').slice(count)).toEqual([]);
  });

  test('pods that an earlier version rendered differently stay as they are until the spec changes', async () => {
    const { status } = await created('pinned');
    await operator.stop();
    // Makes the record, and so the pods, what another renderer would have left.
    const name = status.revision.currentRevision;
    const { metadata, ...record } = await ns.get('ControllerRevision', name);
    record.data.objects.jobManager.spec.template.spec.terminationGracePeriodSeconds = 45;
    record.data.objects.configMap.data['config.yaml'] += 'an.older.default: 1\n';
    await ns.remove('ControllerRevision', name);
    await ns.create({
      ...record,
      metadata: { name, labels: metadata.labels, ownerReferences: metadata.ownerReferences },
    });
    operator = start();
    const grace = (found: any) => found.spec.template.spec.terminationGracePeriodSeconds;
    const old = await ns.until('StatefulSet', 'pinned-jobmanager', (found) => grace(found) === 45);

    await operator.stop();
    operator = start();
    await ns.patch('FlinkCluster', 'pinned', { spec: { taskManager: { replicas: 5 } } });
    await ns.until('StatefulSet', 'pinned-taskmanager', (found) => found.spec.replicas === 5);
    expect(await ns.get('StatefulSet', 'pinned-jobmanager')).toEqual(old);
    expect((await ns.get('ConfigMap', 'pinned-configmap')).data['config.yaml']).toContain('an.older.default');

    await ns.patch('FlinkCluster', 'pinned', { spec: { envVars: [{ name: 'A', value: 'b' }] } });
    await ns.until('StatefulSet', 'pinned-jobmanager', (found) => grace(found) === 60);
  });
});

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

describe('kubectl', () => {
  test('get, describe and explain say what is going on', async () => {
    await created('shown', { job: { jarFile: 'a.jar', autoSavepointSeconds: 60 } });
    await ns.events('shown', 'FieldsIgnored');
    expect(await ns.kubectl(['get', 'fc'])).toMatch(
      /NAME +READY +REASON +STATUS +JOB +TMS +AGE\nshown +False +WaitingForPods +Creating +Pending +0\/3 /,
    );
    const described = await ns.kubectl(['describe', 'flinkcluster/shown']);
    expect(described).toMatch(
      /Normal +Creating .* spillway +Creating revision shown-\w+-1: job \w{32}, with empty state/,
    );
    expect(described).toMatch(/Warning +FieldsIgnored .*spec\.job\.autoSavepointSeconds/);
    const explained = await waitFor('the schema to be published', () =>
      ns.kubectl(['explain', 'flinkcluster.spec.job.fromSavepoint']),
    );
    expect(explained).toContain('Each new value is used once');
  });
});
