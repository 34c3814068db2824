// What a plan says from two specs and a status alone, as on a hub. The real reconcilers run for every row.
import { beforeAll, describe, expect, test } from 'vitest';
import {
  brokers,
  disk,
  example,
  kafkaCluster,
  kafkaTopic,
  kafkaUser,
  listeners,
  NODE_PORT,
} from '../../test/support/kafka-manifests.ts';
import { flinkDeployment } from '../../test/support/flink-deployment.ts';
import { flinkSessionJob } from '../../test/support/flink-session-job.ts';
import { flinkStateSnapshot } from '../../test/support/flink-state-snapshot.ts';
import { flinkCluster } from '../../test/support/manifests.ts';
import { flinkJob } from '../../test/support/session-job.ts';
import { application, fromVault, merged, sparkCluster, workers } from '../../test/support/spark.ts';
import { withDefaults } from '../schema/defaults.ts';
import { flinkJobAdapter } from '../apis/spillway/adapter.ts';
import { readSessionJob } from '../engines/flink/session-job/adapter.ts';
import { programOf, revisionNameOf } from '../engines/flink/session-job/program.ts';
import { APIS } from '../apis/index.ts';
import { isSameKind } from '../schema/group-kind.ts';
import { summarize } from '../contracts/preview.ts';
import { previewOffline, startOffline } from './offline.ts';

const context = { client: undefined as never, isDirect: false };
const previewers = (await Promise.all(APIS.map((api) => api.previewers(context)))).flat();
const previewerFor = (object: any) =>
  previewers.find(({ definition }) => isSameKind(definition.resource, object))!;

/** The manifest with the status that its reconciler gives it once it runs, and these fields on top. */
async function running(manifest: any, status: object = {}) {
  const previewer = previewerFor(manifest);
  const stored: any = withDefaults(
    previewer.definition.schema,
    merged(manifest, { metadata: { namespace: 'shop', uid: 'uid' } }),
  );
  const { last } = await startOffline({ before: stored, after: stored }, previewer).run();
  return merged({ ...stored, status: last.resource.status }, { status });
}

const previewOf = async (before: any, spec: object) =>
  previewOffline({ before, after: merged(before, { spec }) }, previewerFor(before));
const summaryOf = async (before: any, spec: object) => summarize(await previewOf(before, spec));

const CHECKPOINTED = {
  checkpointing: true,
  healthy: true,
  origin: { witness: { launch: 1, directory: 's3://state/checkpoints/1' } },
};

const GUARDED = { 'state.checkpoints.dir': 's3://state/checkpoints' };

function runningJobCluster(job: object, flinkProperties = {}) {
  const manifest = flinkCluster('wc', {
    flinkProperties,
    job: { className: 'a.B', savepointsDir: 's3://saved', ...job },
  });
  return running(manifest, { components: { job: { ...CHECKPOINTED, startTime: '2020-01-01T00:00:00Z' } } });
}

test.each([
  ['an Application-mode job', { mode: 'Application' }, {}],
  ['a submitted job', { mode: 'Detached', jarFile: '/a.jar' }, {}],
  ['a guarded, submitted job', { jarFile: 'https://example.com/a.jar' }, GUARDED],
])('a FlinkCluster with %s is upgraded', async (_, job, flinkProperties) => {
  const before = await runningJobCluster(job, flinkProperties);
  expect(before.status.components.job.state).toBe('Running');
  expect(await summaryOf(before, { job: { args: ['new'] } })).toBe('savepoint, then restart');
});

describe('a FlinkCluster with a guarded job', () => {
  let before: any;
  beforeAll(async () => void (before = await runningJobCluster({ mode: 'Application' }, GUARDED)));
  const edit = { args: ['new'] };

  test.each([
    [{ job: edit }, /^savepoint, then restart$/],
    [{ job: { ...edit, savepointsDir: 'file:///tmp' } }, /^savepoint, then restart$/],
    [{ job: { ...edit, takeSavepointOnUpdate: false } }, /^cancel, then restart$/],
    [{ job: { restart: { id: '1', from: 'Empty' } } }, /^cancel, then restart with empty state$/],
    [{ job: { cancelRequested: true } }, /^savepoint, then stop$/],
    [{ job: { savepointGeneration: 1 } }, /^savepoint; no restart$/],
    [{ job: { autoSavepointSeconds: 1 } }, /^no restart$/],
    [{ taskManager: { replicas: 5 } }, /^scale to 5 TaskManagers; no restart$/],
    [{ job: null }, /^refused: .*cannot change between/],
    [
      { flinkPropertiesFrom: [{ name: 's3.secret-key', secretKeyRef: { name: 'vault', key: 's3' } }] },
      /^savepoint, then restart$/,
    ],
  ])('%j', async (spec, summary) => {
    expect(await summaryOf(before, spec)).toMatch(summary);
  });
});

describe('a FlinkCluster', () => {
  const job = (more: object = {}) =>
    flinkCluster('wc', { job: { mode: 'Application', className: 'a.B', ...more } });
  const edit = { job: { args: ['new'] } };

  test('has an upgrade refused that would lose state, and stops nothing', async () => {
    expect(await previewOf(await running(job()), edit)).toMatchObject({
      steps: [],
      blockedBy: { type: 'Stalled', reason: 'NoSavepointDirectory' },
    });
  });

  test('is cancelled with no savepoint if it has nowhere to put one', async () => {
    expect(await summaryOf(await running(job()), { job: { cancelRequested: true } })).toBe(
      'cancel, then stop',
    );
  });

  test('checks a new image before it stops the job', async () => {
    const before = await running(job({ savepointsDir: 's3://saved' }));
    const { steps } = await previewOf(before, { image: { name: 'flink:1.20.1' } });
    expect(steps.map(({ detail }) => detail)).toEqual([
      expect.stringContaining('in a short Job'),
      `Stop job ${before.status.components.job.id} with a savepoint in s3://saved`,
      'Start a new job from that savepoint',
    ]);
  });

  test('waits for tasks that are down, and then cancels the job', async () => {
    const conditions = [{ type: 'Ready', status: 'False', reason: 'TasksNotRunning' }];
    const before = await running(job({ savepointsDir: 's3://saved' }), {
      conditions,
      components: { job: CHECKPOINTED },
    });
    const preview = await previewOf(before, edit);
    expect(summarize(preview)).toBe('cancel, then restart');
    expect(preview.steps[0]?.detail).toMatch(/^Wait: The job's tasks are not all running/);
  });

  test("with no guard on Cloud Storage says nothing of the operator's --guard-image", async () => {
    const flinkProperties = { 'state.checkpoints.dir': 'gs://state/checkpoints' };
    const manifest = merged(job({ jarFile: 'https://example.com/a.jar' }), { spec: { flinkProperties } });
    const before = await running(manifest, { components: { job: { guard: null } } });
    expect(await summaryOf(before, edit)).toBe('savepoint, then restart');
  });

  test('takes an edit though its job has failed', async () => {
    const failed = { state: 'Failed', restorePoint: { type: 'Savepoint', path: 's3://a' } };
    const before = await running(job(), { components: { job: failed } });
    expect(await summaryOf(before, { revisionHistoryLimit: 3 })).toBe('no restart');
    expect(await summaryOf(before, edit)).toBe('restart');
  });

  test('restarts nothing when an upgrade that has yet to begin is undone', async () => {
    const before = merged(await running(job({ savepointsDir: 's3://saved' })), { spec: edit });
    expect(await summaryOf(before, { job: { args: null } })).toBe('no restart');
  });

  test.each([
    [{ flinkProperties: { 's3.secret-key': 'new' } }, 'restart'],
    [{ taskManager: { replicas: 1 } }, 'scale to 1 TaskManager'],
  ])('as a session with a password, %j', async (spec, summary) => {
    const session = flinkCluster('a', {
      taskManager: { replicas: 2 },
      flinkProperties: { 's3.secret-key': 'old' },
    });
    expect(await summaryOf(await running(session), spec)).toBe(summary);
  });
});

describe('a FlinkJob', () => {
  async function runningJob(more: object = {}) {
    const jarRef = 'example.com/a:1';
    const manifest: any = flinkJob('a', { jarRef, allowNonRestoredState: false });
    const job = { id: 'a'.repeat(32), state: 'Running', healthy: true, jarDigest: 'sha256:a', ...more };
    const parsed = readSessionJob(flinkJobAdapter, manifest);
    const name = `${revisionNameOf(parsed, programOf(parsed, job.jarDigest))}-1`;
    const revision = { currentRevision: name, nextRevision: name, launchId: job.id };
    const session = { name: 'counter', port: 8081, savepointsDir: 'file:///data/saved' };
    return merged(manifest, {
      metadata: { namespace: 'shop' },
      status: { revision, job, session, runningJarRef: jarRef },
    });
  }

  test.each([
    [{ args: ['new'] }, 'savepoint, then restart'],
    [{ jarRef: 'example.com/a:2' }, 'savepoint, then restart'],
    [{ suspend: true }, 'savepoint, then suspend'],
    [{ savepointInterval: '1h' }, 'no restart'],
  ])('%j', async (spec, summary) => {
    expect(await summaryOf(await runningJob(), spec)).toBe(summary);
  });

  test('resumes', async () => {
    const stopped = {
      state: 'Suspended',
      finalSavepoint: true,
      restorePoint: { type: 'Savepoint', path: 's3://a' },
    };
    const before = merged(await runningJob(stopped), { spec: { suspend: true } });
    expect(await summaryOf(before, { suspend: false })).toBe('resume');
  });
});

describe('a KafkaCluster', () => {
  const disks = (...storageConfigs: object[]) => ({ brokerConfigGroups: { small: { storageConfigs } } });
  const broker = (id: number, ...storageConfigs: object[]) => ({
    id,
    brokerConfig: { processRoles: ['broker'], storageConfigs },
  });
  const withBroker = (...storageConfigs: object[]) => ({
    brokers: [...brokers(0, 1, 2), broker(3, ...storageConfigs)],
  });
  const image = { clusterImage: 'apache/kafka:4.1.2' };

  test.each([
    [disks(disk('/kafka-logs', '1Mi')), /^refused: .*has 1Gi and cannot shrink/],
    [
      disks(merged(disk('/kafka-logs'), { pvcSpec: { storageClassName: 'fast' } })),
      /^refused: .*its storage class/,
    ],
    [disks(disk('/kafka-logs', '2Gi')), /^no restart$/],
    [image, /^roll 3 brokers$/],
    [listeners(NODE_PORT), /^roll 3 brokers$/],
    [{ clusterWideConfig: 'log.cleaner.threads=2' }, /^set 1 dynamic setting; no restart$/],
    [{ brokers: brokers(0, 1, 2, 3) }, /^add 1 broker; no restart$/],
    [{ brokers: brokers(0, 1) }, /^refused: .*the quorum is fixed/],
    [{ allowedNamespaces: [{ names: ['team'] }] }, /^allow namespaces; no restart$/],
  ])('%j', async (spec, summary) => {
    expect(await summaryOf(await running(kafkaCluster()), spec)).toMatch(summary);
  });

  test.each([
    [{ brokers: brokers(0, 1, 2) }, 'drain and remove 1 broker'],
    [withBroker(disk('/a')), 'roll 1 broker, then empty a disk of 1 broker'],
    [{ clusterWideConfig: null }, 'set 1 dynamic setting; no restart'],
  ])('with a fourth broker and a dynamic setting, %j', async (spec, summary) => {
    const manifest = kafkaCluster({
      ...withBroker(disk('/a'), disk('/b')),
      clusterWideConfig: 'log.cleaner.threads=2',
    });
    expect(await summaryOf(await running(manifest), spec)).toBe(summary);
  });

  test.each([
    ['its own CA', example('tls')[0]],
    [
      "a user's keystore",
      kafkaCluster(listeners({ ...NODE_PORT, type: 'ssl', serverSSLCertSecret: { name: 'a' } })),
    ],
  ])('with %s, which cannot be read', async (_, manifest) => {
    const before = merged(manifest, { metadata: { namespace: 'shop' } });
    expect(await summaryOf(before, image)).toMatch(/^roll \d brokers?/);
    expect(await summaryOf(before, { holdMetadataVersion: true })).toBe('no restart');
  });
});

test.each([
  [{ partitions: 12 }, /^grow to 12 partitions; no restart$/],
  [{ config: { 'retention.ms': null, 'cleanup.policy': 'compact' } }, /^change 2 settings; no restart$/],
  [{ partitions: 2 }, /^refused: .*cannot shrink/],
  [{ replicationFactor: 3 }, /^refused: .*has 1 replicas/],
  [{ name: 'other' }, /^refused: .*manages topic orders/],
])('a KafkaTopic with %j', async (spec, summary) => {
  const topic = kafkaTopic('orders', { partitions: 3, config: { 'retention.ms': '1' } });
  expect(await summaryOf(await running(topic), spec)).toMatch(summary);
});

test.each([[{}], [{ clusterRef: { name: 'kafka', namespace: 'kafka' } }]])(
  'a KafkaUser with %j',
  async (more) => {
    const grant = (topicName: string) => ({ topicGrants: [{ topicName, accessType: 'write' }] });
    const before = await running(kafkaUser('app', { ...grant('a'), ...more }));
    expect(await summaryOf(before, grant('b'))).toMatch(/^grant \d ACLs, then revoke \d ACLs; no restart$/);
  },
);

test.each([
  [workers(3), 'scale to 3 workers; no restart'],
  [{ sparkConf: { 'spark.ui.title': 'new' } }, 'restart the master, then roll 2 workers'],
  [fromVault({ 'spark.my.login': 'login' }), 'restart the master, then roll 2 workers'],
])('a SparkCluster with %j', async (spec, summary) => {
  expect(await summaryOf(await running(sparkCluster('spark', workers(2))), spec)).toBe(summary);
});

test("a SparkApplication's driver keeps its spec, and a suspended one gets a driver", async () => {
  const secretive = (value: string) => ({ sparkConf: { 'spark.authenticate.secret': value } });
  expect(await previewOf(await running(application('pi', secretive('a'))), secretive('b'))).toEqual({
    steps: [],
    notes: [expect.stringContaining('keeps the spec that it was made from')],
  });
  const suspended = await running(application('pi', { suspend: true }));
  expect(await summaryOf(suspended, { suspend: false })).toBe('start a driver; no restart');
});

describe("Apache's Flink kinds", () => {
  const DIRECTORIES = { ...GUARDED, 'state.savepoints.dir': 's3://saved' };
  const STARTED = { spillway: { job: { ...CHECKPOINTED, startTime: '2020-01-01T00:00:00Z' } } };

  test.each([
    ['savepoint', { args: ['new'] }, 'savepoint, then restart'],
    ['last-state', { args: ['new'] }, 'cancel, then restart'],
    ['stateless', { args: ['new'] }, 'cancel, then restart with empty state'],
    ['savepoint', { state: 'suspended' }, 'savepoint, then suspend'],
    ['savepoint', { savepointTriggerNonce: 1 }, 'savepoint; no restart'],
    ['savepoint', { upgradeMode: 'last-state' }, 'no restart'],
    [
      'savepoint',
      { initialSavepointPath: 's3://a', savepointRedeployNonce: 1 },
      'cancel, then restart from s3://a',
    ],
  ])('a FlinkDeployment in %s mode, given %j: %s', async (upgradeMode, job, summary) => {
    const manifest = flinkDeployment('wc', {
      mode: 'native',
      flinkConfiguration: DIRECTORIES,
      job: { upgradeMode },
    });
    expect(await summaryOf(await running(manifest, STARTED), { job })).toBe(summary);
  });

  test.each([
    [{ args: ['new'] }, 'savepoint, then restart'],
    [{ state: 'suspended' }, 'savepoint, then suspend'],
    [{ upgradeMode: 'last-state' }, 'no restart'],
  ])('a FlinkSessionJob, given %j: %s', async (job, summary) => {
    const manifest = flinkSessionJob('wc', {
      flinkConfiguration: DIRECTORIES,
      job: { upgradeMode: 'savepoint' },
    });
    // Offline there is no session cluster to submit it to.
    const submitted = { spillway: { job: { state: 'Running' }, session: { name: 'session', port: 8081 } } };
    expect(await summaryOf(await running(manifest, merged(STARTED, submitted)), { job })).toBe(summary);
  });

  test('an edit of a completed snapshot takes no other', async () => {
    const before = await running(
      flinkStateSnapshot('a', 'wc', { savepoint: { alreadyExists: true, path: 's3://a' } }),
    );
    expect(await previewOf(before, { savepoint: { path: 's3://b' } })).toMatchObject({
      steps: [],
      notes: [expect.stringContaining('no other snapshot'), expect.stringContaining('delete')],
    });
  });
});
