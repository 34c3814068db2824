// Two operators over real Flink pods. The leader is frozen just as a request that must not be repeated leaves it.
import { beforeEach, expect, onTestFailed, test } from 'vitest';
import type { ApiServer } from '../../sandbox/api-server.ts';
import type { ProxiedRequest } from '../../sandbox/fault-proxy.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { COUNTER_JAR, counterArgs, makeSession, startCounter, type Counter } from '../support/counter.ts';
import { serve } from '../support/jars.ts';
import { isWrite, operatorForTest } from '../support/operators.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0'], ['--jar-hosts', '*,127.0.0.1']);
beforeEach(() => testbed.stopOperator());

const FLAGS = [
  '--leader-elect',
  '--lease-namespace',
  'default',
  '--lease-seconds',
  '20',
  '--poll-seconds',
  '1',
];

async function rivals() {
  const candidate = () => operatorForTest({ kubeconfig: testbed.kubeconfig } as ApiServer, FLAGS);
  const all = [await candidate()];
  onTestFailed(() =>
    console.error(all.flatMap(({ log }) => log.map((line) => JSON.stringify(line))).join('\n')),
  );
  await all[0]!.logged({ msg: 'started' });
  return {
    /** What any of them has had carried out. */
    done: (method: string, path: RegExp) =>
      all
        .flatMap(({ proxy }) => proxy.requests)
        .filter((each) => each.method === method && path.test(each.path) && each.status! < 300),
    /** The successor must see `work` through. The old leader is then woken, and must only exit. */
    freezingAt: async (method: string, path: RegExp, work: () => Promise<unknown>) => {
      const leader = all.at(-1)!;
      const successor = await candidate();
      all.push(successor);
      let frozenAt: ProxiedRequest | undefined;
      leader.proxy.intercept((request) => {
        if (frozenAt || request.method !== method || !path.test(request.path)) return undefined;
        frozenAt = request;
        process.kill(leader.pid, 'SIGSTOP');
        return undefined;
      });
      await work();
      await waitFor(`the answer to ${method} ${path}`, () => frozenAt?.status);
      expect(frozenAt!.status).toBeLessThan(300);
      await successor.logged({ msg: 'started' });

      const before = leader.proxy.requests.length;
      process.kill(leader.pid, 'SIGCONT');
      expect(await leader.exited).toBe(1);
      const late = leader.proxy.requests.slice(before).filter(isWrite);
      expect(late.filter((request) => !request.path.includes('/leases'))).toEqual([]);
    },
  };
}

const savepointsOf = async (counter: Counter) =>
  Number(await counter.onVolume('ls /data/savepoints | wc -l'));
const statesOf = async (counter: Counter) =>
  (await counter.flink('/jobs/overview')).jobs.map(({ state }) => state).sort();

test('a FlinkJob is submitted once, stopped once for an upgrade, and once for its deletion', async () => {
  const { freezingAt, done } = await rivals();
  const counter = await startCounter(testbed.kubeconfig, makeSession);
  const web = await serve((_, response) => response.end(COUNTER_JAR));
  const running = (label: string) => counter.expectRunning(label, 'JobRunning', 'FlinkJob');

  await freezingAt('POST', /\/jars\/.*\/run$/, async () => {
    await counter.create(flinkJob('counter', { jarUri: `${web.origin}/job.jar`, args: counterArgs('v1') }));
    await running('v1');
  });
  expect(await statesOf(counter)).toEqual(['RUNNING']);

  await freezingAt('POST', /\/stop$/, async () => {
    await counter.patch('FlinkJob', 'counter', { spec: { args: counterArgs('v2') } });
    await running('v2');
  });
  expect([await statesOf(counter), await savepointsOf(counter)]).toEqual([['FINISHED', 'RUNNING'], 1]);

  await freezingAt('POST', /\/stop$/, async () => {
    await counter.remove('FlinkJob', 'counter');
    await counter.gone('FlinkJob', 'counter', 300_000);
  });
  expect([await statesOf(counter), await savepointsOf(counter)]).toEqual([['FINISHED', 'FINISHED'], 2]);
  await counter.expectExactlyOnce('v2');
  expect([done('POST', /\/run$/).length, done('POST', /\/stop$/).length]).toEqual([2, 2]);
});

test("an Application cluster's pods are deleted once, and its job is stopped once", async () => {
  const { freezingAt, done } = await rivals();
  const counter = await startCounter(testbed.kubeconfig);
  await counter.expectRunning('v1');

  await freezingAt('DELETE', /\/(pods|statefulsets)\/counter-/, async () => {
    await counter.edit({ job: { args: counterArgs('v2') } });
    await counter.expectRunning('v2');
  });
  const deleted = done('DELETE', /\/statefulsets\//).map(({ path }) => path.split('/').at(-1)!);
  expect(deleted.sort((a, b) => (a < b ? -1 : 1))).toEqual(['counter-jobmanager', 'counter-taskmanager']);
  expect([done('POST', /\/stop$/).length, await savepointsOf(counter)]).toEqual([1, 1]);
  await counter.expectRunning('v2');
});
