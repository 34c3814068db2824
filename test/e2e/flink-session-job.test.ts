// Apache's FlinkSessionJob, on real session clusters.
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { planIn } from '../support/command-line.ts';
import { conditionOf } from '../support/conditions.ts';
import { COUNTER_JAR, counterArgs, jobOf, type Counter } from '../support/counter.ts';
import { startCounterDeployment } from '../support/counter-deployment.ts';
import { flinkSessionJob } from '../support/flink-session-job.ts';
import { digestOf, serve } from '../support/jars.ts';
import { rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const KIND = 'FlinkSessionJob';
const PATIENCE_MS = 180_000;

const s3 = s3Manifests();
const testbed = useTestbed(['flink:1.20.0', s3.image], ['--jar-hosts', '*,127.0.0.1']);

async function submit(counter: Counter, job: object, flinkConfiguration: object = {}) {
  let evidence = '';
  onTestFailed(() => console.error(evidence));
  onTestFinished(async () => {
    for (const { metadata, status } of await counter.list(KIND)) {
      evidence += JSON.stringify(status);
      await counter.remove(KIND, metadata.name);
      await counter.patch(KIND, metadata.name, { metadata: { finalizers: null } }).catch(() => undefined);
    }
  });
  await counter.create(
    flinkSessionJob('counter', {
      deploymentName: 'counter',
      job: { args: counterArgs('v1'), ...job },
      flinkConfiguration,
    }),
  );
  return {
    edit: (spec: object) => counter.patch(KIND, 'counter', { spec }),
    async expectRunning(label: string) {
      const isSettled = ({ metadata, status }: any) =>
        status?.observedGeneration === metadata.generation &&
        status.conditions.some(
          ({ type, status: holds }: any) => /^(Ready|Stalled)$/.test(type) && holds === 'True',
        );
      const settled = await counter.until(KIND, 'counter', isSettled, PATIENCE_MS);
      expect(conditionOf(settled, 'Ready')).toMatchObject({ reason: 'JobRunning' });
      return counter.expectRunning(label, 'JobRunning', KIND);
    },
  };
}

test('on a native cluster, a job is upgraded, and outlives its JobManager and an edit of the cluster', async () => {
  const counter = await startCounterDeployment(testbed, { isSession: true });
  await counter.reaches('ClusterReady');
  expect.soft(await counter.list('Pod', 'component=taskmanager')).toEqual([]);

  let jar = COUNTER_JAR;
  const web = await serve(({ headers }, response) =>
    headers['x-token'] === 'hunter22' && jar.length > 0 ? response.end(jar) : response.writeHead(401).end(),
  );
  const job = await submit(
    counter,
    { jarURI: `${web.origin}/job.jar`, upgradeMode: 'savepoint' },
    {
      'kubernetes.operator.user.artifacts.http.header': 'X-Token:hunter22',
      'state.checkpoints.dir': 'file:///data/own',
      pipeline: { name: 'Shown name' },
    },
  );
  const first = await job.expectRunning('v1');
  expect.soft(first.status).toMatchObject({
    lifecycleState: 'STABLE',
    jobStatus: { state: 'RUNNING', jobName: 'Shown name' },
  });

  const { apiVersion, spec } = first;
  const edited = { ...spec, job: { ...spec.job, args: counterArgs('v2') } };
  const planned = await planIn(counter, {
    apiVersion,
    kind: KIND,
    metadata: { name: 'counter' },
    spec: edited,
  }).catch(String);
  expect.soft(planned).toMatchObject([{ summary: 'savepoint, then restart' }]);

  // An upgrade takes whatever is at the address by then.
  jar = rebuilt(COUNTER_JAR, 'two');
  await job.edit({ job: { args: counterArgs('v2') } });
  const second = await job.expectRunning('v2');
  expect.soft(jobOf(second)).toMatchObject({
    jarDigest: digestOf(jar),
    fromSavepoint: expect.stringMatching(/^file:\/data\/savepoints\/savepoint-/),
  });

  // From here on, only the kept copy of the jar is left.
  jar = Buffer.alloc(0);
  await counter.killJobManager();
  await counter.restarted(second);
  const recovered = await job.expectRunning('v2');
  expect
    .soft(jobOf(recovered).fromSavepoint)
    .toMatch(/\/data\/own\/.*flinksessionjob\/counter\/runs\/.*chk-\d+$/);

  await counter.edit({ flinkConfiguration: { 'heartbeat.timeout': '40000' } });
  await counter.restarted(recovered);
  const moved = await job.expectRunning('v2');
  expect.soft(jobOf(moved).fromSavepoint).toMatch(/savepoint-/);
  expect.soft(jobOf(moved).fromSavepoint).not.toBe(jobOf(second).fromSavepoint);
  expect
    .soft(JSON.stringify([moved.status, await counter.list('Event'), testbed.log()]))
    .not.toContain('hunter22');

  await counter.remove('FlinkDeployment', 'counter');
  await counter.reaches('DeletionBlocked');
  expect(await counter.activeJobs()).toHaveLength(1);
  await counter.remove(KIND, 'counter');
  await counter.gone('FlinkDeployment', 'counter');
  await counter.expectExactlyOnce('v2');
});

test("on a standalone cluster with high availability, a jar comes from S3, and then from the cluster's lib", async () => {
  const options = {
    isSession: true,
    mode: 'standalone',
    isHighlyAvailable: true,
    flinkConfiguration: s3.properties,
  } as const;
  const counter = await startCounterDeployment(testbed, options, async ({ podTemplate }, ns) => {
    const [main] = podTemplate.spec.containers;
    main.volumeMounts.push({ name: 'job', mountPath: '/opt/flink/lib/counter.jar', subPath: 'counter.jar' });
    main.env = [{ name: 'AWS_EC2_METADATA_DISABLED', value: 'true' }];
    for (const object of s3.manifests) await waitFor('a service account', () => ns.create(object));
  });
  await counter.reaches('ClusterReady');
  const stored = rebuilt(COUNTER_JAR, 'stored');
  await counter.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
  await counter.kubectl(
    ['exec', '-i', 's3', '--', 'sh', '-c', s3.putCommand('counter.jar')],
    stored.toString('base64'),
  );

  const job = await submit(counter, { jarURI: `s3://${s3.bucket}/counter.jar`, upgradeMode: 'last-state' });
  const first = await job.expectRunning('v1');
  expect.soft(jobOf(first).jarDigest).toBe(digestOf(stored));
  const { externalization } = await counter.flink(`/jobs/${jobOf(first).id}/checkpoints/config`);
  expect.soft(externalization).toEqual({ enabled: true, delete_on_cancellation: false });
  expect.soft(await counter.list('Job', 'spillway.dev/errand=jar')).toEqual([]);

  await job.edit({
    job: { jarURI: null, entryClass: 'dev.spillway.examples.Counter', args: counterArgs('v2') },
  });
  const second = await job.expectRunning('v2');
  expect.soft(jobOf(second).fromSavepoint).toMatch(/chk-\d+$/);

  // Flink brings the job back itself, and it must not be submitted beside that.
  await counter.killJobManager();
  await counter.restarted(second);
  expect(jobOf(await job.expectRunning('v2')).id).toBe(jobOf(second).id);
});
