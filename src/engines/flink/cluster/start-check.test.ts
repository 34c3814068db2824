import { describe, expect, test } from 'vitest';
import { modelOf, observationOf } from '../../../../test/support/flink-cluster.ts';
import { ago } from '../../../../test/support/lifecycle-fixtures.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { SimulatedCluster, RUNNING, waitingWith } from '../../../../test/support/simulated-cluster.ts';
import { referencesOf } from '../model/pod-needs.ts';
import { referencesToLookUp } from './pending-launch.ts';

const STORE = { 'execution.checkpointing.dir': 's3://state/checkpoints' };
const JOB = { mode: 'Application', className: 'Job' };
const NEW_IMAGE = { image: { name: 'flink:1.20.1' } };
const PASSED = {
  state: waitingWith('CreateContainerConfigError', 'configmap "spillway-check-passed" not found'),
};
const TOKEN = { name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } };

const running = (spec: object = {}) => new SimulatedCluster({ flinkProperties: STORE, job: JOB, ...spec });
const imagesIn = ({ checks }: SimulatedCluster) =>
  checks.map(({ containers }) => containers.map(({ image }) => image));

test('every reference is found, with its field, unless a pod starts without it', () => {
  const model = modelOf({
    serviceAccountName: 'flink',
    envVars: [TOKEN, { name: 'A', valueFrom: { configMapKeyRef: { name: 'no', key: 'a', optional: true } } }],
    envFrom: [{ configMapRef: { name: 'settings' } }],
    hadoopConfig: { configMapName: 'hadoop' },
    taskManager: {
      volumes: [
        { name: 'unmounted', secret: { secretName: 'no' } },
        { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
        { name: 'own', persistentVolumeClaim: { claimName: 'no' } },
        {
          name: 'both',
          projected: { sources: [{ secret: { name: 'tls', items: [{ key: 'ca', path: 'ca' }] } }] },
        },
      ],
      volumeClaimTemplates: [{ metadata: { name: 'own' } }],
      sidecars: [
        {
          name: 'a',
          envFrom: [{ secretRef: { name: 'agent' } }],
          volumeMounts: [{ name: 'both', mountPath: '/a' }],
        },
      ],
    },
    job: { jarFile: 'oci://registry.example/job:1', jarPullSecret: 'pull' },
  });
  const found = referencesOf(model).map(({ field, kind, name, key }) =>
    `${field} ${kind} ${name} ${key ?? ''}`.trim(),
  );
  expect([...new Set(found)]).toEqual([
    'spec.serviceAccountName ServiceAccount flink',
    'spec.envVars[0] Secret login token',
    'spec.envFrom[0] ConfigMap settings',
    'spec.hadoopConfig.configMapName ConfigMap hadoop',
    'spec.taskManager.volumes[1] PersistentVolumeClaim data',
    'spec.taskManager.volumes[3] Secret tls ca',
    'spec.taskManager.sidecars[0].envFrom[0] Secret agent',
    'spec.job.jarPullSecret Secret pull',
  ]);
});

describe('before a job is stopped', () => {
  test('an upgrade with nothing new costs no pod, and saves beside the checkpoints', () => {
    const cluster = running({ envVars: [TOKEN] });
    cluster.referencedObjects.set('Secret login', { keys: ['token'] });
    expect(cluster.reconcile({ job: { ...JOB, args: ['new'] } }).reason).toBe('Stopping');
    expect(cluster.checks).toEqual([]);
    expect(cluster.status.savepoint.directory).toBe(
      's3://state/checkpoints/spillway/jobs/flinkcluster/wc/savepoints',
    );
  });

  test('new images are tried once for each placement, and none is run', () => {
    const cluster = running();
    const sidecars = [{ name: 'agent', image: 'agent:1', command: ['delete-everything'] }];
    const edit = { ...NEW_IMAGE, taskManager: { sidecars, nodeSelector: { pool: 'arm' } } };
    expect(cluster.reconcile(edit).reason).toBe('Preflight');
    expect(imagesIn(cluster)).toEqual([['flink:1.20.1'], ['flink:1.20.1', 'agent:1']]);
    expect(cluster.checks[1].nodeSelector).toEqual({ pool: 'arm' });
    expect(JSON.stringify(cluster.checks)).not.toContain('delete-everything');

    const pulling = (reason: string) => {
      cluster.runPods(({ image }) => (image === 'agent:1' ? { state: waitingWith(reason, reason) } : PASSED));
      return cluster.reconcile();
    };
    expect(pulling('ContainerCreating').reason).toBe('Preflight');
    const readiness = pulling('ErrImagePull');
    expect(readiness.message).toMatch(
      /spec.taskManager.sidecars\[0\].image: image agent:1 cannot be pulled.*since/,
    );
    expect(pulling('ImagePullBackOff')).toEqual(readiness);
    expect(cluster.status.savepoint).toBeUndefined();

    cluster.runPods(() => PASSED);
    expect(cluster.reconcile().reason).toBe('Stopping');
    expect(cluster.checks).toEqual([]);
  });

  test('an old image is tried again if its pull secret has gone', () => {
    const cluster = running({ image: { name: 'flink:1.20.0', pullSecrets: [{ name: 'pull' }] } });
    cluster.referencedObjects.set('Secret pull', { problem: 'does not exist' });
    cluster.reconcile({ job: { ...JOB, args: ['new'] } });
    cluster.runPods(() => ({ state: waitingWith('ErrImagePull') }));
    expect(cluster.reconcile().message).toContain('spec.image.pullSecrets[0]: Secret pull does not exist');
  });

  test('a key that no writer is known for is left to the kubelet', () => {
    const cluster = running();
    cluster.referencedObjects.set('Secret login', { keys: [] });
    cluster.reconcile({ envVars: [TOKEN] });
    const lacking = waitingWith('CreateContainerConfigError', "couldn't find key token in Secret jobs/login");
    cluster.runPods(({ name }) => (name === 'image-0' ? { state: lacking } : {}));
    expect(cluster.reconcile().message).toContain('spec.envVars[0]: Secret login has no key token');
  });

  test('a check that gets no pod says so', () => {
    const cluster = running();
    cluster.reconcile(NEW_IMAGE);
    cluster.now += 60_000;
    expect(cluster.reconcile().message).toContain('Job wc-preflight-jm gets no pod');
    cluster.annotations = { 'spillway.dev/skip-preflight': 'true' };
    expect(cluster.reconcile().reason).toBe('Stopping');
  });

  test('so does a check of the store', () => {
    const cluster = running();
    cluster.reconcile({ flinkProperties: { ...STORE, 's3.endpoint': 'https://other.example' } });
    cluster.now += 60_000;
    expect(cluster.reconcile().message).toContain('Job wc-preflight gets no pod');
  });

  test("a check's pod has the annotations of the pod that it stands for", () => {
    const cluster = running();
    const podAnnotations = { 'iam.example/role': 'flink' };
    const flinkProperties = { ...STORE, 's3.endpoint': 'https://other.example' };
    cluster.reconcile({ ...NEW_IMAGE, flinkProperties, jobManager: { podAnnotations } });
    const jobs = cluster.objects.filter(({ kind }) => kind === 'Job');
    expect(jobs.map(({ spec }) => spec.template.metadata.annotations)).toEqual([
      podAnnotations,
      podAnnotations,
    ]);
  });

  test('a job that waits takes its periodic savepoints, and is recovered as it was', () => {
    const cluster = running({ job: { ...JOB, mode: 'Application', autoSavepointSeconds: 3600 } });
    cluster.referencedObjects.set('Secret login', { problem: 'does not exist' });
    cluster.now += 3_600_000;
    expect(cluster.reconcile({ envVars: [TOKEN] }).reason).toBe('ReferenceMissing');
    expect(cluster.status.savepoint.triggerReason).toBe('scheduled');

    const { currentRevision } = cluster.status.revision;
    cluster.status.components.job.state = 'Lost';
    cluster.isJobUp = false;
    expect(cluster.reconcile().reason).toBe('ReferenceMissing');
    expect(cluster.status.revision.currentRevision).toBe(currentRevision.replace(/1$/, '2'));
  });

  test.each([
    [false, ['data'], true],
    [true, ['data', 'scratch'], false],
  ])('a savepoint on a claim (shared: %s) is looked for with %j', (isShared, mounted, isBesideJobManager) => {
    const names = ['data', 'scratch'];
    const pod = {
      volumes: names.map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
      volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })),
    };
    const cluster = running({ jobManager: pod, taskManager: pod });
    for (const name of names) cluster.referencedObjects.set(`PersistentVolumeClaim ${name}`, { isShared });
    expect(cluster.reconcile({ job: { ...JOB, fromSavepoint: '/data/saved' } }).reason).toBe('Preflight');
    const [{ volumes, affinity, containers }] = cluster.checks;
    expect(volumes.flatMap((each) => each.persistentVolumeClaim?.claimName ?? [])).toEqual(mounted);
    expect(Boolean(affinity?.podAffinity)).toBe(isBesideJobManager);
    expect(containers[0].args).toContain('--state=/data/saved');
    expect(cluster.status.components.job.cancelledFor).toBeUndefined();
  });
});

test.each([
  ['a job cluster', JOB],
  ['a session cluster', undefined],
])('the store of %s is tried with new keys, but not for any other edit', (_, job) => {
  const edited = (properties: object) =>
    running({ job }).reconcile({ flinkProperties: { ...STORE, ...properties } });
  expect(edited({ 's3.endpoint': 'https://other.example' }).reason).toBe('Preflight');
  expect(edited({ 'web.submit.enable': 'true' }).reason).not.toBe('Preflight');
});

describe('a new revision', () => {
  const crashed = (restartCount: number, message = 'Error: no such option', exitCode = 1) => ({
    restartCount,
    state: waitingWith('CrashLoopBackOff'),
    lastState: { terminated: { exitCode, message } },
  });
  const waits = (reason: string, message?: string) => ({ state: waitingWith(reason, message) });
  const refusal = JSON.stringify({ type: 'refused', reason: 'StoreUnreachable', message: 'timed out' });

  function launch(isSession: boolean, edit: object = NEW_IMAGE) {
    const cluster = running(isSession ? { job: undefined } : {});
    cluster.annotations = { 'spillway.dev/skip-preflight': 'true' };
    const restorePoint = { type: 'Savepoint', path: 's3://saved' };
    if (!isSession) Object.assign(cluster.status.components.job, { state: 'Updating', restorePoint });
    cluster.isJobUp = false;
    cluster.reconcile(edit);
    return cluster;
  }

  describe.each([
    ['a job cluster', false],
    ['a session cluster', true],
  ])('of %s', (_, isSession) => {
    test.each([
      ['an invalid image name', waits('InvalidImageName'), 0, true],
      ['an image that is not found', waits('ErrImagePull', 'docker.io/library/flink:9: not found'), 0, true],
      ['a registry that is down', waits('ErrImagePull', '503 Service Unavailable'), 599, false],
      ['a rate limit', waits('ImagePullBackOff', '429 Too Many Requests'), 599, false],
      ['a login that is refused', waits('ErrImagePull', 'pull access denied'), 59, false],
      ['and stays so', waits('ErrImagePull', 'pull access denied'), 60, true],
      [
        'a Secret that may be on its way',
        waits('CreateContainerConfigError', 'secret "a" not found'),
        19,
        false,
      ],
      ['and is not', waits('CreateContainerConfigError', 'secret "a" not found'), 20, true],
      [
        'a withheld permit',
        waits('CreateContainerConfigError', 'configmap "wc-launch-permit" not found'),
        599,
        false,
      ],
      ['a busy runtime', waits('CreateContainerError', 'context deadline exceeded'), 599, false],
      ['no command', waits('CreateContainerError', 'no command specified'), 60, true],
      ['one crash', crashed(1), 599, false],
      ['a crash loop', crashed(3), 40, true],
      ['a store that is away', crashed(9, refusal, 78), 599, false],
      ['a slow pull', waits('ContainerCreating'), 599, false],
      ['the deadline', waits('ContainerCreating'), 600, true],
    ])('with %s, after %j for %i s, is rolled back: %s', (_, status, seconds, isRolledBack) => {
      const cluster = launch(isSession);
      cluster.runPods(({ name }) => (name.endsWith('manager') ? status : { state: RUNNING }));
      cluster.now += seconds * 1000;
      cluster.reconcile();
      const { spec } = cluster.objects.find(
        ({ metadata }) => metadata.name === 'wc-taskmanager' && metadata.labels['spillway.dev/launch'],
      );
      expect(spec.template.spec.containers[0].image).toBe(isRolledBack ? 'flink:1.20.0' : 'flink:1.20.1');
    });

    test('is rolled back for a volume whose source is missing, of which pods say nothing', () => {
      const cluster = launch(isSession, { hadoopConfig: { configMapName: 'hadoop' } });
      cluster.runPods(() => waits('ContainerCreating'));
      cluster.referencedObjects.set('ConfigMap hadoop', { problem: 'does not exist' });
      cluster.now += 20_000;
      cluster.reconcile();
      expect(cluster.status.revision.rolledBack.cause).toContain('ConfigMap hadoop does not exist');
    });
  });

  test('of a session cluster stays given up until the spec changes', () => {
    const cluster = launch(true);
    cluster.runPods(() => waits('InvalidImageName'));
    cluster.reconcile();
    cluster.runPods(() => ({ state: RUNNING }), true);
    expect(cluster.reconcile().reason).toBe('RolledBack');
    expect(cluster.reconcile({ image: { name: 'flink:1.20.0' } }).reason).toBe('ClusterReady');
    expect(cluster.status.revision.currentRevision).toMatch(/-3$/);
  });
});

test('with skip-preflight, no reference is looked up, and so none can cause a rollback', () => {
  const cluster = storedCluster(
    { hadoopConfig: { configMapName: 'hadoop' } },
    { revision: { trialSince: ago(30) } },
  );
  const names = () => {
    const observation = observationOf(cluster);
    const liveChildren = { ...observation.liveChildren, stableModel: modelOf() };
    return referencesToLookUp({ ...observation, liveChildren }).map(({ name }) => name);
  };
  expect(names()).toContain('hadoop');
  cluster.metadata.annotations = { 'spillway.dev/skip-preflight': 'true' };
  expect(names()).toEqual([]);
});

test("a session cluster's FlinkJobs hear of no new revision, and keep their TaskManagers, until it has been checked", () => {
  const cluster = running({ job: undefined });
  cluster.sessionJobs = [
    { name: 'job', session: 'wc', job: { state: 'Running' }, savepointDeadlineMs: 300_000 },
  ];
  expect(cluster.reconcile({ ...NEW_IMAGE, taskManager: { replicas: 1 } }).reason).toBe('Preflight');
  expect(cluster.status.revision.nextRevision).toBe(cluster.status.revision.currentRevision);
  expect(cluster.status.components.taskManager.replicas).toBe(3);
  cluster.runPods(() => PASSED);
  expect(cluster.reconcile().reason).toBe('WaitingForJobs');
});
