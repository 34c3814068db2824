// What Apache's fields and keys make the lifecycle do. The real reconciler runs in memory, against a Flink that is well.
import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../test/support/flink-deployment.ts';
import { flinkSessionJob } from '../../../test/support/flink-session-job.ts';
import { merged } from '../../../test/support/spark.ts';
import { summarize } from '../../contracts/preview.ts';
import { clusterPreviewer } from '../../engines/flink/preview/worlds.ts';
import { admit } from '../../manifests/admit.ts';
import { startOffline } from '../../preview/offline.ts';
import { formatPath } from '../../schema/finding.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './deployment/index.ts';
import { toJobPolicy } from './job-policy.ts';
import { OPERATOR_PREFIX } from './operator-keys.ts';
import { flinkSessionJobKind } from './session-job/index.ts';

const { definition, interpreter } = flinkDeploymentKind;
const previewer = clusterPreviewer(definition, flinkDeploymentAdapter);
const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://state/ha' };
const NO_CHECKPOINTS = { 'execution.checkpointing': {} };

const keyed = (keys: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(keys).map(([key, value]) => [OPERATOR_PREFIX + key, String(value)]));

/** Each edit is played out, and gives the plan's summary. */
async function deploy(spec: object) {
  const manifest = merged(flinkDeployment('orders', spec), { metadata: { namespace: 'shop', uid: 'uid' } });
  const simulator = startOffline({ before: manifest, after: manifest }, previewer);
  await simulator.run();
  const { memory } = simulator;
  const resource = (): any => simulator.resource;
  const play = async (next: any) => {
    memory.put(next);
    const trace = await simulator.run();
    const preview = simulator.world.describe(trace);
    return preview.blockedBy?.reason ?? summarize(preview);
  };
  return {
    memory,
    job: () => resource().status.spillway.job,
    names: (kind: string) =>
      memory.objects().flatMap((each) => (each.kind === kind ? each.metadata.name : [])),
    edit: (change: object) => play(merged(resource(), { spec: change })),
    remove: (field: string) => play({ ...resource(), spec: { ...resource().spec, [field]: undefined } }),
    setJob: (job: object) => play(merged(resource(), { status: { spillway: { job } } })),
  };
}

describe('upgrade modes', () => {
  const EDIT = { job: { args: ['new'] } };

  test.each([
    ['savepoint', {}, 'savepoint, then restart'],
    ['last-state', {}, 'cancel, then restart'],
    ['stateless', {}, 'cancel, then restart with empty state'],
    [undefined, NO_CHECKPOINTS, 'cancel, then restart with empty state'],
  ])('%s, with %j, is upgraded by: %s', async (upgradeMode, flinkConfiguration, summary) => {
    const job = { upgradeMode, initialSavepointPath: 's3://state/first' };
    const deployment = await deploy({ job, flinkConfiguration });
    expect(deployment.job().origin).toMatchObject({ type: 'Requested', path: 's3://state/first' });
    expect(await deployment.edit(EDIT)).toBe(summary);
  });

  test('last-state takes a savepoint for another version of Flink', async () => {
    const deployment = await deploy({ job: { upgradeMode: 'last-state' } });
    expect(await deployment.edit({ image: 'flink:2.1.0', flinkVersion: 'v2_1' })).toBe(
      'savepoint, then restart',
    );
  });

  test.each([
    ['savepoint', 'First'],
    ['stateless', 'Requested'],
  ])(
    "a new %s job tells its guard %s, so only a stateful one stalls on another's state",
    async (upgradeMode, type) => {
      expect((await deploy({ job: { upgradeMode } })).job().origin.type).toBe(type);
    },
  );

  test('a job that is created suspended has no pods until it is resumed', async () => {
    const deployment = await deploy({ restartNonce: 1, job: { state: 'suspended' } });
    expect(deployment.names('Deployment')).toEqual([]);
    expect(await deployment.edit({ restartNonce: 2, job: { state: 'running' } })).toMatch(/^start/);
  });

  test('a mistake in the spec resumes no suspended job, and so drops no state', async () => {
    const deployment = await deploy({ job: { upgradeMode: 'stateless' } });
    expect(await deployment.edit({ job: { upgradeMode: 'savepoint', state: 'suspended' } })).toBe(
      'savepoint, then suspend',
    );
    const { id, restorePoint } = deployment.job();
    await deployment.edit({ serviceAccount: '' });
    expect(deployment.job()).toMatchObject({ id, state: 'Suspended' });
    await deployment.edit({ serviceAccount: 'flink', job: { state: 'running' } });
    expect(deployment.job().origin.path).toBe(restorePoint.path);
  });

  test('a failed job is launched again by a suspension and a resume, from its last checkpoint', async () => {
    const deployment = await deploy({});
    await deployment.setJob({
      state: 'Failed',
      restorePoint: { type: 'Checkpoint', path: 's3://state/chk-3' },
    });
    await deployment.edit({ job: { state: 'suspended' } });
    expect(deployment.names('Deployment')).toEqual([]);
    await deployment.edit({ job: { state: 'running' } });
    expect(deployment.job()).toMatchObject({ state: 'Running', origin: { path: 's3://state/chk-3' } });
  });

  test("a finished job's pods go after their time, and an edit runs it again", async () => {
    const deployment = await deploy({ job: { upgradeMode: 'stateless' } });
    const endedAgo = (hours: number) => ({
      state: 'Succeeded',
      restorePoint: { type: 'Finished' },
      completionTime: new Date(deployment.memory.now - hours * 3_600_000).toISOString(),
    });
    await deployment.setJob(endedAgo(23));
    expect(deployment.names('Deployment')).toContain('orders');
    await deployment.setJob(endedAgo(25));
    expect(deployment.names('Deployment')).toEqual([]);
    expect(await deployment.edit(EDIT)).toBe('restart with empty state');
  });

  test("a job whose state only Flink's ConfigMaps name resumes from it, and that one is kept", async () => {
    const deployment = await deploy({ job: { upgradeMode: 'last-state' }, flinkConfiguration: HA });
    await deployment.edit({ job: { state: 'suspended' } });
    const id = 'c'.repeat(32);
    const labels = { app: 'orders', 'configmap-type': 'high-availability' };
    const data = {
      'checkpointID-0000000000000000009': '',
      'checkpointID-0000000000000000010': '',
      counter: '12',
    };
    for (const [name, content] of [
      [`orders-${id}-config-map`, data],
      ['orders-cluster-config-map', {}],
    ])
      deployment.memory.put({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name, namespace: 'shop', labels },
        data: content,
      } as any);
    const origin = { type: 'Handover', since: 1, witness: undefined };
    await deployment.setJob({ id, guard: undefined, origin, restorePoint: { type: 'HighAvailability' } });
    await deployment.edit({ job: { state: 'running' } });
    expect(deployment.job().origin.path).toBe(`s3://state/checkpoints/${id}/chk-10`);
    expect(deployment.names('ConfigMap').filter((name) => name.endsWith('-config-map'))).toEqual([
      `orders-${id}-config-map`,
    ]);
  });
});

describe('nonces', () => {
  const [LARGE, LARGER] = [2n ** 62n, 2n ** 62n + 1n];

  test.each([
    [{}, 'savepoint, then restart'],
    [{ job: null }, 'restart'],
  ])('restartNonce acts on each change, and not on its removal, with %j', async (spec, summary) => {
    const deployment = await deploy({ ...spec, restartNonce: LARGE });
    const quiet = await deployment.edit({});
    expect(await deployment.edit({ restartNonce: LARGER })).toBe(summary);
    expect(await deployment.edit({ restartNonce: LARGE })).toBe(summary);
    expect(await deployment.remove('restartNonce')).toBe(quiet);
    expect(await deployment.edit({ restartNonce: LARGE })).toBe(quiet);
  });

  test('savepointRedeployNonce rewinds on each change, and stalls with no path', async () => {
    const deployment = await deploy({ job: { savepointRedeployNonce: 0 } });
    expect(await deployment.edit({ job: { savepointRedeployNonce: 1 } })).toBe('InvalidSpec');
    const rewinds = 'cancel, then restart from s3://state/a';
    expect(await deployment.edit({ job: { initialSavepointPath: 's3://state/a' } })).toBe(rewinds);
    expect(await deployment.edit({ job: { savepointRedeployNonce: 0 } })).toBe(rewinds);
  });

  test('checkpointTriggerNonce takes one for a change', async () => {
    const deployment = await deploy({ job: { checkpointTriggerNonce: 5 } });
    expect(deployment.job().triggeredCheckpoint).toBeUndefined();
    expect(await deployment.edit({ job: { checkpointTriggerNonce: 6 } })).toMatch(/^checkpoint/);
    expect(deployment.job().triggeredCheckpoint).toMatchObject({ type: 'FULL', state: 'Succeeded' });
  });

  test('savepointTriggerNonce takes none at creation, and one for each change', async () => {
    const deployment = await deploy({ job: { savepointTriggerNonce: 5 } });
    expect(deployment.job().savepointHistory).toBeUndefined();
    for (const savepointTriggerNonce of [6, 5]) await deployment.edit({ job: { savepointTriggerNonce } });
    await deployment.edit({ serviceAccount: '', job: { savepointTriggerNonce: 7 } });
    expect(deployment.job().savepointHistory).toHaveLength(2);
  });
});

describe('keys for the operator', () => {
  test.each([
    ['6h', '2030-01-01T16:00:00Z'],
    ['10 min', '2030-01-01T10:10:00Z'],
    ['0 0 3 * * ?', '2030-01-02T03:00:00Z'],
    ['0 0/20 * * * ? *', '2030-01-01T10:20:00Z'],
    ['0 30 1 ? * 2', '2030-01-07T01:30:00Z'],
    ['0 0 0 ? * FRI#2', '2030-01-11T00:00:00Z'],
    ['0 0 0 L * ?', '2030-01-31T00:00:00Z'],
    ['0', undefined],
    ['* * * * *', undefined],
  ])('after Tuesday 1 January at 10:00, the schedule %s is due at %s', (text, time) => {
    const { savepointSchedule } = toJobPolicy({}, keyed({ 'periodic.savepoint.interval': text }));
    expect(savepointSchedule?.(Date.parse('2030-01-01T10:00:00Z'))).toBe(time && Date.parse(time));
  });

  test.each([
    ['stateless', {}, 'cancel'],
    ['stateless', { 'job.savepoint-on-deletion': true }, 'savepoint'],
    ['last-state', {}, 'savepoint'],
    ['savepoint', { 'job.savepoint-on-deletion': false }, 'cancel'],
    ['savepoint', { 'job.drain-on-savepoint-deletion': true }, 'savepoint'],
    ['savepoint', { 'job.drain-on-savepoint-deletion': true, 'job.savepoint-on-deletion': 'TRUE' }, 'drain'],
  ] as const)('a %s job with %j is deleted by: %s', (upgradeMode, keys, onDeletion) => {
    expect(toJobPolicy({ upgradeMode }, keyed(keys)).onDeletion).toBe(onDeletion);
  });

  test('those that do nothing are reported by name, and refuse nothing', () => {
    const flinkConfiguration = keyed({
      'job.restart.failed': true,
      'jm-deployment.shutdown-ttl': '1 h',
      'reconcile.interval': '15 s',
      'periodic.savepoint.interval': 'daily',
    });
    const reported = (kind: any, manifest: any) =>
      admit(kind.definition, manifest).findings.map(
        ({ severity, path }) => `${severity} ${String(path.at(-1)).slice(OPERATOR_PREFIX.length)}`,
      );
    const always = ['ignored reconcile.interval', 'ignored periodic.savepoint.interval'];
    expect(reported(flinkDeploymentKind, flinkDeployment('a', { flinkConfiguration }))).toEqual(always);
    expect(reported(flinkSessionJobKind, flinkSessionJob('a', { flinkConfiguration }))).toEqual([
      'ignored jm-deployment.shutdown-ttl',
      ...always,
    ]);
  });

  test.each([
    [{}, ['warning spec.job.upgradeMode']],
    [NO_CHECKPOINTS, []],
  ])('a stateless job with %j gets %j', (flinkConfiguration, expected) => {
    const { findings } = admit(
      definition,
      flinkDeployment('a', { job: { upgradeMode: undefined }, flinkConfiguration }),
    );
    expect(findings.map(({ severity, path }) => `${severity} ${formatPath(path)}`)).toEqual(expected);
  });
});

describe('under failover', () => {
  const { adaptToFailover, checkFencing } = interpreter.handover as Required<
    NonNullable<typeof interpreter.handover>
  >;
  const highlyAvailable = (job: object) =>
    flinkDeployment('a', {
      mode: undefined,
      job,
      flinkConfiguration: HA,
      jobManager: { replicas: 2, resource: { memory: '1g' } },
    });

  test("a native copy loses Flink's high availability, and passes a member's checks", () => {
    const copy = highlyAvailable({});
    expect(checkFencing(copy)).toEqual([]);
    expect(adaptToFailover(copy)).toEqual(["Flink's high availability", 'the standby JobManagers']);
    const tenure = { role: 'Run', epoch: 1, lineage: 'a', isFenced: true };
    copy.metadata.annotations = { 'spillway.dev/tenure': JSON.stringify(tenure) };
    expect(admit(definition, copy).findings).toEqual([]);
  });

  test('a stateless job is refused, and keeps all that it has', () => {
    const copy = highlyAvailable({ upgradeMode: undefined });
    expect(checkFencing(copy).map(({ message }) => message)).toEqual([
      expect.stringContaining('spec.job.upgradeMode'),
    ]);
    expect(adaptToFailover(copy)).toEqual([]);
    expect(copy).toEqual(highlyAvailable({ upgradeMode: undefined }));
  });
});
