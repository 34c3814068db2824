// Upgrades that go wrong. Each ends with every record exactly once.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, startCounter, submitted, type Counter } from '../support/counter.ts';
import { startStage, type Stage } from '../support/stage.ts';

let stage: Stage;
beforeAll(async () => {
  stage = await startStage(['flink:1.20.0']);
});
afterEach(async () => {
  stage.proxy.intercept();
  await stage.restartOperator();
});
afterAll(() => stage?.stop());

const jobOf = (cluster: any) => cluster.status.components.job;

async function running(edit?: (spec: any) => void): Promise<Counter> {
  const counter = await startCounter(stage.kubeconfig, edit);
  await counter.reaches('JobRunning');
  await counter.expectExactlyOnce('v1');
  return counter;
}

test('with the operator killed after each of its writes, an upgrade takes one savepoint and submits one job', async () => {
  const counter = await running(({ job }) => Object.assign(job, submitted('Detached')));
  let kills = 0;
  let restarting = Promise.resolve();
  const crash = async () => {
    kills++;
    await stage.stopOperator('SIGKILL');
    await stage.restartOperator();
  };
  stage.proxy.intercept(({ method, path }) => {
    if (method === 'GET' || path.includes('dryRun') || path.includes('/events')) return undefined;
    return { type: 'before-reply', run: () => (restarting = restarting.then(crash)) };
  });
  await counter.edit({ job: { args: counterArgs('v2') } });
  const job = jobOf(await counter.reaches('JobRunning'));
  stage.proxy.intercept();
  await restarting;

  expect(kills).toBeGreaterThan(10);
  await counter.expectExactlyOnce('v2');
  expect(await counter.onVolume('ls /data/savepoints | wc -l')).toBe('1');
  expect((await counter.flink('/jobs/overview')).jobs).toMatchObject([{ jid: job.id, state: 'RUNNING' }]);
});

test('a savepoint that is impossible or fails leaves the job running, until the directory is mended', async () => {
  const counter = await running(({ job }) => delete job.savepointsDir);
  const pods = await counter.podIdentities();
  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.reaches('NoSavepointDirectory');
  await counter.edit({ job: { savepointsDir: '/tmp/savepoints' } });
  await counter.reaches('NoSavepointDirectory');

  await counter.edit({ job: { savepointsDir: 'nosuch://user:hunter2@bucket/savepoints' } });
  const failed = await counter.reaches('SavepointFailed');
  expect(conditionOf(failed, 'Ready').message).toContain('nosuch');
  expect(JSON.stringify([failed.status, await counter.events('counter', 'SavepointFailed')])).not.toContain(
    'hunter2',
  );
  await counter.expectExactlyOnce('v1', (await counter.verdictAfter('v1')).records + 100);
  expect(await counter.podIdentities()).toEqual(pods);

  await counter.edit({ job: { savepointsDir: 'file:///data/savepoints' } });
  await counter.reaches('JobRunning');
  await counter.expectExactlyOnce('v2');
});

test.each(['Application', 'Detached'] as const)(
  '%s: after an image that is missing and a main() that throws, the job resumes from the same savepoint',
  async (mode) => {
    const counter = await running(({ job }) => Object.assign(job, mode !== 'Application' && submitted(mode)));
    await counter.edit({ image: { name: 'flink:1.20.99', pullPolicy: 'Never' } });
    const waiting = await counter.reaches('PodTrouble');
    expect(conditionOf(waiting, 'Ready').message).toContain('cannot be pulled');

    await counter.edit({
      image: { name: 'flink:1.20.0' },
      job: { args: counterArgs('v2', '--fail-in-main') },
    });
    expect(conditionOf(await counter.reaches(['JobFailed', 'DeployFailed']), 'Stalled').message).toContain(
      'fail-in-main',
    );

    await counter.edit({ job: { args: counterArgs('v3') } });
    expect(jobOf(await counter.reaches('JobRunning')).fromSavepoint).toBe(jobOf(waiting).fromSavepoint);
    await counter.expectExactlyOnce('v3');
  },
);

test('a job that keeps failing, and one whose owner wants no savepoint, resume from their last checkpoints', async () => {
  const counter = await startCounter(stage.kubeconfig, ({ job, flinkProperties }) => {
    job.args = counterArgs('v1', '--rate', '50', '--fail-at', '500');
    Object.assign(flinkProperties, {
      'restart-strategy.type': 'fixed-delay',
      'restart-strategy.fixed-delay.attempts': '99',
      'restart-strategy.fixed-delay.delay': '10 min',
    });
  });
  await counter.expectExactlyOnce('v1');
  await counter.until('FlinkCluster', 'counter', (found) =>
    conditionOf(found, 'Ready').message.includes('RESTARTING'),
  );
  await counter.edit({ job: { args: counterArgs('v2') } });
  expect(jobOf(await counter.reaches('JobRunning')).fromSavepoint).toMatch(/chk-\d+/);
  await counter.expectExactlyOnce('v2');

  await counter.edit({ job: { args: counterArgs('v3'), takeSavepointOnUpgrade: false } });
  expect(jobOf(await counter.reaches('JobRunning')).fromSavepoint).toMatch(/chk-\d+/);
  await counter.expectExactlyOnce('v3');
  expect(await counter.onVolume('ls /data')).not.toContain('savepoints');
});

test('a lost JobManager stalls instead of rewinding; the remedy works, and does not rewind later upgrades', async () => {
  const counter = await running();
  await counter.gone('ConfigMap', 'counter-launch-permit');
  await counter.kubectl(['exec', 'counter-jobmanager-0', '--', 'sh', '-c', 'kill 1']).catch(() => undefined);
  const lost = await counter.reaches('JobLost');
  const folder = `/data/checkpoints/${jobOf(lost).id}`;
  expect(conditionOf(lost, 'Stalled').message).toContain(folder);
  await counter.until(
    'Pod',
    'counter-jobmanager-0',
    ({ status }) => status.containerStatuses[0].state.waiting?.reason === 'CreateContainerConfigError',
  );

  const checkpoint = await counter.onVolume(`dirname $(ls -v ${folder}/chk-*/_metadata | tail -n 1)`);
  await counter.edit({ job: { args: counterArgs('v2'), fromSavepoint: checkpoint } });
  await counter.reaches('JobRunning');
  await counter.expectExactlyOnce('v2');

  // Two edits in quick succession, with the old fromSavepoint still there.
  await counter.edit({ job: { args: counterArgs('v3') } });
  await counter.until('FlinkCluster', 'counter', (found) => jobOf(found).fromSavepoint !== checkpoint);
  await counter.edit({ job: { args: counterArgs('v4') } });
  await counter.reaches('JobRunning');
  await counter.expectExactlyOnce('v4');
});

test('a running job causes no writes for a minute, before or after an operator restart', async () => {
  const counter = await running();
  await counter.gone('ConfigMap', 'counter-launch-permit');
  await counter.events('counter', 'JobRunning');
  const since = stage.proxy.requests.length;
  const polls = () =>
    stage.proxy.requests.slice(since).filter(({ path }) => path.endsWith('/jobs/overview')).length;
  // Polls are a second apart, and then ten seconds apart.
  await waitFor('a minute of polls', () => polls() > 61, { timeoutMs: 300_000 });
  await stage.restartOperator([]);
  const before = polls();
  await waitFor('another minute of polls', () => polls() > before + 7, { timeoutMs: 300_000 });
  expect(stage.proxy.requests.slice(since).filter(({ method }) => method !== 'GET')).toEqual([]);
});
