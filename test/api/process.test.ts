// The operator as whatever supervises it sees it: ports, probes, logs, signals and exit codes.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { sharedApiServer } from '../support/api-server.ts';
import { flinkCluster } from '../support/manifests.ts';
import {
  createSettled,
  isListOf,
  isWrite,
  namespaceForTest,
  operatorForTest,
  settled,
} from '../support/operators.ts';

const server = sharedApiServer();

/** The addresses on which a process listens, in the kernel's notation. */
function listenersOf(pid: number): string[] {
  const held = readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  return readdirSync(`/proc/${pid}/net`)
    .filter((name) => /^tcp6?$/.test(name))
    .flatMap((name) => readFileSync(`/proc/${pid}/net/${name}`, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === '0A' && held.includes(`socket:[${columns[9]}]`))
    .map((columns) => columns[1]);
}

test.runIf(process.platform === 'linux')(
  'it listens only when given a port, and then on loopback',
  async () => {
    const ns = await namespaceForTest(server);
    const quiet = await operatorForTest(server, ['--namespaces', ns.name]);
    const serving = await operatorForTest(server, ['--namespaces', ns.name, '--http-port', '0']);
    for (const operator of [quiet, serving]) await operator.logged({ msg: 'started' });

    expect(await waitFor('its sockets', () => listenersOf(quiet.pid))).toEqual([]);
    expect(await waitFor('its sockets', () => listenersOf(serving.pid))).toEqual([
      expect.stringMatching(/^0100007F:/),
    ]);
  },
);

test('a port that is taken ends it with the remedy', async () => {
  const first = await operatorForTest(server, ['--namespaces', 'default', '--http-port', '0']);
  const { port } = (await first.logged({ msg: 'listening' })).address as AddressInfo;
  const second = await operatorForTest(server, ['--namespaces', 'default', '--http-port', String(port)]);
  expect(await second.exited).toBe(1);
  expect(second.log).toMatchObject([
    { level: 'error', msg: expect.stringContaining('choose another with --http-port') },
  ]);
});

test('/metrics starts at zero, follows the objects, and names none', async () => {
  const ns = await namespaceForTest(server);
  const { get, metric, readiness, proxy } = await operatorForTest(server, [
    '--namespaces',
    ns.name,
    '--http-port',
    '0',
  ]);
  const passes = 'spillway_reconcile_total{kind="FlinkCluster",result="ok"}';
  const reconciling = 'spillway_objects{kind="FlinkCluster",condition="Reconciling"}';
  expect(await readiness(200)).toBe('ok\n');
  expect([await metric(passes), await metric(reconciling), await metric('spillway_leader')]).toEqual([
    0, 0, 1,
  ]);

  await createSettled(ns, 'measured');
  await ns.events('measured', 'Creating');
  await waitFor(
    'the cluster to count',
    async () => (await metric(reconciling)) === 1 && (await metric(passes)) > 0,
  );
  await waitFor('every create to count', async () => {
    const creates = proxy.requests.filter(({ method, status }) => method === 'POST' && status === 201);
    return (await metric('spillway_api_requests_total{method="POST",code="201"}')) === creates.length;
  });
  expect(await metric('process_resident_memory_bytes')).toBeGreaterThan(0);
  expect((await get('/metrics')).body).not.toContain('measured');
  expect((await get('/other')).code).toBe(404);

  await ns.remove('FlinkCluster', 'measured');
  await waitFor('the cluster to stop counting', async () => (await metric(reconciling)) === 0);
});

test('while the API server is away, at start or later, it is live but not ready, and then catches up', async () => {
  const ns = await namespaceForTest(server);
  const away = () => ({ type: 'drop' }) as const;
  const flags = ['--namespaces', ns.name, '--http-port', '0'];
  const { proxy, get, readiness, log } = await operatorForTest(server, flags, away);
  await ns.create(flinkCluster('before'));
  await waitFor('several tries', () => proxy.requests.filter(isListOf('flinkclusters')).length >= 5);
  expect(await get('/readyz')).toMatchObject({ code: 503, body: expect.stringContaining('flinkclusters: ') });
  expect(await get('/healthz')).toEqual({ code: 200, body: 'ok\n' });
  // The same failure is logged once, not at every try.
  expect(log.filter(({ resource }) => resource === 'flinkclusters').length).toBeLessThan(4);
  proxy.intercept();
  await settled(ns, 'before');
  await readiness(200);

  proxy.intercept(away);
  proxy.watches.cut();
  await ns.create(flinkCluster('during'));
  await readiness(503);
  expect((await get('/healthz')).code).toBe(200);
  proxy.intercept();
  await settled(ns, 'during');
  await readiness(200);
});

test('with its connections refused it keeps trying, and still exits 0 on SIGTERM', async () => {
  const proxy = await startFaultProxy(server.kubeconfig);
  proxy.intercept(() => ({ type: 'hang' }));
  // No listener either, so that only its own retries keep the process alive.
  const operator = startOperator(proxy.kubeconfig);
  onTestFinished(() => void operator.stop('SIGKILL'));
  await waitFor('a first request', () => proxy.requests.length > 0);
  await proxy.stop();

  await waitFor('a refused retry', () =>
    operator.log.some(({ error }) => /ECONNREFUSED/.test(String(error))),
  );
  expect(await operator.stop()).toBe(0);
});

test('every line of the log is JSON, names its object, and holds no secret', async () => {
  const ns = await namespaceForTest(server);
  const secret = 'correct-horse-battery';
  const body = JSON.stringify({ message: `cannot store ${secret}` });
  const operator = await operatorForTest(
    server,
    ['--namespaces', ns.name, '--log-level', 'debug'],
    (request) =>
      isWrite(request) && request.path.includes('/configmaps')
        ? { type: 'answer', code: 500, body }
        : undefined,
  );
  await ns.create(flinkCluster('a', { flinkProperties: { 's3.secret-key': secret } }));
  await operator.logged({ kind: 'FlinkCluster', namespace: ns.name, name: 'a', error: 'cannot store ***' });
  await operator.stop();

  for (const line of operator.log) {
    expect(line).toMatchObject({
      level: expect.stringMatching(/^(debug|info|warn|error)$/),
      time: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
      msg: expect.any(String),
    });
  }
  expect(JSON.stringify([operator.log, (await ns.get('FlinkCluster', 'a')).status])).not.toContain(secret);
});

test.each(['SIGTERM', 'SIGINT'] as const)(
  'on %s it finishes the pass under way, and exits 0',
  async (signal) => {
    const ns = await namespaceForTest(server);
    await ns.create(flinkCluster('a'));
    const operator = await operatorForTest(server, ['--namespaces', ns.name], async ({ method }) => {
      if (method !== 'PUT') return undefined;
      void operator.stop(signal);
      await operator.logged({ msg: 'stopping' });
      return undefined;
    });

    expect(await operator.exited).toBe(0);
    expect(operator.log.at(-1)?.msg).toBe('stopped');
    expect((await ns.list('Event')).map(({ reason }) => reason)).toContain('Creating');
  },
);

test('a request that hangs does not keep it from exiting', async () => {
  const ns = await namespaceForTest(server);
  await ns.create(flinkCluster('a'));
  // A deadline that outlasts the test.
  const flags = ['--namespaces', ns.name, '--request-seconds', '600'];
  const operator = await operatorForTest(server, flags, (request) =>
    isWrite(request) ? { type: 'hang' } : undefined,
  );
  await waitFor('a write', () => operator.proxy.requests.some(isWrite));
  expect(await operator.stop()).toBe(0);
});
