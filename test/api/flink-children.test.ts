// What a FlinkCluster becomes, and how it is kept that way, on an API server with no nodes.
import { describe, expect, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { CLI } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { EVERY_FIELD, flinkCluster } from '../support/manifests.ts';
import {
  catchUp,
  created,
  imageOf,
  ns,
  operator,
  start,
  useOperatorPerTest,
  writesTo,
} from '../support/operator-per-test.ts';

useOperatorPerTest();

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

  test.each([
    { nativeSessionClusterJob: { flinkClusterSA: 'flink', taskManagerCPU: 2 }, job: undefined },
    { nativeJobClusterJob: { jarFile: 'oci://registry.example.com/jobs/counter:1', heapSize: 512 } },
  ])('the children and pod templates of a native cluster are accepted (%#)', async (mode) => {
    const flinkProperties = { 'execution.checkpointing.dir': 's3://state/checkpoints' };
    const spec = { ...EVERY_FIELD, batchScheduler: undefined, flinkProperties, ...mode };
    const input = JSON.stringify(flinkCluster('native', spec));
    const { items } = JSON.parse(
      await run(process.execPath, [CLI, 'render', '-n', ns.name, '-o', 'json', '-'], { input }),
    );
    const { data } = items.find(({ metadata }) => metadata.name === 'native-configmap');
    const pods = [
      items.find(({ kind }) => kind === 'Job').spec.template,
      JSON.parse(data['jobmanager-pod-template.yaml']),
      JSON.parse(data['taskmanager-pod-template.yaml']),
    ].map((pod, i) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      ...pod,
      metadata: { ...pod.metadata, name: `pod-${i}` },
    }));
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [...items, ...pods] });
    const said = await ns.kubectl(
      ['apply', '--server-side', '--dry-run=server', '--validate=strict', '-f', '-'],
      list,
    );
    expect(said.trim().split('\n')).toHaveLength(items.length + 3);
  });

  test.each([
    ['Detached', 's3://jars/job.jar'],
    ['Application', 'https://example.com/job.jar'],
  ])('in mode %s, pods that ask for it pass the restricted standard', async (mode, jarFile) => {
    await ns.kubectl(['label', 'namespace', ns.name, 'pod-security.kubernetes.io/enforce=restricted']);
    const securityContext = {
      runAsNonRoot: true,
      runAsUser: 9999,
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const admit = async (pod: object) => {
      const flinkProperties = { 'execution.checkpointing.dir': 's3://state/checkpoints' };
      const spec = {
        flinkProperties,
        jobManager: pod,
        taskManager: pod,
        job: { mode, jarFile, className: 'a.B', ...(mode === 'Detached' && pod) },
      };
      const input = JSON.stringify(flinkCluster('confined', spec));
      const { items } = JSON.parse(
        await run(process.execPath, [CLI, 'render', '-o', 'json', '-'], { input }),
      );
      const pods = items
        .filter((item) => item.spec?.template)
        .map(({ metadata: { name }, spec: { template } }) => ({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name },
          spec: template.spec,
        }));
      return ns.kubectl(
        ['create', '--dry-run=server', '-f', '-'],
        JSON.stringify({ apiVersion: 'v1', kind: 'List', items: pods }),
      );
    };
    await waitFor('the label to be enforced', () =>
      admit({}).then(
        () => false,
        ({ message }) => message.includes('violates PodSecurity'),
      ),
    );
    expect(await admit({ securityContext })).toContain('confined-jobmanager created');
  });

  test('the examples pass validate, and the API server', async () => {
    const said = await ns.kubectl(['apply', '--dry-run=server', '--validate=strict', '-f', 'examples/flink']);
    expect(said).toMatch(/flinkcluster\S+\/counter created.*flinkjob\S+\/counter created/s);
    await expect(run(process.execPath, [CLI, 'validate', 'examples/flink'])).resolves.toContain(
      '0 errors, 0 warnings',
    );
  });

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
    start();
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
    start();
    const grace = (found: any) => found.spec.template.spec.terminationGracePeriodSeconds;
    const old = await ns.until('StatefulSet', 'pinned-jobmanager', (found) => grace(found) === 45);

    await operator.stop();
    start();
    await ns.patch('FlinkCluster', 'pinned', { spec: { taskManager: { replicas: 5 } } });
    await ns.until('StatefulSet', 'pinned-taskmanager', (found) => found.spec.replicas === 5);
    expect(await ns.get('StatefulSet', 'pinned-jobmanager')).toEqual(old);
    expect((await ns.get('ConfigMap', 'pinned-configmap')).data['config.yaml']).toContain('an.older.default');

    await ns.patch('FlinkCluster', 'pinned', { spec: { envVars: [{ name: 'A', value: 'b' }] } });
    await ns.until('StatefulSet', 'pinned-jobmanager', (found) => grace(found) === 60);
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

test('a password that an init container prints reaches no status, Event or log line', async () => {
  const env = [{ name: 'DB_PASS', value: 'CANARY-init' }];
  await created('migrate', { jobManager: { initContainers: [{ name: 'migrate', image: 'db:1', env }] } });
  const { template } = (await ns.get('StatefulSet', 'migrate-jobmanager')).spec;
  const metadata = { ...template.metadata, name: 'migrate-jobmanager-0' };
  await ns.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec });
  const state = { terminated: { exitCode: 1, message: 'ERROR: login failed with CANARY-init' } };
  const exited = { name: 'migrate', ready: false, restartCount: 1, image: 'db:1', imageID: '', state };
  await ns.patch('Pod', metadata.name, { status: { initContainerStatuses: [exited] } }, 'status');

  const { status } = await ns.until('FlinkCluster', 'migrate', (found) =>
    conditionOf(found, 'Ready').message.includes('login failed'),
  );
  expect(conditionOf({ status }, 'Ready').message).toContain('login failed with ***');
  expect(JSON.stringify([status, await ns.list('Event'), operator.log])).not.toContain('CANARY');
});
