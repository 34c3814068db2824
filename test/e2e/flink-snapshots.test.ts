// FlinkStateSnapshots, the job commands and Apache's status fields, on real pods and real Flink.
import { expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { commandIn, planIn } from '../support/command-line.ts';
import { startCounterDeployment } from '../support/counter-deployment.ts';
import { COUNTER_JAR, counterArgs, type Counter } from '../support/counter.ts';
import { flinkSessionJob } from '../support/flink-session-job.ts';
import { flinkStateSnapshot } from '../support/flink-state-snapshot.ts';
import { serve } from '../support/jars.ts';
import { scrape } from '../support/scrape.ts';
import { useTestbed } from '../support/testbed.ts';

const [KIND, SESSION_JOB, SNAPSHOT] = ['FlinkDeployment', 'FlinkSessionJob', 'FlinkStateSnapshot'];
const FLAGS = ['--poll-seconds', '1', '--engines', 'flink', '--apis', 'apache-flink', '--http-port', '0'];

const testbed = useTestbed(['flink:1.20.0'], ['--jar-hosts', '127.0.0.1']);

function toolsFor(counter: Counter, reference: string) {
  onTestFinished(async () => {
    for (const kind of [SNAPSHOT, SESSION_JOB]) {
      for (const { metadata } of await counter.list(kind)) {
        await counter.remove(kind, metadata.name);
        await counter.patch(kind, metadata.name, { metadata: { finalizers: null } }).catch(() => undefined);
      }
    }
  });
  return {
    spillway: async (verb: string, ...flags: string[]) => {
      const { code, stdout, stderr } = await commandIn(counter, [verb, reference, '-o', 'json', ...flags]);
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    snapshot: async (name: string, spec: object) => {
      await counter.create(flinkStateSnapshot(name, 'counter', spec));
      const isFinal = ({ metadata }: any) =>
        /COMPLETED|FAILED|ABANDONED/.test(metadata.labels?.['snapshot.state']);
      return (await counter.until(SNAPSHOT, name, isFinal)).status;
    },
    remove: async (name: string) => {
      await counter.remove(SNAPSHOT, name);
      await counter.gone(SNAPSHOT, name);
    },
    exists: async (location: string) =>
      (await counter.onVolume(
        `test -e ${location.replace('file:', '')}/_metadata && echo yes || echo no`,
      )) === 'yes',
    recorded: (type: string) =>
      waitFor(`a snapshot of type ${type}`, async () => {
        const [found] = await counter.list(
          SNAPSHOT,
          `snapshot.trigger-type=${type},snapshot.state=COMPLETED`,
        );
        return found;
      }),
  };
}

test("a deployment's snapshots, commands and status", async () => {
  let manifest: any;
  const counter = await startCounterDeployment(testbed, {}, (_spec, _ns, made) => (manifest = made));
  const { spillway, snapshot, remove, exists, recorded } = toolsFor(counter, 'flinkdep/counter');
  const status = async () => (await counter.get(KIND, 'counter')).status;

  const onTheWayUp = new Set<string>();
  await counter.until(
    KIND,
    'counter',
    ({ status }) => onTheWayUp.add(status?.jobManagerDeploymentStatus) && status?.lifecycleState === 'STABLE',
    300_000,
  );
  // Airflow fails its task on either of the others.
  expect
    .soft([...onTheWayUp].filter((each) => /^(DEPLOYING|MISSING|ERROR)$/.test(each)))
    .toEqual(['DEPLOYING']);
  await counter.kubectl(['wait', 'flinkdep/counter', '--for=condition=Running']);
  const first = await status();
  const [{ jid }] = await counter.activeJobs();
  expect.soft(first).toMatchObject({
    jobStatus: { jobId: jid, state: 'RUNNING' },
    reconciliationStatus: {
      state: 'DEPLOYED',
      lastStableSpec: first.reconciliationStatus.lastReconciledSpec,
    },
    clusterInfo: { 'flink-version': '1.20.0' },
  });
  expect
    .soft(await counter.list('Pod', first.taskManager.labelSelector))
    .toHaveLength(first.taskManager.replicas);
  await counter.expectExactlyOnce('v1');

  // The operator dies before it hears that Flink has taken the request.
  let crash: Promise<void> | undefined;
  testbed.proxy.intercept(({ method, path }) =>
    method === 'POST' && path.endsWith('/savepoints')
      ? { type: 'before-reply', run: () => (crash ??= testbed.restartOperator(FLAGS, 'SIGKILL')) }
      : undefined,
  );
  const saved = await snapshot('saved', { savepoint: { path: 'file:///data/own', formatType: 'NATIVE' } });
  testbed.proxy.intercept();
  expect.soft([crash !== undefined, saved.state, saved.failures]).toEqual([true, 'COMPLETED', 0]);
  expect.soft(`file:${await counter.onVolume('ls -d /data/own/*')}`).toBe(saved.path);
  expect.soft(await snapshot('checkpoint', { checkpoint: {} })).toMatchObject({
    state: 'COMPLETED',
    path: expect.stringMatching(/\/chk-\d+$/),
  });
  expect
    .soft(await snapshot('failing', { savepoint: { path: 'nowhere://a/b' }, backoffLimit: 0 }))
    .toMatchObject({
      state: 'FAILED',
      error: expect.stringMatching(/file system|Hadoop/i),
    });
  expect.soft(await exists(saved.path)).toBe(true);
  await Promise.all(['saved', 'failing'].map(remove));
  expect.soft(await exists(saved.path)).toBe(false);

  const { location } = await spillway('savepoint');
  expect.soft((await recorded('MANUAL,snapshot.type=SAVEPOINT')).status.path).toBe(location);
  expect.soft((await spillway('status')).workloads).toMatchObject([
    {
      health: 'Ready',
      job: { id: jid, checkpoint: { state: 'Completed' }, savepoints: [{ path: location }] },
    },
  ]);
  expect
    .soft(Object.keys(await scrape({ log: testbed.log() }, /^spillway_flink_job_state/)))
    .toEqual([expect.stringMatching(/kind="FlinkDeployment.flink.apache.org".*state="Running"/)]);
  manifest.spec.job.args = counterArgs('v2');
  const plans = await planIn(counter, manifest, flinkStateSnapshot('planned', 'counter'));
  expect
    .soft(plans)
    .toMatchObject([
      { summary: 'savepoint, then restart' },
      { steps: ['Take a savepoint of FlinkDeployment counter'] },
    ]);

  const suspended = await spillway('suspend');
  expect.soft(await status()).toMatchObject({
    lifecycleState: 'SUSPENDED',
    jobStatus: { state: 'FINISHED', upgradeSavepointPath: suspended.location },
  });
  expect.soft((await recorded('UPGRADE')).status.path).toBe(suspended.location);
  expect.soft(await snapshot('late', {})).toMatchObject({ state: 'ABANDONED' });
  await counter.patch(KIND, 'counter', { spec: { job: { args: counterArgs('v2') } } });
  expect.soft(await spillway('resume')).toMatchObject({ location: suspended.location });
  await snapshot('in-use', { savepoint: { path: suspended.location, alreadyExists: true } });
  await remove('in-use');
  await counter.events('in-use', 'SavepointKept');
  expect.soft(await exists(suspended.location)).toBe(true);
  await counter.expectExactlyOnce('v2');

  const restored = await spillway('restore', '--latest', '--yes');
  expect.soft(await status()).toMatchObject({
    jobStatus: { jobId: restored.jobId, state: 'RUNNING', upgradeSavepointPath: restored.location },
  });
  await counter.expectRunning('v2', 'JobRunning', KIND);
  console.log(await counter.verdictAfter('v2'), await counter.kubectl(['get', 'flinkdep,flinksnp']));
});

test("a session job's snapshots and commands", async () => {
  const counter = await startCounterDeployment(testbed, { isSession: true });
  const { spillway, snapshot, remove, exists, recorded } = toolsFor(counter, 'sessionjob/counter');
  const web = await serve((_, response) => response.end(COUNTER_JAR));
  const job = { jarURI: `${web.origin}/job.jar`, args: counterArgs('v1'), upgradeMode: 'savepoint' };
  await counter.create(flinkSessionJob('counter', { deploymentName: 'counter', job }));
  await counter.reachesAs(SESSION_JOB, 'counter', 'JobRunning');

  const saved = await snapshot('saved', { jobReference: { kind: SESSION_JOB, name: 'counter' } });
  await counter.expectExactlyOnce('v1');
  expect.soft([saved.state, await exists(saved.path)]).toEqual(['COMPLETED', true]);
  await remove('saved');
  expect.soft(await exists(saved.path)).toBe(false);

  const { location } = await spillway('savepoint');
  expect.soft((await recorded('MANUAL')).status.path).toBe(location);
  const suspended = await spillway('suspend');
  expect.soft((await counter.get(SESSION_JOB, 'counter')).status).toMatchObject({
    lifecycleState: 'SUSPENDED',
    jobStatus: { upgradeSavepointPath: suspended.location },
  });
  expect.soft(await spillway('restore', '--from', suspended.location, '--yes')).toMatchObject({
    location: suspended.location,
  });
  await counter.expectRunning('v1', 'JobRunning', SESSION_JOB);
  console.log(await counter.verdictAfter('v1'), (await commandIn(counter, ['status'])).stdout);
});
