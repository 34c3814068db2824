// The whole operator, in memory, meets resources that Apache's operator has run.
//
// Modules that first load under its fake timers must not reach other files. Options that differ get it a worker of its own.
// @vitest-environment-options {"ownWorker":true}
import { expect, test } from 'vitest';
import { mergePatch } from '../../../../test/golden/api-server.ts';
import { Lifecycle } from '../../../../test/golden/lifecycle.ts';
import {
  apacheStatus,
  createApacheChildren,
  JOB_ID,
  recordedSpec,
} from '../../../../test/support/apache-objects.ts';
import { conditionOf } from '../../../../test/support/conditions.ts';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { flinkSessionJob } from '../../../../test/support/flink-session-job.ts';
import { launchNumber } from '../../../engines/flink/lifecycle/record.ts';
import { apacheFlinkOperator } from './former-operator.ts';
import { handBack } from './hand-back.ts';
import { OVERRIDES_KEY } from './overrides.ts';

const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://state/ha' };
const SAVEPOINTS = { 'execution.checkpointing.savepoint-dir': 's3://state/savepoints' };
const CHECKPOINTS = `s3://state/checkpoints/${JOB_ID}`;
const ADOPT = { metadata: { annotations: { 'spillway.dev/adopt': 'true' } } };

const orders = ({ flinkConfiguration, ...spec }: any = {}) =>
  flinkDeployment('orders', { flinkConfiguration: { ...SAVEPOINTS, ...flinkConfiguration }, ...spec });

interface Past {
  /** The spec that was launched, if the resource has been edited since. */
  launched?: any;
  status?: any;
  defaults?: Record<string, string>;
  hasPods?: boolean;
}

/** Gives what Flink was asked to do once Apache's operator had gone. */
async function play(story: (world: ReturnType<typeof worldOf>) => Promise<void>): Promise<string[]> {
  const text = await Lifecycle.record('flink', (life) => story(worldOf(life)), ['apache-flink']);
  return [...text.matchAll(/Flink: (job (?!seen|theirs).*)/g)].map(([, line]) => line!);
}

function worldOf(life: Lifecycle) {
  const { server } = life;
  const get = ({ kind, metadata }: any) => server.get(kind, metadata.name);
  return {
    life,
    server,
    get,
    ready: (manifest: any) => conditionOf(get(manifest), 'Ready'),
    pods: () => server.all('Pod').map(({ metadata }) => metadata.uid),
    /** What the JobManager's guard is told of the job's state. */
    origin: () => {
      const { containers, initContainers = [] } = server.get('Deployment', 'orders').spec.template.spec;
      const variables = [...containers, ...initContainers].flatMap(({ env = [] }) => env);
      return JSON.parse(variables.find(({ name }) => name === 'SPILLWAY_ORDER').value).origin;
    },
    configuration: () => Object.values(server.get('ConfigMap', 'flink-config-orders').data).join('\n'),
    leave: async (
      manifest: any,
      { launched = manifest.spec, status = apacheStatus(launched), defaults, hasPods = true }: Past = {},
    ) => {
      const finalizers = [`${manifest.kind.toLowerCase()}s.flink.apache.org/finalizer`];
      const resource = server.create(
        mergePatch(manifest, { metadata: { namespace: 'data', finalizers }, status }),
      );
      if (hasPods && manifest.kind === 'FlinkDeployment')
        await createApacheChildren(
          (child) => server.create(child),
          { ...resource, spec: launched },
          defaults,
        );
      await life.step("Apache's operator has run it", 3);
    },
    adopt: (manifest: any, seconds = 15) => life.edit(manifest, ADOPT, seconds),
  };
}

test.each([
  ['standalone', { mode: 'standalone' }],
  ['native', { mode: undefined }],
  ['native, highly available', { mode: 'native', flinkConfiguration: HA }],
])('a running job keeps its pods and its id: %s', async (_, spec) => {
  const manifest = orders({
    ...spec,
    restartNonce: 3,
    job: { savepointTriggerNonce: 4, initialSavepointPath: 's3://old' },
  });
  const asked = await play(async ({ leave, adopt, pods, get, ready, server, configuration }) => {
    await leave(manifest);
    const before = pods();
    await adopt(manifest);
    expect(ready(manifest)).toMatchObject({ status: 'True', reason: 'JobRunning' });
    expect(get(manifest)).toMatchObject({
      metadata: { finalizers: ['spillway.dev/orderly-stop'] },
      status: { lifecycleState: 'STABLE', jobStatus: { jobId: JOB_ID, state: 'RUNNING' } },
    });
    expect(pods()).toEqual(before);
    expect(server.get('ConfigMap', 'autoscaler-orders')).toBeDefined();
    expect(configuration().includes('SpillwayWillRelaunch')).toBe(!('flinkConfiguration' in spec));
  });
  expect(asked).toEqual([]);
});

test('an edit that was never applied is applied, with a savepoint', async () => {
  const manifest = orders({ job: { args: ['edited'] } });
  const asked = await play(async ({ leave, adopt, ready, configuration }) => {
    await leave(manifest, { launched: orders().spec });
    await adopt(manifest, 40);
    expect(ready(manifest).reason).toBe('JobRunning');
    expect(configuration()).not.toContain('SpillwayWillRelaunch');
  });
  const savepoint = asked[0]?.replace('job stopped with ', '');
  expect(asked).toEqual([
    expect.stringMatching(/^job stopped with s3:/),
    `job edited started from ${savepoint}`,
  ]);
});

test('a spec that was rolled back is not tried again until it changes', async () => {
  const flinkConfiguration = { ...HA, 'kubernetes.operator.deployment.rollback.enabled': 'true' };
  const [good, bad] = ['good', 'bad'].map((word) => orders({ flinkConfiguration, job: { args: [word] } }));
  const reconciliationStatus = { state: 'ROLLED_BACK', lastReconciledSpec: recordedSpec(bad.spec) };
  const asked = await play(async ({ leave, adopt, life, pods, get }) => {
    await leave(bad, {
      launched: good.spec,
      status: mergePatch(apacheStatus(good.spec), { reconciliationStatus }),
    });
    const before = pods();
    await adopt(bad);
    expect(get(bad).status.lifecycleState).toBe('ROLLED_BACK');
    expect(pods()).toEqual(before);
    await life.edit(bad, { spec: { job: { args: ['mended'] } } }, 40);
  });
  expect(asked).toEqual([
    expect.stringMatching(/^job stopped/),
    expect.stringMatching(/^job mended started from s3:/),
  ]);
});

test.each([
  [
    'suspended by a savepoint',
    'FINISHED',
    { state: 'suspended', upgradeMode: 'savepoint' },
    's3://state/savepoint-9',
  ],
  ['suspended with no state', 'FINISHED', { state: 'suspended', upgradeMode: 'stateless' }, 'nothing'],
  ['failed', 'FAILED', {}, 's3://state/savepoint-9'],
  ['finished', 'FINISHED', {}, 's3://state/savepoint-9'],
])('a job that is %s stays so, and an edit resumes it as Apache would', async (_, state, job: any, from) => {
  const manifest = orders({ job: { state: job.state, initialSavepointPath: 's3://old' } });
  const status = apacheStatus(manifest.spec, { state, upgradeSavepointPath: 's3://state/savepoint-9' }, job);
  const asked = await play(async ({ leave, adopt, life, pods, get }) => {
    await leave(manifest, { status, hasPods: false });
    await adopt(manifest);
    expect(pods()).toEqual([]);
    expect(get(manifest).status.jobStatus.state).toBe(state);
    await life.edit(manifest, { spec: { job: { state: 'running', args: ['next'] } } }, 25);
  });
  expect(asked).toEqual([`job next started from ${from}`]);
});

test('a JobManager that is lost before the first upgrade is replaced by one that looks for its checkpoints', async () => {
  const manifest = orders();
  const status = apacheStatus(
    manifest.spec,
    { upgradeSavepointPath: 's3://old' },
    { upgradeMode: 'savepoint' },
  );
  await play(async ({ leave, adopt, life, origin }) => {
    await leave(manifest, { status });
    await adopt(manifest);
    await life.delete({ kind: 'Deployment', metadata: { name: 'orders' } }, 25);
    expect(origin().witness).toEqual({ launch: 1, directory: CHECKPOINTS });
  });
});

test("so is one that was lost under Apache's operator, which would ask for a restore by hand", async () => {
  const manifest = orders();
  const status = {
    ...apacheStatus(manifest.spec, { state: 'RECONCILING' }),
    jobManagerDeploymentStatus: 'MISSING',
  };
  await play(async ({ leave, adopt, origin }) => {
    await leave(manifest, { status, hasPods: false });
    await adopt(manifest, 25);
    expect(origin().witness).toEqual({ launch: 1, directory: CHECKPOINTS });
  });
});

test('a highly available job whose Deployment is deleted before the first upgrade is launched again', async () => {
  const manifest = orders({ flinkConfiguration: HA });
  await play(async ({ leave, adopt, life, origin }) => {
    await leave(manifest);
    await adopt(manifest);
    await life.delete({ kind: 'Deployment', metadata: { name: 'orders' } }, 25);
    expect(origin().witness).toEqual({ launch: 1, directory: CHECKPOINTS });
  });
});

test("one whose Deployment went under Apache's operator resumes from Flink's pointer", async () => {
  const manifest = orders({ flinkConfiguration: HA, job: { upgradeMode: 'last-state', args: ['v1'] } });
  const status = {
    ...apacheStatus(manifest.spec, { state: 'RECONCILING' }),
    jobManagerDeploymentStatus: 'MISSING',
  };
  const labels = { app: 'orders', 'configmap-type': 'high-availability', type: 'flink-native-kubernetes' };
  const asked = await play(async ({ leave, adopt, server }) => {
    server.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `orders-${JOB_ID}-config-map`, namespace: 'data', labels },
      data: { 'checkpointID-0000000000000000007': 'a' },
    });
    await leave(manifest, { status, hasPods: false });
    await adopt(manifest, 25);
  });
  expect(asked).toEqual([`job v1 started from ${CHECKPOINTS}/chk-7`]);
});

test('a job that is suspended by last-state keeps its pointer, and resumes from that checkpoint', async () => {
  const manifest = orders({ flinkConfiguration: HA, job: { state: 'suspended', upgradeMode: 'last-state' } });
  const status = apacheStatus(
    manifest.spec,
    { state: 'FINISHED', upgradeSavepointPath: 's3://stale' },
    manifest.spec.job,
  );
  const name = `orders-${JOB_ID}-config-map`;
  const labels = { app: 'orders', 'configmap-type': 'high-availability', type: 'flink-native-kubernetes' };
  const data = { 'checkpointID-0000000000000000009': 'a', 'checkpointID-0000000000000000010': 'b' };
  const asked = await play(async ({ leave, adopt, life, server }) => {
    server.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, namespace: 'data', labels },
      data,
    });
    await leave(manifest, { status, hasPods: false });
    await adopt(manifest);
    expect(server.get('ConfigMap', name).data).toEqual(data);
    await life.edit(manifest, { spec: { job: { state: 'running', args: ['next'] } } }, 25);
  });
  expect(asked).toEqual([`job next started from ${CHECKPOINTS}/chk-10`]);
});

test('a first launch whose image was never found is mended by an edit', async () => {
  const manifest = orders({ image: 'flink:absent', job: { initialSavepointPath: 's3://first' } });
  const jobStatus = { state: 'RECONCILING', startTime: undefined, upgradeSavepointPath: 's3://first' };
  const status = apacheStatus(manifest.spec, jobStatus, { upgradeMode: 'savepoint' });
  const asked = await play(async ({ leave, adopt, life }) => {
    await leave(manifest, {
      status: { ...status, lifecycleState: 'DEPLOYED', jobManagerDeploymentStatus: 'ERROR' },
    });
    await adopt(manifest);
    await life.edit(manifest, { spec: { image: 'flink:1.20.0', job: { args: ['next'] } } }, 40);
  });
  expect(asked).toEqual(['job next started from s3://first']);
});

test.each([
  ['as it was found', undefined],
  ['that Spillway has launched', { spec: { job: { args: ['v2'] } } }],
])('a job %s goes back, and is adopted again, with no restart', async (_, edit) => {
  const manifest = orders({ flinkConfiguration: { 's3.secret-key': 'hunter2' } });
  await play(async ({ leave, adopt, life, server, pods, get, ready, configuration }) => {
    await leave(manifest);
    await adopt(manifest);
    if (edit) await life.edit(manifest, edit, 40);
    const before = { pods: pods(), ...get(manifest).status.spillway.revision };
    const read: any = {
      get: async ({ kind }: any, { name }: any) => server.get(kind, name),
      list: async ({ kind }: any) => ({
        items: server.all(kind).filter(({ metadata }) => metadata.labels?.app),
      }),
    };
    const { remarks, status, edits = [] }: any = await handBack(get(manifest), read);
    expect(remarks).toEqual([]);
    expect(JSON.parse(status.reconciliationStatus.lastReconciledSpec).spec).toMatchObject({
      flinkConfiguration: { 's3.secret-key': 'hunter2' },
      job: { state: 'running', ...edit?.spec.job },
    });
    const paused = (value: string | null) => ({
      metadata: { annotations: { 'spillway.dev/paused': value } },
    });
    await life.edit(manifest, paused('true'), 1);
    for (const { live, patch } of edits) server.patch(server.get(live.kind, live.metadata.name), patch);
    expect(configuration()).not.toContain('SpillwayWillRelaunch');
    for (const [kind, name] of [
      ['Service', 'orders-rest'],
      ['ConfigMap', 'flink-config-orders'],
    ])
      expect(server.get(kind!, name!).metadata.ownerReferences).toMatchObject([
        { kind: 'Deployment', name: 'orders' },
      ]);

    await life.edit(
      manifest,
      { ...paused(null), status: { ...status, spillway: null, conditions: null } },
      20,
    );
    const { revision } = get(manifest).status.spillway;
    expect(ready(manifest).reason).toBe('JobRunning');
    expect(revision.adopted).toBe(revision.launchId);
    expect(launchNumber(revision.currentRevision)).toBe(launchNumber(before.currentRevision) + 1);
    expect(pods()).toEqual(before.pods);
  });
});

test("the autoscaler's parallelism restarts nothing, keeps its TaskManagers, and lasts until it is reset", async () => {
  const scaled = { 'job.autoscaler.enabled': 'true' };
  const manifest = orders({ flinkConfiguration: scaled });
  const launched = orders({ flinkConfiguration: { ...scaled, [OVERRIDES_KEY]: 'ab:5,cd:1' } }).spec;
  await play(async ({ leave, adopt, life, pods, server, configuration }) => {
    await leave(manifest, { launched, status: { ...apacheStatus(launched), taskManager: { replicas: 5 } } });
    const before = pods();
    await adopt(manifest);
    expect(pods()).toEqual(before);
    await life.edit(manifest, { spec: { job: { args: ['v2'] } } }, 40);
    expect(configuration()).toMatch(/parallelism-overrides: "?ab:5,cd:1/);
    expect(server.get('Deployment', 'orders-taskmanager').spec.replicas).toBe(5);
    await life.edit(manifest, { spec: { job: { args: ['v3'], autoscalerResetNonce: 1 } } }, 40);
    expect(configuration()).not.toContain('parallelism-overrides');
  });
});

test.each<[string, any, Past]>([
  ['the middle of an upgrade', {}, { status: { reconciliationStatus: { state: 'UPGRADING' } } }],
  ['the middle of a savepoint', {}, { status: { jobStatus: { savepointInfo: { triggerId: 'a' } } } }],
  ['cannot be read', {}, { status: { reconciliationStatus: { lastReconciledSpec: '{' } } }],
  [
    'security.ssl.rest.authentication-enabled',
    { flinkConfiguration: { 'security.ssl.rest': { enabled: true, 'authentication-enabled': true } } },
    {},
  ],
  ['would lack: s3.secret-key. ', {}, { defaults: { 's3.secret-key': 'hunter2' } }],
  ['would lack: taskmanager.numberOfTaskSlots. ', {}, { defaults: { 'taskmanager.numberOfTaskSlots': '4' } }],
])('a resource is held as it is, by name: %s', async (words, spec, past) => {
  const manifest = orders(spec);
  const status = mergePatch(apacheStatus(manifest.spec), past.status ?? {});
  await play(async ({ leave, adopt, server, get, ready }) => {
    await leave(manifest, { ...past, status });
    const children = () =>
      JSON.stringify(['Deployment', 'Service', 'ConfigMap', 'Pod'].map((kind) => server.all(kind)));
    const before = children();
    await adopt(manifest);
    expect(ready(manifest)).toMatchObject({ reason: 'NotAdopted', message: expect.stringContaining(words) });
    const { conditions, observedGeneration, lastUpdateTime, ...kept } = get(manifest).status;
    expect({ ...kept, observedGeneration: 1 }).toEqual(status);
    expect(JSON.stringify(conditions)).not.toContain('hunter2');
    expect(children()).toBe(before);
  });
});

test("writing Apache's defaults into the spec lets it be adopted, with no restart", async () => {
  const manifest = orders();
  await play(async ({ leave, adopt, life, pods, ready }) => {
    await leave(manifest, { defaults: HA });
    const before = pods();
    await adopt(manifest, 3);
    expect(ready(manifest).reason).toBe('NotAdopted');
    await life.edit(manifest, { spec: { flinkConfiguration: HA } }, 15);
    expect(ready(manifest).reason).toBe('JobRunning');
    expect(pods()).toEqual(before);
  });
});

test("what Apache's operator has copied from its own disk outlives the first upgrade", async () => {
  const manifest = orders();
  const copies = [
    ['ConfigMap', 'hadoop-config-orders'],
    ['Secret', 'kerberos-keytab-orders'],
  ] as const;
  await play(async ({ leave, adopt, life, server, ready }) => {
    await leave(manifest);
    const { labels, ownerReferences } = server.get('ConfigMap', 'flink-config-orders').metadata;
    for (const [kind, name] of copies)
      server.create({
        apiVersion: 'v1',
        kind,
        metadata: { name, namespace: 'data', labels, ownerReferences },
      });
    await adopt(manifest, 3);
    const key = 'kubernetes.hadoop.conf.config-map.name';
    expect(ready(manifest).message).toContain(key);
    await life.edit(
      manifest,
      { spec: { flinkConfiguration: { [key]: 'hadoop-config-orders' }, job: { args: ['v2'] } } },
      50,
    );
    expect(server.get('Deployment', 'orders').metadata.uid).not.toBe(ownerReferences[0].uid);
    for (const [kind, name] of copies) expect(server.get(kind, name)).toBeDefined();
  });
});

test('a session job is adopted after its cluster, runs on, and keeps its state in its next upgrade', async () => {
  const session = flinkDeployment('session', {
    job: null,
    restartNonce: 2,
    flinkConfiguration: SAVEPOINTS,
    taskManager: { replicas: 2, resource: { memory: '2g' } },
  });
  const job = flinkSessionJob('orders', { restartNonce: 1, job: { upgradeMode: 'savepoint' } });
  const asked = await play(async ({ leave, adopt, life, pods, get, ready }) => {
    await leave(session);
    await leave(job);
    const before = pods();
    await adopt(job, 3);
    expect(ready(job).reason).toBe('WaitingForCluster');
    await adopt(session, 40);
    expect(ready(job).reason).toBe('JobRunning');
    expect(get(job)).toMatchObject({
      metadata: { finalizers: ['spillway.dev/orderly-stop'] },
      status: { jobStatus: { jobId: JOB_ID } },
    });
    expect(pods()).toEqual(before);
    await life.edit(job, { spec: { job: { args: ['v2'] } } }, 30);
  });
  expect(asked).toEqual([
    expect.stringMatching(/^job stopped with s3:/),
    expect.stringMatching(/^job v2 started from s3:/),
  ]);
});

test("spillway migrate names an edit that was never applied, and takes no autoscaler's work for one", async () => {
  const session = flinkDeployment('session', {
    job: null,
    flinkConfiguration: { 'job.autoscaler.enabled': true },
  });
  const context: any = { read: { get: async () => session } };
  const job = flinkSessionJob('orders');
  const status = apacheStatus({ ...job.spec, flinkConfiguration: { [OVERRIDES_KEY]: 'ab:5' } });
  const messagesFor = async (edit: object) =>
    (await apacheFlinkOperator.inspect!(mergePatch(job, { spec: edit, status }), context))
      .map(({ message }) => message)
      .join('\n');
  expect(await messagesFor({})).toMatch(/^it keeps the parallelism/);
  expect(await messagesFor({ restartNonce: 1 })).toContain('has not applied the edit of spec.restartNonce;');
});

test('a session cluster with an edit that was never applied waits for a job that has not been adopted', async () => {
  const launched = flinkDeployment('session', { job: null, flinkConfiguration: SAVEPOINTS });
  const session = mergePatch(launched, {
    spec: { flinkConfiguration: { 'rest.flamegraph.enabled': 'true' } },
  });
  const job = flinkSessionJob('orders', { job: { upgradeMode: 'savepoint', args: ['v1'] } });
  const asked = await play(async ({ leave, adopt, ready }) => {
    await leave(session, { launched: launched.spec });
    await leave(job);
    await adopt(session, 30);
    expect(ready(session).reason).toBe('WaitingForJobs');
    await adopt(job, 60);
  });
  expect(asked).toEqual([
    expect.stringMatching(/^job stopped with s3:/),
    expect.stringMatching(/^job v1 started from s3:/),
  ]);
});
