// Flink, the guard and the operator agree on one configuration, whatever the user's properties and variables say.
import { expect, test } from 'vitest';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  makeSession,
  setHighAvailability,
  setMode,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { AWKWARD_PASSWORD, leaksOf, putSecret } from '../support/flink-secrets.ts';
import { serve } from '../support/jars.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const s3 = s3Manifests();
const testbed = useTestbed(
  ['flink:1.20.0', 'flink:2.1.0', 'flink-s3:1.20.0', s3.image],
  ['--jar-hosts', '127.0.0.1'],
);
/** With these as they are, a guard finds no checkpoint, and a restored job completes none. */
const HOSTILE = {
  'state.checkpoints.create-subdir': 'false',
  'state.changelog.enabled': 'true',
  'state.changelog.storage': 'filesystem',
  'state.changelog.dstl.dfs.base-path': 'file:///data/changelog',
};

const linesOf = (properties: object) =>
  Object.entries(properties)
    .map((entry) => entry.join(': '))
    .join('\n');

async function configOf(counter: Counter) {
  return Object.fromEntries(
    (await counter.flink('/jobmanager/config')).map(({ key, value }) => [key, value]),
  );
}

async function expectHidden(counter: Counter, ...canaries: string[]) {
  // The server's own pod lists its users.
  expect((await leaksOf(counter, ...canaries)).filter((each) => each !== 'Pod s3')).toEqual([]);
  const logs = await counter.kubectl(['logs', '-l', 'cluster=counter', '--all-containers', '--tail=-1']);
  expect(logs).toContain('Completed checkpoint');
  for (const canary of canaries) expect(logs).not.toContain(canary);
  return logs;
}

test('Application: Flink and the guard reach S3 through variables from a Secret, after a restart too', async () => {
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    for (const object of s3.manifests) await waitFor('a service account', () => ns.create(object));
    await ns.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
    const { 's3.secret-key': secret, ...others } = s3.properties;
    const taken = {
      'execution.checkpointing.dir': 'file:///tmp/lost',
      'jobmanager.rpc.address': 'elsewhere',
    };
    await putSecret(ns, 'store', {
      FLINK_PROPERTIES: linesOf({ ...others, ...taken }),
      SECRET: `${secret}\n`,
      PHRASE: AWKWARD_PASSWORD,
    });
    Object.assign(spec, {
      flinkVersion: '1.20',
      image: { ...spec.image, name: 'flink-s3:1.20.0' },
      envFrom: [{ secretRef: { name: 'store' } }],
      envVars: [
        { name: 'ENABLE_BUILT_IN_PLUGINS', value: 'flink-s3-fs-presto-1.20.0.jar' },
        { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
        { name: 'BUCKET', value: s3.bucket },
      ],
    });
    Object.assign(spec.flinkProperties, HOSTILE, {
      'execution.checkpointing.dir': 's3://${BUCKET}/checkpoints',
      's3.secret-key': '${SECRET}',
      'example.phrase': '${PHRASE}',
      'jobmanager.memory.heap.size': '256m',
      'taskmanager.memory.task.heap.size': '128m',
      'taskmanager.memory.managed.size': '32m',
    });
    spec.jobManager.leaseSeconds = 10;
  });
  const first = await counter.expectRunning('v1');
  expect(await configOf(counter)).toMatchObject({
    'example.phrase': AWKWARD_PASSWORD,
    'jobmanager.rpc.address': 'counter-jobmanager',
    'jobmanager.memory.heap.size': `${256 * 2 ** 20}b`,
  });
  expect(await expectHidden(counter, s3.accessKey, s3.secretKey, '#d: e')).toContain(
    'Spillway ignores execution.checkpointing.dir in FLINK_PROPERTIES',
  );

  await counter.killJobManager();
  await counter.restarted(first);
  expect(jobOf(await counter.expectRunning('v1')).fromSavepoint).toMatch(/^s3:.*\/\w{32}\/chk-\d+$/);
});

test('native: FLINK_PROPERTIES gives a job its guard, and a secret in it reaches no ConfigMap', async () => {
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await putSecret(ns, 'store', { phrase: AWKWARD_PASSWORD });
    const { 'taskmanager.numberOfTaskSlots': slots, ...properties } = spec.flinkProperties;
    spec.flinkProperties = {};
    spec.envVars = [
      { name: 'PHRASE', valueFrom: { secretKeyRef: { name: 'store', key: 'phrase' } } },
      { name: 'TASK_MANAGER_NUMBER_OF_TASK_SLOTS', value: slots },
      { name: 'FLINK_PROPERTIES', value: linesOf({ ...properties, 'example.phrase': '$PHRASE' }) },
    ];
    spec.nativeJobClusterJob = {
      jarFile: '/opt/flink/usrlib/counter.jar',
      jobManagerServiceAccount: 'flink',
    };
    delete spec.taskManager.replicas;
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
  });
  expect(jobOf(await counter.expectRunning('v1')).guard.store).toMatch(/^file:\/\/\/data\/checkpoints\//);
  expect(await configOf(counter)).toMatchObject({ 'example.phrase': AWKWARD_PASSWORD });
  expect(await counter.flink('/overview')).toMatchObject({ taskmanagers: 1, 'slots-total': 2 });
  await expectHidden(counter, '#d: e');
});

test("FlinkJob: a session's own settings hide no checkpoint, and fail none after a restore", async () => {
  const web = await serve((_, reply) => reply.end(COUNTER_JAR));
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    makeSession(spec);
    Object.assign(spec.flinkProperties, HOSTILE);
    spec.jobManager.leaseSeconds = 10;
  });
  await counter.create(flinkJob('counter', { jarUri: `${web.origin}/counter.jar`, args: counterArgs('v1') }));
  const first = await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  await counter.killJobManager();
  await counter.restarted(first);
  const job = jobOf(await counter.expectRunning('v1', 'JobRunning', 'FlinkJob'));
  // Flink 1.20 takes create-subdir from the session, so the guard had to look outside the job's folder.
  expect(job.fromSavepoint).toMatch(/\/checkpoints\/chk-\d+$/);
});

test('Detached: a ForSt job with no privileges is upgraded from a native savepoint, and each launch has its own high-availability folder', async () => {
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    setMode(spec, 'Detached');
    setHighAvailability(spec);
    spec.image.name = 'flink:2.1.0';
    spec.envVars = [{ name: 'SPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } }];
    Object.assign(spec.flinkProperties, { 'state.backend.type': 'forst', 'pipeline.name': 'in ${SPACE}' });
    const confined = { runAsUser: 9999, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
    for (const pod of [spec.jobManager, spec.taskManager, spec.job])
      pod.securityContext = { ...pod.securityContext, ...confined };
  });
  const first = await counter.expectRunning('v1');
  expect(await counter.activeJobs()).toMatchObject([{ name: `in ${counter.name}` }]);

  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.restarted(first);
  const second = await counter.expectRunning('v2');
  expect(jobOf(second).fromSavepoint).toContain('/savepoint-');
  expect((await counter.onVolume('ls /data/ha | grep -v job-result-store')).split('\n').sort()).toEqual(
    [first, second].map((each) => `${counter.name}.counter-${jobOf(each).id}`).sort(),
  );
});
