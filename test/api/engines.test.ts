// Which engines run, and what the runtime promises any of them. The made-up engine only reports that it ran.
import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { startFaultProxy, type FaultRule } from '../../sandbox/fault-proxy.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { CLI } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { APIS } from '../../src/apis/index.ts';
import { CONFIG_MAPS } from '../../src/kube/resources.ts';
import { planChildren } from '../../src/runtime/children/child-plan.ts';
import { ownedBy } from '../../src/runtime/children/ownership.ts';
import { ready, reconciling } from '../../src/schema/conditions.ts';
import { toCrd } from '../../src/schema/crd.ts';
import type { ResourceDefinition } from '../../src/schema/resource-definition.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { routeThroughApiServer } from '../../src/kube/service-route.ts';
import { DetectedApi } from '../../src/operator/detected-api.ts';
import { Controller } from '../../src/runtime/controller/controller.ts';
import type { Reconciler } from '../../src/runtime/controller/reconciler.ts';
import { EventRecorder } from '../../src/runtime/status/events.ts';
import { Metrics } from '../../src/runtime/telemetry/metrics.ts';
import { DEFAULT_SETTINGS } from '../../src/runtime/settings/settings.ts';
import { useApiServer } from '../support/api-server.ts';
import { flinkCluster } from '../support/manifests.ts';
import { namespaceForTest, operatorForTest } from '../support/operators.ts';
import { application, inState } from '../support/spark.ts';

const flinkOperatorApi = APIS.find(({ group }) => group === 'flinkoperator.k8s.io')!;
const server = useApiServer('none');

const apply = (object: object) =>
  waitFor('an apply', () =>
    kubectl(server.kubeconfig, ['apply', '-f', '-'], { input: JSON.stringify(object) }),
  );

async function engineForTest(
  group: string,
  overrides: Partial<Reconciler<any>> = {},
  rule?: FaultRule,
  more: Partial<ResourceDefinition> = {},
) {
  const resource = { apiVersion: `${group}.example.com/v1`, kind: 'Widget', plural: 'widgets' };
  const kind = {
    ...flinkOperatorApi.kinds[0]!.definition,
    resource,
    shortNames: [],
    privatePorts: undefined,
    ...more,
  } as ResourceDefinition;
  const passes: { isOverdue: boolean; at: number; deletedAt?: string }[] = [];
  const reconciler: Reconciler<any> = {
    definition: kind,
    sources: [],
    needsFinalizer: () => false,
    reconcile: async ({ metadata }, { isOverdue }) => {
      passes.push({ isOverdue, at: Date.now(), deletedAt: metadata.deletionTimestamp });
      const readiness = reconciling('Seen', 'It was seen');
      return { status: {}, readiness, findings: [], events: [], removeFinalizer: isOverdue };
    },
    ...overrides,
  };
  const proxy = await startFaultProxy(server.kubeconfig);
  proxy.intercept(rule);
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const access = await findAccess(proxy.kubeconfig, undefined);
  const client = new KubeClient(access, { timeoutMs: 30_000, signal: stop.signal });
  const lines: string[] = [];
  const log = pino({}, { write: (line) => void lines.push(line) });
  const metrics = new Metrics();
  const engine = new DetectedApi(
    {
      ...flinkOperatorApi,
      group: `${group}.example.com`,
      kinds: [{ ...flinkOperatorApi.kinds[0]!, definition: kind }],
      controllers: async (env) => [new Controller(reconciler, env)],
    },
    {
      client,
      log,
      metrics,
      route: routeThroughApiServer(client),
      isDirect: false,
      events: new EventRecorder(client, log, metrics),
      settings: { ...DEFAULT_SETTINGS, pollSeconds: 1 },
    },
  );
  const running = engine.run(stop.signal);
  onTestFinished(async () => {
    await engine.drain();
    stop.abort();
    await running;
    await proxy.stop();
  });
  const ours = toCrd(kind);
  return {
    engine,
    proxy,
    metrics,
    passes,
    ours,
    theirs: { ...ours, spec: { ...ours.spec, names: { ...ours.spec.names, categories: ['all'] } } },
    widget: { ...flinkCluster('a'), apiVersion: resource.apiVersion, kind: 'Widget' },
    logged: (text: string, times = 1) =>
      waitFor(text, () => lines.filter((line) => line.includes(text)).length >= times),
  };
}

test("an engine that nobody named runs only while its CRDs are Spillway's", async () => {
  const { engine, proxy, passes, ours, theirs, widget, logged } = await engineForTest('late');
  await logged('Widget has no CRD');
  await apply(theirs);
  await apply(widget);
  await logged("the CRD of Widget is not Spillway's");
  expect(engine.problems).toEqual([]);
  expect(new Set(proxy.requests.map(({ path }) => path))).toEqual(new Set(['/apis/late.example.com/v1']));

  await apply(ours);
  await waitFor('a pass', () => passes.length > 0);
  await waitFor('one watch', () => proxy.watches.open('/widgets').length === 1);

  await apply(theirs);
  await logged("the CRD of Widget is not Spillway's", 2);
  await waitFor('the watch to end', () => proxy.watches.open('/widgets').length === 0);
});

test('such an engine logs a missing permission, leaves the operator ready, and starts once it has it', async () => {
  const { engine, proxy, passes, ours, widget, logged } = await engineForTest('denied', {}, ({ path }) =>
    path.includes('/widgets') ? { type: 'answer', code: 403 } : undefined,
  );
  await apply(ours);
  await apply(widget);
  await logged('injected 403');
  expect(engine.problems).toEqual([]);
  proxy.intercept();
  await waitFor('a pass', () => passes.length > 0);
});

test('two kinds of one name in two groups each have their own switch, children and metrics', async () => {
  const ns = await namespaceForTest(server);
  const start = (group: string) =>
    engineForTest(group, {
      sources: [
        { resource: CONFIG_MAPS, ...ownedBy({ apiVersion: `${group}.example.com/v1`, kind: 'Widget' }) },
      ],
      async reconcile(widget, { children }) {
        // It prunes every other child that it takes for its own.
        const wanted = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: group } }];
        for (const action of planChildren(widget, children.of(widget), { wanted }))
          await children.perform(widget, action);
        const seen = children.of(widget).map(({ metadata }) => metadata.name);
        return {
          status: {},
          readiness: ready('ClusterReady', `${widget.metadata.generation}: ${seen.join()}`),
        };
      },
    });
  const [left, right] = [await start('left'), await start('right')];
  const reported = (group: string, message: string) =>
    waitFor(`${group} to report ${message}`, async () => {
      const path = 'jsonpath={.status.conditions[0].message}';
      return (await ns.kubectl(['get', `widgets.${group}.example.com`, 'a', '-o', path])) === message;
    });
  const inNamespace = ({ widget }: typeof left, spec = {}) => ({
    ...widget,
    metadata: { name: 'a', namespace: ns.name },
    spec: { ...widget.spec, ...spec },
  });

  await apply(left.ours);
  await apply(inNamespace(left));
  await reported('left', '1: left');
  await right.logged('Widget has no CRD');

  await apply(right.ours);
  await apply(inNamespace(right));
  await reported('right', '1: right');
  await apply(inNamespace(left, { flinkProperties: { edited: 'true' } }));
  await reported('left', '2: left');

  for (const [group, { proxy, metrics }] of Object.entries({ left, right })) {
    const kind = `Widget.${group}.example.com`;
    expect((await ns.get('ConfigMap', group)).metadata.labels).toEqual({ 'spillway.dev/owner-kind': kind });
    expect(proxy.requests.filter(({ method }) => method === 'DELETE')).toEqual([]);
    expect(await metrics.scrape()).toContain(`spillway_objects{kind="${kind}",condition="Ready"} 1`);
  }
});

test("a former operator's finalizer is removed, and any other stays", async () => {
  const { ours, widget, passes } = await engineForTest('adopted', {}, undefined, {
    foreignFinalizers: { pattern: /^former\.example\.com\// },
  });
  const finalizers = ['former.example.com/cleanup', 'backup.example.com/keep'];
  await apply(ours);
  await apply({ ...widget, metadata: { name: 'a', finalizers } });
  await waitFor('a pass', () => passes.length > 0);
  const path = 'jsonpath={.metadata.finalizers[*]}';
  expect(await kubectl(server.kubeconfig, ['get', 'widgets.adopted.example.com', 'a', '-o', path])).toBe(
    finalizers[1],
  );
});

test('a reconciler says how long its deletion may take, and gets a pass when that is up', async () => {
  const { passes, ours, widget } = await engineForTest('slow', {
    needsFinalizer: () => true,
    deletionSeconds: () => 3,
  });
  await apply(ours);
  await apply(widget);
  await waitFor('a pass', () => passes.length > 0);
  await kubectl(server.kubeconfig, ['delete', 'widgets.slow.example.com', 'a', '--timeout=30s']);
  const { isOverdue, at, deletedAt = '' } = passes.at(-1)!;
  expect(isOverdue).toBe(true);
  expect(at - Date.parse(deletedAt)).toBeGreaterThanOrEqual(3000);
});

test('an engine that is named says on /readyz that its CRDs are missing, until they come', async () => {
  const { readiness, get, logged } = await operatorForTest(server, [
    '--engines',
    'flink',
    '--http-port',
    '0',
  ]);
  await logged({ resource: 'flinkclusters', error: /does not serve this kind/ });
  expect(await get('/readyz')).toMatchObject({
    code: 503,
    body: expect.stringContaining('spillway install-crds'),
  });

  const printed = await run(process.execPath, [CLI, 'crds', '--role=member', '--engines=flink', '-ojson']);
  const crds = JSON.parse(printed);
  expect(crds.items.map(({ spec }: any) => spec.names.kind)).toEqual(['FlinkCluster', 'FlinkJob']);
  await apply(crds);
  await readiness(200);
});

test("Spark starts by itself, whether its CRDs come after the operator or before, and Flink's alone are enough", async () => {
  const install = async (engine: string) =>
    apply(
      JSON.parse(
        await run(process.execPath, [CLI, 'crds', '--role=member', `--engines=${engine}`, '-ojson']),
      ),
    );
  const flags = ['--http-port', '0', '--poll-seconds', '1'];
  const ns = await namespaceForTest(server);
  await install('flink');
  const first = await operatorForTest(server, flags);
  await first.logged({ engine: 'spark', msg: 'engine is off' });
  await first.readiness(200);

  await install('spark');
  await waitFor('the kind', () => ns.create(application('late')));
  await inState(ns, 'late', 'DriverRequested');
  await first.readiness(200);
  await first.stop();

  await ns.create(application('early'));
  const second = await operatorForTest(server, flags);
  await inState(ns, 'early', 'DriverRequested');
  await second.readiness(200);
});

test('an engine that does not exist is refused, with the names of those that do', async () => {
  const operator = await operatorForTest(server, ['--engines', 'flink,storm']);
  expect(await operator.exited).toBe(1);
  expect(JSON.stringify(operator.log)).toMatch(/--engines names ..storm.., but the engines are flink/);
});
