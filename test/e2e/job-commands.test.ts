// plan, savepoint, suspend, resume and restore, on real Flink pods: in a cluster of its own, and through a hub.
import { expect, test } from 'vitest';
import { counterWithLabel } from '../../sandbox/counter/manifests.ts';
import { commandIn, planIn, type Site } from '../support/command-line.ts';
import { COUNTER_JAR, counterArgs, jobOf, makeSession, startCounter } from '../support/counter.ts';
import { placeCounter, placeSessionJob, useFleetTestbed } from '../support/failover.ts';
import { serve } from '../support/jars.ts';
import type { Namespace } from '../support/namespace.ts';
import { flinkJob } from '../support/session-job.ts';

const testbed = useFleetTestbed();

interface Job {
  site: Site & Pick<Namespace, 'get'>;
  kind: string;
  /** Judges all output, once there is more of it. */
  verdict(): Promise<{ lost: number; duplicated: number; wrongTotals: number }>;
}

function commandsFor({ site, kind }: Job) {
  return async (verb: string, flags: string[] = [], options?: Parameters<typeof commandIn>[2]) => {
    const patience = ['--wait-seconds', '300', '--answer-seconds', '120'];
    const ended = await commandIn(
      site,
      [verb, `${kind}/counter`, '-o', 'json', ...patience, ...flags],
      options,
    );
    console.log(`${verb} ${flags.join(' ')}: exit ${ended.code}\n${ended.stderr}${ended.stdout}`);
    return { ...ended, ...JSON.parse(ended.stdout) };
  };
}

async function expectEveryCommandToWork(job: Job) {
  const spillway = commandsFor(job);
  const stored = () => job.site.get(job.kind, 'counter');
  const done = { code: 0, outcome: 'Done' };
  const first = jobOf(await stored());

  const saved = await spillway('savepoint');
  expect(saved).toMatchObject({ ...done, jobId: first.id, location: expect.stringContaining('/savepoint-') });
  const again = await spillway('savepoint');
  expect(again).toMatchObject({ ...done, location: jobOf(await stored()).savepointLocation });
  expect(again.location).not.toBe(saved.location);

  const suspended = await spillway('suspend');
  expect(suspended).toMatchObject({ ...done, location: jobOf(await stored()).restorePoint.path });
  expect(suspended.location).not.toBe(again.location);
  expect(await spillway('suspend')).toMatchObject({ code: 0, outcome: 'AlreadyDone' });

  const interrupt = { onProgress: (_: string, child: any) => child.killed || child.kill('SIGINT') };
  expect(await spillway('resume', [], interrupt)).toMatchObject({ code: 130, outcome: 'Pending' });
  expect(await spillway('resume')).toMatchObject({ code: 0, outcome: 'AlreadyDone' });
  const resumed = jobOf(await stored());
  expect(resumed).toMatchObject({ healthy: true, fromSavepoint: suspended.location });
  expect(await job.verdict()).toMatchObject({ lost: 0, duplicated: 0, wrongTotals: 0 });

  const restored = await spillway('restore', ['--from', saved.location, '--yes']);
  expect(restored).toMatchObject({ ...done, location: saved.location });
  expect(restored.stderr).toMatch(/repeat the output.*is suspended, with savepoint /s);
  const { spec } = await stored();
  expect(Object.keys(spec.job ?? spec).filter((key) => /restart$|suspend|cancel/.test(key))).toEqual([]);
  // It warned of this.
  const rewound = await job.verdict();
  expect([rewound.lost, rewound.wrongTotals, rewound.duplicated > 0]).toEqual([0, 0, true]);
  const repeated = await spillway('restore', ['--from', saved.location, '--yes']);
  expect([repeated.code, repeated.message]).toEqual([1, expect.stringContaining('--again')]);
}

async function standalone(kind: string, edit?: (spec: any) => void) {
  const counter = await startCounter(testbed.members.east.kubeconfig, edit);
  async function verdict(label = 'v1') {
    const { byLabel } = await counter.verdictAfter(label, 0);
    return counter.verdictAfter(label, (byLabel[label] ?? 0) + 100);
  }
  return { counter, job: { site: counter, kind, verdict } };
}

async function sessionJob() {
  const { port } = await serve((_, response) => response.end(COUNTER_JAR));
  return flinkJob('counter', { jarUri: `http://127.0.0.1:${port}/counter.jar`, args: counterArgs('v1') });
}

const withArgs = (job: any) => ({ ...job, spec: { ...job.spec, args: counterArgs('v2') } });

test('a FlinkCluster in a cluster of its own', async () => {
  const { counter, job } = await standalone('FlinkCluster');
  await counter.reaches('JobRunning');
  await expectEveryCommandToWork(job);
});

test('a FlinkJob through a hub', async () => {
  const manifest = await sessionJob();
  const counter = await placeSessionJob(testbed, manifest);
  await expectEveryCommandToWork({ site: counter.hub, kind: 'FlinkJob', verdict: counter.verdictAfter });
  expect(await commandIn(counter.east, ['suspend', 'fj/counter'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('run this against the hub'),
  });
  expect((await planIn(counter.hub, withArgs(manifest)))[0].summary).toBe('east: savepoint, then restart');
});

test('a savepoint that fails is reported and withdrawn, and an upgrade goes as planned', async () => {
  const { counter, job } = await standalone('FlinkCluster');
  const spillway = commandsFor(job);
  const first = jobOf(await counter.expectRunning('v1'));
  await counter.onVolume('touch /data/blocked');
  await counter.edit({ job: { savepointsDir: 'file:///data/blocked/savepoints' } });
  for (const verb of ['savepoint', 'suspend']) {
    const { code, message } = await spillway(verb);
    expect([code, message]).toEqual([1, expect.stringMatching(/savepoint failed.*has been withdrawn/s)]);
  }
  expect(jobOf(await counter.reaches('JobRunning')).id).toBe(first.id);

  const [upgraded] = counterWithLabel('v2');
  const [plan] = await planIn(counter, upgraded);
  console.log(JSON.stringify(plan));
  expect(plan.summary).toBe('savepoint, then restart');
  await counter.apply([upgraded]);
  const second = jobOf(await counter.expectRunning('v2'));
  expect(second.savepointHistory).toMatchObject([{ reason: 'update', location: second.fromSavepoint }]);
});

test('a FlinkCluster through a hub', async () => {
  const counter = await placeCounter(testbed);
  await expectEveryCommandToWork({ site: counter.hub, kind: 'FlinkCluster', verdict: counter.verdictAfter });
});

test('a FlinkJob in a cluster of its own', async () => {
  const manifest = await sessionJob();
  const { counter, job } = await standalone('FlinkJob', makeSession);
  await counter.apply([manifest]);
  await counter.reachesAs('FlinkJob', 'counter', 'JobRunning');
  expect((await commandIn(counter, ['savepoint', 'fc/counter'])).stderr).toContain('session cluster');
  await expectEveryCommandToWork(job);
  expect((await planIn(counter, withArgs(manifest)))[0].summary).toBe('savepoint, then restart');
});
