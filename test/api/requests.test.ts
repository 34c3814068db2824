// What the operator does when its requests are throttled, refused, left hanging or answered in vain.
import { expect, test } from 'vitest';
import type { ProxiedRequest } from '../../sandbox/fault-proxy.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { sharedApiServer } from '../support/api-server.ts';
import { conditionOf } from '../support/conditions.ts';
import { flinkCluster } from '../support/manifests.ts';
import {
  createSettled,
  isWatchOf,
  isWrite,
  namespaceForTest,
  operatorForTest,
  settled,
} from '../support/operators.ts';

const server = sharedApiServer();

const createsChildOf = (name: string, { method, path, body }: ProxiedRequest) =>
  method === 'POST' && !path.includes('/events') && JSON.parse(body!).metadata.name.startsWith(`${name}-`);

test('a throttled write or watch is not repeated before Retry-After has passed', async () => {
  const ns = await namespaceForTest(server);
  const times = { write: [] as number[], watch: [] as number[] };
  const { log } = await operatorForTest(server, ['--namespaces', ns.name, '--engines=flink'], (request) => {
    const isThrottledWrite = request.method === 'POST' && request.path.includes('/configmaps');
    const tries = isThrottledWrite ? times.write : isWatchOf('ingresses')(request) ? times.watch : undefined;
    return tries?.push(performance.now()) === 1
      ? { type: 'answer', code: 429, retryAfterSeconds: 2 }
      : undefined;
  });

  await createSettled(ns, 'a');
  await waitFor('the second watch', () => times.watch.length > 1);
  // Timers may round down by a little.
  for (const [first, second] of Object.values(times)) expect(second - first).toBeGreaterThan(1950);
  expect(log.map(({ msg }) => msg)).not.toContain('pass failed; retrying');
});

test('requests share a few lasting connections', async () => {
  const ns = await namespaceForTest(server);
  const { proxy } = await operatorForTest(server, ['--namespaces', ns.name, '--concurrency', '2']);
  const names = Array.from({ length: 15 }, (_, i) => `c${i}`);
  for (const name of names) await ns.create(flinkCluster(name));
  for (const name of names) await settled(ns, name);

  const watches = proxy.requests.filter(({ isWatch }) => isWatch).length;
  expect(proxy.requests.filter(isWrite).length).toBeGreaterThan(100);
  // Each watch holds one. The first lists go out together, and the rest is two workers and the Events.
  expect(proxy.connections).toBeLessThanOrEqual(2 * watches + 6);
});

test.each(['prompt', 'held back'])(
  'with the reply to every new write lost and watches %s, each child is made once',
  async (watches) => {
    const ns = await namespaceForTest(server);
    await ns.create(flinkCluster('a'));
    const lost = new Set<string>();
    const { proxy } = await operatorForTest(server, ['--namespaces', ns.name], (request) => {
      if (request.isWatch && watches === 'held back' && !isWatchOf('flinkclusters')(request))
        return { type: 'hang' };
      const target = isWrite(request) && `${request.path} ${JSON.parse(request.body!).metadata?.name}`;
      if (!target || lost.has(target)) return undefined;
      lost.add(target);
      return { type: 'lose-reply' };
    });

    await settled(ns, 'a');
    const kinds = 'configmaps,services,statefulsets,controllerrevisions,networkpolicies';
    const children = (await ns.kubectl(['get', kinds, '-o', 'name'])).trim().split('\n');
    const created = proxy.requests.filter(
      (request) => createsChildOf('a', request) && request.status === 201,
    );
    expect([children.length, created.length]).toEqual([7, 7]);
    expect(proxy.requests.filter(({ method }) => method === 'DELETE' || method === 'PATCH')).toEqual([]);
  },
);

test('an object whose writes keep failing says so, holds up no other, and recovers by itself', async () => {
  const ns = await namespaceForTest(server);
  await ns.create(flinkCluster('broken'));
  const flags = ['--namespaces', ns.name, '--concurrency', '1'];
  const { proxy, logged } = await operatorForTest(server, flags, (request) =>
    createsChildOf('broken', request) ? { type: 'answer', code: 500 } : undefined,
  );

  const broken = await ns.reaches('broken', 'Retrying');
  expect(conditionOf(broken, 'Reconciling').message).toContain('injected 500');
  await logged({ level: 'warn', namespace: ns.name, name: 'broken', error: 'injected 500' });
  await createSettled(ns, 'sound');
  proxy.intercept();
  await settled(ns, 'broken');
});

test('a write that is never answered runs into its deadline, and frees its worker', async () => {
  const ns = await namespaceForTest(server);
  await ns.create(flinkCluster('stuck'));
  const flags = ['--namespaces', ns.name, '--concurrency', '1', '--request-seconds', '2'];
  const { logged } = await operatorForTest(server, flags, (request) =>
    createsChildOf('stuck', request) ? { type: 'hang' } : undefined,
  );

  await logged({ name: 'stuck', error: 'no complete answer within 2 s' });
  await createSettled(ns, 'sound');
});

test('Events that cannot be written are counted, and fail no pass', async () => {
  const ns = await namespaceForTest(server);
  const { metric } = await operatorForTest(
    server,
    ['--namespaces', ns.name, '--http-port', '0'],
    ({ path }) => (path.includes('/events') ? { type: 'answer', code: 403 } : undefined),
  );

  await createSettled(ns, 'a');
  await waitFor('a dropped Event', async () => (await metric('spillway_events_dropped_total')) > 0);
  expect(await metric('spillway_reconcile_total{kind="FlinkCluster",result="error"}')).toBe(0);
});
