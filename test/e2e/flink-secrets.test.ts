// Flink and the guard both use credentials that only Secrets hold.
import { expect, test } from 'vitest';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  makeSession,
  setMode,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { AWKWARD_PASSWORD, leaksOf, putSecret, secretKey } from '../support/flink-secrets.ts';
import { serve } from '../support/jars.ts';
import type { Namespace } from '../support/namespace.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const s3 = s3Manifests();
const testbed = useTestbed(['flink:1.20.0', 'flink-s3:1.20.0', s3.image], ['--jar-hosts', '127.0.0.1']);
const VARIABLE = 'variable-canary';
const LABEL = 'v1';

/** The access key is inline, and the secret key is in a Secret, with the line break that `echo` leaves. */
async function useS3(spec: any, ns: Namespace) {
  for (const object of s3.manifests) await waitFor('a service account', () => ns.create(object));
  await ns.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
  const { 's3.secret-key': secret, ...inline } = s3.properties;
  await putSecret(ns, 'store', { secret: `${secret}\n`, awkward: AWKWARD_PASSWORD });
  Object.assign(spec, {
    flinkVersion: '1.20',
    image: { ...spec.image, name: 'flink-s3:1.20.0' },
    envVars: [
      { name: 'ENABLE_BUILT_IN_PLUGINS', value: 'flink-s3-fs-presto-1.20.0.jar' },
      { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
      { name: 'DB_PASSWORD', value: `${VARIABLE}$$` },
    ],
    flinkPropertiesFrom: [
      secretKey('s3.secret-key', 'store', 'secret'),
      secretKey('example.phrase', 'store', 'awkward'),
    ],
  });
  Object.assign(spec.flinkProperties, inline, {
    'execution.checkpointing.dir': `s3://${s3.bucket}/checkpoints`,
  });
}

async function expectWholeAndHidden(counter: Counter, ...more: string[]) {
  // Flink does not take this key for a secret, so it shows what it has read.
  expect(await counter.flink('/jobmanager/config')).toContainEqual({
    key: 'example.phrase',
    value: AWKWARD_PASSWORD,
  });
  const [taskManager] = await counter.list('Pod', 'component=taskmanager');
  expect(await counter.kubectl(['exec', taskManager.metadata.name, '--', 'printenv', 'DB_PASSWORD'])).toBe(
    `${VARIABLE}$\n`,
  );

  const canaries = [s3.accessKey, s3.secretKey, VARIABLE, '#d: e', ...more];
  // The server's own pod lists its users.
  expect(await leaksOf(counter, ...canaries)).toEqual(['Pod s3']);
  const output = await counter.kubectl(['logs', '-l', 'cluster=counter', '--all-containers', '--tail=-1']);
  // The counter's main() prints its own arguments, one to a line.
  const logs = output.replace(/^argument-canary$/m, '');
  expect(logs).toContain('configuration property: s3.endpoint');
  for (const canary of canaries) expect(logs).not.toContain(canary);
}

test.each(['Application', 'Detached', 'native'] as const)(
  '%s: a job keeps its state on S3 through a crash, and no secret shows',
  async (mode) => {
    const isNative = mode === 'native';
    const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
      await useS3(spec, ns);
      if (!isNative) {
        setMode(spec, mode);
        spec.job.args = counterArgs(LABEL, '--db-password', 'argument-canary');
        return;
      }
      spec.nativeJobClusterJob = {
        jarFile: '/opt/flink/usrlib/counter.jar',
        jobManagerServiceAccount: 'flink',
      };
      spec.flinkProperties['containerized.taskmanager.env.API_TOKEN'] = 'argument-canary';
      delete spec.taskManager.replicas;
      for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
    });
    const first = await counter.expectRunning(LABEL);
    await expectWholeAndHidden(counter, 'argument-canary');

    // The last values serve while the Secret is away.
    await counter.remove('Secret', 'store');
    await counter.killJobManager();
    await counter.restarted(first);
    expect(jobOf(await counter.expectRunning(LABEL)).fromSavepoint).toMatch(/^s3:.*chk-\d+$/);
  },
);

test("a FlinkJob's guard uses its session's secrets", async () => {
  const web = await serve((_, reply) => reply.end(COUNTER_JAR));
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await useS3(spec, ns);
    makeSession(spec);
  });
  const jarUri = `${web.origin}/counter.jar?sig=address-canary`;
  await counter.create(
    flinkJob('counter', { jarUri, args: counterArgs(LABEL, '--db-password', 'argument-canary') }),
  );
  const job = await counter.expectRunning(LABEL, 'JobRunning', 'FlinkJob');
  expect(jobOf(job).guard.checkpoints).toMatch(/^s3:/);
  await expectWholeAndHidden(counter, 'address-canary', 'argument-canary');
});
