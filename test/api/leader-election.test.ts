import { expect, test } from 'vitest';
import type { ProxiedRequest } from '../../sandbox/fault-proxy.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { sharedApiServer } from '../support/api-server.ts';
import { flinkCluster } from '../support/manifests.ts';
import type { Namespace } from '../support/namespace.ts';
import {
  createSettled,
  isDiscovery,
  isWrite,
  namespaceForTest,
  operatorForTest,
  settled,
} from '../support/operators.ts';

const server = sharedApiServer();

const isForLease = ({ path }: ProxiedRequest) => path.includes('/leases');
const holderIn = async (ns: Namespace) => (await ns.get('Lease', 'spillway')).spec;

function candidate(ns: Namespace, leaseSeconds: number) {
  const lease = ['--leader-elect', '--lease-namespace', ns.name, '--lease-seconds', String(leaseSeconds)];
  return operatorForTest(server, ['--namespaces', ns.name, '--http-port', '0', ...lease]);
}

async function leaderAndStandby(ns: Namespace, leaseSeconds: number) {
  const leader = await candidate(ns, leaseSeconds);
  await leader.logged({ msg: 'started' });
  const standby = await candidate(ns, 15);
  await standby.readiness(200);
  return { leader, standby };
}

test('without the flag, no Lease is read or written', async () => {
  const ns = await namespaceForTest(server);
  const { proxy } = await operatorForTest(server, ['--namespaces', ns.name]);
  await createSettled(ns, 'a');
  expect(proxy.requests.filter(isForLease)).toEqual([]);
});

test('a standby only reads the Lease, and takes over when the leader gives it up', async () => {
  const ns = await namespaceForTest(server);
  // A term that outlasts the test, so that only a release can explain the hand-over.
  const { leader, standby } = await leaderAndStandby(ns, 600);
  await createSettled(ns, 'first');
  const before = await holderIn(ns);
  expect([await leader.metric('spillway_leader'), await standby.metric('spillway_leader')]).toEqual([1, 0]);
  expect(
    standby.proxy.requests.filter(
      (request) => isWrite(request) || !(isForLease(request) || isDiscovery(request)),
    ),
  ).toEqual([]);

  expect(await leader.stop()).toBe(0);
  await createSettled(ns, 'second');
  const after = await holderIn(ns);
  expect(after.holderIdentity).not.toBe(before.holderIdentity);
  expect(after.leaseTransitions).toBe(before.leaseTransitions + 1);
  expect(await standby.metric('spillway_leader')).toBe(1);
  expect(
    standby.proxy.requests.filter((request) => isWrite(request) && /"name":"first\b/.test(request.body!)),
  ).toEqual([]);
});

test('a leader frozen in the middle of a pass is replaced, and on waking exits without a write', async () => {
  const ns = await namespaceForTest(server);
  const { leader, standby } = await leaderAndStandby(ns, 8);
  leader.proxy.intercept(({ method, path }) =>
    method === 'POST' && path.includes('/configmaps')
      ? { type: 'before-reply', run: () => process.kill(leader.pid, 'SIGSTOP') }
      : undefined,
  );
  await ns.create(flinkCluster('a'));
  await standby.logged({ msg: 'started' });
  await settled(ns, 'a');
  const { holderIdentity } = await holderIn(ns);

  const sentBefore = leader.proxy.requests.length;
  process.kill(leader.pid, 'SIGCONT');
  expect(await leader.exited).toBe(1);
  await leader.logged({ level: 'error', msg: /^lost the lease/ });
  // A renewal that was under way may still go out, and its stale version is refused.
  const writes = leader.proxy.requests.slice(sentBefore).filter(isWrite);
  expect(writes.filter((request) => !isForLease(request))).toEqual([]);
  expect((await holderIn(ns)).holderIdentity).toBe(holderIdentity);
});

test('a leader that cannot renew has stopped writing before its successor starts', async () => {
  const ns = await namespaceForTest(server);
  const { leader, standby } = await leaderAndStandby(ns, 8);
  const writers: string[] = [];
  // Its writes fail, so it keeps trying for as long as it may.
  leader.proxy.intercept((request) => {
    if (isForLease(request)) return { type: 'hang' };
    if (!isWrite(request)) return undefined;
    writers.push('leader');
    return { type: 'answer', code: 429, retryAfterSeconds: 1 };
  });
  standby.proxy.intercept((request) => {
    if (isWrite(request)) writers.push('standby');
    return undefined;
  });

  await createSettled(ns, 'a');
  expect(await leader.exited).toBe(1);
  expect(writers.join(' ')).toMatch(/^(leader )+standby( standby)*$/);
});

test('a candidate that may not read the Lease stays up, unready, until it may', async () => {
  const ns = await namespaceForTest(server);
  const flags = ['--namespaces', ns.name, '--http-port', '0', '--leader-elect', '--lease-namespace', ns.name];
  const { proxy, get } = await operatorForTest(server, flags, () => ({ type: 'answer', code: 403 }));
  await waitFor('the refusal to show', async () => (await get('/readyz')).body === 'lease: injected 403\n');
  expect(proxy.requests.filter((request) => !isForLease(request) && !isDiscovery(request))).toEqual([]);

  proxy.intercept();
  await createSettled(ns, 'a');
});
