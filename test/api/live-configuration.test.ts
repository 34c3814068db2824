// The operator is reconfigured while it runs, as a service account that has only what each test grants it.
import { expect, test } from 'vitest';
import type { FaultRule } from '../../sandbox/fault-proxy.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { FINALIZER } from '../../src/runtime/controller/finalizer.ts';
import { accountForTest } from '../support/account.ts';
import { useApiServer } from '../support/api-server.ts';
import { mountForTest, reloadsOf } from '../support/live-settings.ts';
import { flinkCluster } from '../support/manifests.ts';
import type { Namespace } from '../support/namespace.ts';
import {
  createSettled,
  isDiscovery,
  isListOf,
  isWrite,
  namespaceForTest,
  operatorForTest,
  settled,
} from '../support/operators.ts';

const server = useApiServer('hub');

const JOB = { job: { jarFile: '/job.jar' } };

async function scene() {
  const { a, b, mount, account } = await accountForTest(server);
  async function start(flags: string[], rule?: FaultRule) {
    const asAccount = { ...server, kubeconfig: account.kubeconfig };
    const operator = await operatorForTest(asAccount, ['--engines', 'flink', ...flags], rule);
    const watchesIn = (ns: Namespace) => operator.proxy.watches.open(`/namespaces/${ns.name}/`).length;
    const unwatched = (ns: Namespace) => waitFor('its watches to end', () => watchesIn(ns) === 0);
    return { ...operator, ...reloadsOf(operator), unwatched };
  }
  return { a, b, mount, account, start };
}

async function createJob(ns: Namespace, name: string) {
  await ns.create(flinkCluster(name, JOB));
  await ns.until('StatefulSet', `${name}-taskmanager`, Boolean);
  expect((await settled(ns, name)).metadata.finalizers).toEqual([FINALIZER]);
}

async function childrenIn(ns: Namespace) {
  const lists = await Promise.all(['StatefulSet', 'Service', 'ConfigMap'].map((kind) => ns.list(kind)));
  return lists.flat().map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`);
}

test('a namespace is added through the file, left running when removed, and taken up again', async () => {
  const { a, b, mount, account, start } = await scene();
  await account.grant(b);
  const { applied, readiness, unwatched, proxy, metric } = await start([
    ...mount.flags,
    '--namespaces',
    a.name,
  ]);
  await readiness(200);

  await applied(() =>
    mount.swap(`\uFEFFspark.kubernetes.operator.watchedNamespaces=${a.name}, \\\r\n  ${b.name}\r\n`),
  );
  await createJob(b, 'job');
  const children = await childrenIn(b);

  // The key goes, so the flag holds again.
  await applied(() => mount.swap('# nothing\n'));
  await b.until('FlinkCluster', 'job', ({ metadata }) => !metadata.finalizers);
  await unwatched(b);
  expect(await childrenIn(b)).toEqual(children);
  expect(await metric('spillway_objects{kind="FlinkCluster",condition="Reconciling"}')).toBe(0);
  await b.create(flinkCluster('later'));
  await createSettled(a, 'marker');
  expect((await b.get('FlinkCluster', 'later')).status).toBeUndefined();

  await applied(() => mount.swap(`namespaces=${b.name},${a.name}`));
  await settled(b, 'later');
  await b.until('FlinkCluster', 'job', ({ metadata }) => metadata.finalizers);
  expect(await childrenIn(b)).toEqual(expect.arrayContaining(children));
  // The namespace that stayed was never disturbed.
  expect(proxy.requests.filter(isListOf(`${a.name}/flinkjobs`))).toHaveLength(1);
});

test('a change waits whole for RBAC that comes late, and then applies with the file unchanged', async () => {
  const { a, b, mount, account, start } = await scene();
  await mount.swap(`namespaces=${a.name}`);
  const { applied, rejected, isRejected, readiness, get, log } = await start(mount.flags);
  await readiness(200);
  await b.create(flinkCluster('waiting'));

  await rejected(() => mount.swap(`namespaces=${b.name}\nlog-level=error`));
  expect(await isRejected()).toBe(true);
  expect(log.filter(({ level }) => level === 'error')).toMatchObject([
    { error: expect.stringMatching(`cannot watch flinkclusters in namespace ${b.name}: .*forbidden`) },
  ]);
  expect([(await get('/readyz')).code, (await get('/healthz')).code]).toEqual([200, 200]);
  await createSettled(a, 'still-managed');
  await waitFor('a line at the old level', () => log.some(({ name }) => name === 'still-managed'));

  await applied(() => account.grant(b));
  await settled(b, 'waiting');
  expect(await isRejected()).toBe(false);
  await b.events('waiting', 'Creating');
  expect(log.filter(({ name }) => name === 'waiting')).toEqual([]);
});

test('a bad file changes nothing, and the next good one applies', async () => {
  const { a, b, mount, account, start } = await scene();
  await account.grant(b);
  await mount.swap(`namespaces=${a.name}`);
  const { applied, rejected, isRejected, readiness, logged, proxy } = await start(mount.flags);
  await readiness(200);

  for (const [line, error] of [
    ['note=\\u12', /live.properties:2: \\u needs four/],
    ['concurrency=0', /live.properties:2: concurrency is "0"/],
    ['namespaces:\n  - other', /live.properties:2: namespaces is empty/],
    ['export SPILLWAY_NAMESPACES=other', /live.properties:2: .* shell command/],
    ['colour=blue', /live.properties:2: there is no setting colour/],
    ['selector=team=a', /live.properties:2: selector is read only at start/],
  ] as const) {
    await rejected(() => mount.swap(`namespaces=${b.name}\n${line}`));
    await logged({ level: 'error', error });
  }
  await rejected(() => mount.swap(''));
  await logged({ level: 'error', error: /no longer set namespaces/ });
  await createSettled(a, 'still-managed');
  expect(proxy.requests.filter(({ path }) => path.includes(b.name))).toEqual([]);

  await applied(() => mount.swap(`namespaces=${b.name}\nrole=hub\nspark.logConf=true`));
  await createSettled(b, 'managed');
  expect(await isRejected()).toBe(false);
  await logged({ level: 'warn', msg: /role is ignored, as it is read only at start/ });
  await logged({ level: 'warn', msg: /spark.logConf is no setting/ });
});

test('nothing starts, and it is not ready, until the first load is good', async () => {
  const { a, mount, start } = await scene();
  const { rejected, readiness, get, proxy, logged } = await start([
    ...mount.flags,
    '--dynamic-config-interval=1',
  ]);
  await rejected();
  expect(await readiness(503)).toContain('live.properties is not there, and no namespaces are set');
  await mount.swap(`{"namespaces": ["${a.name}"]}`);
  await logged({ level: 'error', error: /this is JSON/ });
  expect(await readiness(503)).toMatch(/^live configuration: .*live.properties:1/);
  expect((await get('/healthz')).code).toBe(200);
  expect(proxy.requests).toEqual([]);

  await mount.swap(`namespaces=${a.name}`);
  await readiness(200);
  expect(proxy.requests.filter((each) => !isDiscovery(each) && !each.path.includes(a.name))).toEqual([]);
});

test('a pass under way when its namespace goes finishes on what it saw, and a deletion keeps its finalizer', async () => {
  const { a, b, mount, account, start } = await scene();
  await account.grant(b);
  await mount.swap(`namespaces=${a.name},${b.name}`);
  const { applied, proxy, logged, unwatched } = await start([...mount.flags, '--namespaces', a.name]);
  for (const name of ['busy', 'leaving']) await createJob(b, name);
  const children = await childrenIn(b);

  // Each pass of a job asks first whether its namespace is being deleted.
  let resume = () => {};
  const held = new Promise<undefined>((resolve) => (resume = () => resolve(undefined)));
  let isHeld = false;
  proxy.intercept(({ path }) => {
    if (!path.endsWith(`/namespaces/${b.name}`)) return undefined;
    isHeld = true;
    return held;
  });
  for (const name of ['busy', 'leaving'])
    await b.patch('FlinkCluster', name, { metadata: { labels: { a: 'b' } } });
  await waitFor('a pass to wait', () => isHeld);
  await applied(() => mount.swap());
  await unwatched(b);
  await b.remove('FlinkCluster', 'leaving');
  const from = proxy.requests.length;
  resume();

  await b.until('FlinkCluster', 'busy', ({ metadata }) => !metadata.finalizers);
  await logged({ name: 'leaving', msg: /left in the middle of its deletion/ });
  expect((await b.get('FlinkCluster', 'leaving')).metadata.finalizers).toEqual([FINALIZER]);
  expect(await childrenIn(b)).toEqual(children);
  const writes = proxy.requests.slice(from).filter(isWrite);
  expect(writes.filter(({ path }) => !/\/(flinkclusters|events)\b/.test(path))).toEqual([]);
});

test('a namespace whose RBAC went first is still let go, and the log names each finalizer left', async () => {
  const { a, b, mount, account, start } = await scene();
  await account.grant(b);
  await mount.swap(`namespaces=${a.name},${b.name}`);
  const { applied, logged, readiness, proxy } = await start(mount.flags);
  await createJob(b, 'job');
  await account.revoke(b);
  await waitFor(
    'the loss to show',
    () => (
      proxy.watches.cut(b.name),
      proxy.requests.some(({ status, isWatch }) => isWatch && status === 403)
    ),
  );
  await applied(() => mount.swap(`namespaces=${a.name}`));
  await logged({ namespace: b.name, name: 'job', msg: /cannot release it; .*spillway.dev\/orderly-stop/ });
  await readiness(200);
});

test('concurrency and intervals change for work that is already waiting', async () => {
  const { a, mount, start } = await scene();
  for (const name of ['x', 'y', 'z']) await a.create(flinkCluster(name));
  const flags = [...mount.flags, '--namespaces', a.name, '--concurrency', '1', '--request-seconds', '600'];
  const { applied, proxy, metric } = await start(flags, (request) =>
    isWrite(request) ? { type: 'hang' } : undefined,
  );
  const begun = () =>
    new Set(proxy.requests.filter(isWrite).map(({ body }) => /"cluster":"(.)"/.exec(body ?? '')?.[1]));
  await waitFor(
    'a full queue',
    async () => (await metric('spillway_queue_depth{kind="FlinkCluster"}')) === 3 && begun().size > 0,
  );
  expect(begun().size).toBe(1);

  await applied(() => mount.swap('concurrency=3\nwatch-seconds=3000'));
  await waitFor('three passes at once', () => begun().size === 3);
  proxy.watches.cut();
  await waitFor('a longer watch', () => proxy.requests.some(({ path }) => /timeoutSeconds=\d{4}/.test(path)));
});

test('labelled ConfigMaps are merged, refused while they disagree, and lifted when deleted', async () => {
  const { a, b, account, start } = await scene();
  await account.grant(b);
  const overrides = (name: string, data: object, labels: object = { live: 'yes' }) =>
    b.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels }, data });
  await overrides('first', { namespaces: b.name });
  await overrides('unlabelled', { concurrency: 'never read' }, {});
  const source = ['--dynamic-config-selector=live=yes', `--dynamic-config-namespace=${b.name}`];
  // An interval that outlasts the test, so that only the watch can tell of a change.
  const flags = [...source, '--dynamic-config-interval=3600', '--http-port=0', '--namespaces', a.name];
  const { applied, logged, proxy, unwatched } = await start(flags);
  await createSettled(b, 'managed');
  expect(proxy.requests.filter(({ path }) => path.includes(`/${a.name}/`))).toEqual([]);

  await overrides('second', { namespaces: `${a.name},${b.name}\n` });
  await logged({ level: 'error', error: /disagrees with namespaces in ConfigMap/ });
  await applied(() => b.remove('ConfigMap', 'first'));
  await createSettled(a, 'managed');
  await applied(() => b.patch('ConfigMap', 'second', { data: { namespaces: b.name } }));
  await unwatched(a);
  await overrides('from-file', { 'live.properties': `namespaces=${a.name}` });
  await logged({ level: 'error', error: /from-file: .* holds a whole file/ });
  await b.patch('ConfigMap', 'from-file', { data: null, binaryData: { namespaces: '//5hAA==' } });
  await logged({ level: 'error', error: /from-file: binaryData is not read/ });
  await b.remove('ConfigMap', 'from-file');
  await applied(() => b.remove('ConfigMap', 'second'));
  await createSettled(a, 'managed-again');
});

test('ConfigMaps that it may not read hold up the start, and are named on /readyz', async () => {
  const { a, b, account, start } = await scene();
  const source = ['--dynamic-config-selector=live=yes', `--dynamic-config-namespace=${b.name}`];
  const { get, readiness, proxy } = await start([...source, '--http-port=0', '--namespaces', a.name]);
  await waitFor('the cause', async () => /configmaps is forbidden/.test((await get('/readyz')).body));
  expect(proxy.requests.filter(({ path }) => path.includes(`/${a.name}/`))).toEqual([]);
  await account.grant(b);
  await readiness(200);
});

test('liveness fails once a watch has long had no answer, and recovers with it', async () => {
  const { a, mount, start } = await scene();
  const flags = [...mount.flags, '--namespaces', a.name, '--watch-seconds=1', '--request-seconds=2'];
  const { get, proxy } = await start(flags, ({ path }) => {
    if (path.includes('/flinkjobs')) return { type: 'hang' };
    return path.includes('/ingresses') ? { type: 'answer', code: 403 } : undefined;
  });
  const { body } = await waitFor('/healthz to fail', () =>
    get('/healthz').then((answer) => answer.code === 503 && answer),
  );
  expect(body).toContain(`the watch of flinkjobs in namespace ${a.name} has had no answer for 10 s`);
  expect(body).not.toContain('ingresses');
  proxy.intercept();
  await waitFor('/healthz to pass', async () => (await get('/healthz')).code === 200);
});

test('a standby follows the file, and takes over with what it holds by then', async () => {
  const [a, b, mount] = await Promise.all([
    namespaceForTest(server),
    namespaceForTest(server),
    mountForTest(),
  ]);
  const flags = [...mount.flags, '--namespaces', a.name, '--leader-elect', '--lease-namespace', a.name];
  const leader = await operatorForTest(server, flags);
  await leader.logged({ msg: 'started' });
  const standby = await operatorForTest(server, flags);
  await standby.readiness(200);
  await reloadsOf(standby).applied(() => mount.swap(`namespaces=${b.name}`));

  await leader.stop();
  await createSettled(b, 'managed');
  expect(standby.proxy.requests.filter(({ path }) => path.includes(`${a.name}/flink`))).toEqual([]);
});

test('a hub takes live settings too, but no list of namespaces', async () => {
  const mount = await mountForTest();
  const hub = await operatorForTest(server, [...mount.flags, '--role', 'hub']);
  const { applied, rejected } = reloadsOf(hub);
  await hub.readiness(200);
  await rejected(() => mount.swap('namespaces=a'));
  await hub.logged({ error: /do not go with --role hub/ });

  await applied(() => mount.swap('watch-seconds=3000\nconcurrency=2'));
  hub.proxy.watches.cut();
  await waitFor('a longer watch', () =>
    hub.proxy.requests.some(({ path }) => /\/works\?.*timeoutSeconds=\d{4}/.test(path)),
  );
});

// Last, as it manages what the tests above have left.
test('a list becomes all namespaces once RBAC allows, and all becomes a list again', async () => {
  const { a, b, mount, account, start } = await scene();
  const { applied, rejected, logged, readiness, proxy } = await start([
    ...mount.flags,
    '--namespaces',
    a.name,
  ]);
  await createJob(a, 'kept');
  const children = await childrenIn(a);
  await rejected(() => mount.swap('namespaces=*'));
  await logged({ error: /cannot watch flinkclusters in all namespaces/ });

  await applied(() => account.grantEverywhere());
  await createJob(b, 'dropped');
  await waitFor('only cluster-wide watches', () => proxy.watches.open('/namespaces/').length === 0);

  await applied(() => mount.swap(`namespaces=${a.name}`));
  await b.until('FlinkCluster', 'dropped', ({ metadata }) => !metadata.finalizers);
  await readiness(200);
  await waitFor('only its watches', () => proxy.watches.open().length === proxy.watches.open(a.name).length);
  expect(await childrenIn(a)).toEqual(children);
  expect(
    proxy.requests.filter(({ method, path }) => method === 'PATCH' && path.includes('/kept?')),
  ).toHaveLength(1);
  await a.remove('Service', 'kept-jobmanager');
  await a.until('Service', 'kept-jobmanager', Boolean);
});
