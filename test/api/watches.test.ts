// How the operator's view of the cluster stays current when lists and watches go wrong.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { useApiServer } from '../support/api-server.ts';
import { flinkCluster } from '../support/manifests.ts';
import {
  createSettled,
  isDiscovery,
  isListOf,
  isWatchOf,
  isWrite,
  namespaceForTest,
  operatorForTest,
  settled,
} from '../support/operators.ts';

const server = useApiServer();

const versionIn = (path: string) => Number(/resourceVersion=(\d+)/.exec(path)?.[1]);

test('a long list is read in pages, and from the start again if a page has expired', async () => {
  const ns = await namespaceForTest(server);
  // Paused, so that each costs one write.
  const annotations = { 'spillway.dev/paused': 'true' };
  for (let i = 0; i < 260; i++) await ns.create(flinkCluster(`c${i}`, {}, { annotations }));
  let laterPages = 0;
  const { proxy } = await operatorForTest(server, ['--namespaces', ns.name], ({ path }) =>
    path.includes('continue=') && ++laterPages === 1 ? { type: 'answer', code: 410 } : undefined,
  );

  await waitFor('every status', async () => (await ns.list('FlinkCluster')).every(({ status }) => status), {
    intervalMs: 1000,
  });
  const pages = proxy.requests.filter(isListOf('flinkclusters'));
  expect(
    pages.map(({ path, status }) => `${path.includes('continue=') ? 'next' : 'first'} ${status}`),
  ).toEqual(['first 200', 'next 410', 'first 200', 'next 200']);
});

test('nothing is written until the children have been listed too', async () => {
  const ns = await namespaceForTest(server);
  await ns.create(flinkCluster('early'));
  const operator = await operatorForTest(server, ['--namespaces', ns.name], (request) =>
    isListOf('statefulsets')(request) ? { type: 'answer', code: 500 } : undefined,
  );
  const { proxy } = operator;
  await waitFor('the clusters to be listed', () => proxy.requests.some(isWatchOf('flinkclusters')));
  await waitFor('several tries', () => proxy.requests.filter(isListOf('statefulsets')).length >= 4);
  expect(proxy.requests.filter(isWrite)).toEqual([]);

  proxy.intercept();
  await settled(ns, 'early');
});

test('a bookmark moves a quiet watch forward, with no new list', async () => {
  const [ns, elsewhere] = [await namespaceForTest(server), await namespaceForTest(server)];
  const { proxy } = await operatorForTest(server, ['--namespaces', ns.name, '--watch-seconds', '5']);
  await waitFor('the watch', () => proxy.watches.open('/flinkclusters').length > 0);

  // No event tells the operator of this version.
  const { resourceVersion } = (await elsewhere.create(flinkCluster('unseen'))).metadata;
  await waitFor('a watch from the bookmark', () =>
    proxy.requests
      .filter(isWatchOf('flinkclusters'))
      .some(({ path }) => versionIn(path) >= Number(resourceVersion)),
  );
  expect(proxy.requests.filter(isListOf('flinkclusters'))).toHaveLength(1);
});

test('a cut watch resumes where it was, and misses nothing', async () => {
  const ns = await namespaceForTest(server);
  const { proxy } = await operatorForTest(server, ['--namespaces', ns.name]);
  await waitFor('the watch', () => proxy.watches.open('/flinkclusters').length > 0);

  proxy.watches.silence('/flinkclusters');
  await ns.create(flinkCluster('missed'));
  proxy.watches.cut('/flinkclusters');
  await settled(ns, 'missed');
  expect(proxy.requests.filter(isListOf('flinkclusters'))).toHaveLength(1);
});

test('after a 410, a new list reveals a deletion that no event told of', async () => {
  const ns = await namespaceForTest(server);
  const { proxy, log } = await operatorForTest(server, ['--namespaces', ns.name, '--engines=flink']);
  await createSettled(ns, 'a');
  const { uid } = (await ns.get('StatefulSet', 'a-jobmanager')).metadata;
  await waitFor('the watch', () => proxy.watches.open('/statefulsets').length > 0);

  proxy.watches.silence('/statefulsets');
  await ns.remove('StatefulSet', 'a-jobmanager');
  proxy.watches.inject(
    { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } },
    '/statefulsets',
  );
  await ns.until('StatefulSet', 'a-jobmanager', ({ metadata }) => metadata.uid !== uid);
  expect(proxy.requests.filter(isListOf('statefulsets'))).toHaveLength(2);
  expect(log.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('a watch that stalls silently is noticed and replaced', async () => {
  const ns = await namespaceForTest(server);
  const { proxy, logged } = await operatorForTest(server, ['--namespaces', ns.name, '--watch-seconds', '2']);
  await waitFor('a watch to silence', () => {
    proxy.watches.silence('/flinkclusters');
    return proxy.watches.open('/flinkclusters').length > 0;
  });

  await createSettled(ns, 'unheard');
  await logged({ level: 'warn', resource: 'flinkclusters', error: /no complete answer/ });
});

test('--namespaces confines every request, and a forbidden namespace holds up no other', async () => {
  const [managed, forbidden, foreign] = await Promise.all([1, 2, 3].map(() => namespaceForTest(server)));
  for (const ns of [foreign, forbidden]) await ns.create(flinkCluster('a'));
  const flags = ['--namespaces', `${forbidden.name},${managed.name}`, '--engines=flink', '--http-port=0'];
  const { proxy, readiness } = await operatorForTest(server, flags, ({ path }) =>
    path.includes(forbidden.name) ? { type: 'answer', code: 403 } : undefined,
  );

  await createSettled(managed, 'a');
  expect(await readiness(503)).toContain('flinkclusters: injected 403');
  proxy.intercept();
  await settled(forbidden, 'a');
  const reached = new Set(
    proxy.requests
      .filter((each) => !isDiscovery(each))
      .map(({ path }) => /\/namespaces\/([^/]+)\//.exec(path)?.[1]),
  );
  expect(reached).toEqual(new Set([managed.name, forbidden.name]));
  expect((await foreign.get('FlinkCluster', 'a')).status).toBeUndefined();
});

test('after the API server restarts, edits and repairs carry on, and nothing is made anew', async () => {
  const ns = await namespaceForTest(server);
  const { logged, readiness } = await operatorForTest(server, ['--namespaces', ns.name, '--http-port', '0']);
  await createSettled(ns, 'a');
  const uids = async () => (await ns.list('StatefulSet')).map(({ metadata }) => metadata.uid);
  const before = await uids();

  await server.restart();
  await logged({ msg: 'cannot watch; retrying' });
  await waitFor('an edit', () => ns.patch('FlinkCluster', 'a', { spec: { taskManager: { replicas: 7 } } }));
  await ns.remove('Service', 'a-jobmanager');
  await ns.until('StatefulSet', 'a-taskmanager', ({ spec }) => spec.replicas === 7);
  await ns.until('Service', 'a-jobmanager', Boolean);
  await readiness(200);
  expect(await uids()).toEqual(before);
});
