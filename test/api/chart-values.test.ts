// What real Helm makes of values, with no cluster.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readExample } from '../../sandbox/counter/manifests.ts';
import { parseProperties } from '../../src/runtime/settings/properties.ts';
import { readEntries } from '../../src/runtime/settings/setting-entries.ts';
import { DEFAULT_SETTINGS } from '../../src/runtime/settings/settings.ts';
import { ALL_ENGINES, argumentsOf, CHART, helm, podOf, render } from '../support/helm.ts';

const find = (objects: any[], kind: string, name = 'spillway') =>
  objects.find((each) => each.kind === kind && each.metadata.name === name);

const grantsOf = ({ rules }: any): string[] =>
  rules
    .flatMap(({ apiGroups, resources, verbs }: any) =>
      resources.flatMap((resource: string) =>
        verbs.map((verb: string) => `${verb} ${apiGroups}/${resource}`),
      ),
    )
    .sort();

test.each([3, 4] as const)('Helm %i finds nothing to lint', async (major) => {
  const values = { engines: ALL_ENGINES, namespaces: ['a'], serviceMonitor: { enabled: true } };
  expect(await helm(undefined, ['lint', '--strict', CHART], { values, major })).toContain(
    '0 chart(s) failed',
  );
});

test.each([
  [{ namespace: ['a'] }, /'namespace' not allowed/],
  [{ engines: { storm: true } }, /engines.*'storm' not allowed/],
  [{ settings: { concurency: 2 } }, /settings.*'concurency' not allowed/],
  [{ settings: { 'http-port': 1 } }, /settings.*'http-port' not allowed/],
  [{ settings: { concurrency: 0 } }, /concurrency.*minimum/],
  [{ liveConfig: { settings: { 'jar-hosts': ['a'] } } }, /liveConfig.*'jar-hosts' not allowed/],
  [{ settings: { 'jar-hosts': ['https://registry.example.com'] } }, /jar-hosts.*does not match/],
  [{ settings: { 'hub-id': 'Prod_Hub' } }, /hub-id.*does not match/],
  [{ liveConfig: { selector: 'spillway.dev/config: live' } }, /selector.*does not match/],
  [{ namespaces: ['a,b'] }, /namespaces.*does not match/],
  [{ image: { repository: 'spillway:1' } }, /repository.*does not match/],
  [{ engines: { flink: false } }, /Every engine is off/],
  [{ role: 'hub', namespaces: ['a'] }, /A hub serves its whole API server/],
  [{ hub: { kubeconfigSecret: 'hub' } }, /need role=hub/],
  [{ apis: ['flink.apache.org'] }, /the optional APIs are apache-flink/],
  [{ flinkDefaults: { 'config.yaml': 'a: b' } }, /Add apache-flink to apis/],
  [{ apis: ['apache-flink'], flinkDefaults: { 'flink.yaml': '' } }, /'flink.yaml' not allowed/],
  [{ serviceAccount: { create: false } }, /name the account/],
])('%j is refused', async (values, message) => {
  await expect(render(values)).rejects.toThrow(message);
});

test("Kubernetes' own roles gain the kinds on request, but no write to a status", async () => {
  expect(JSON.stringify(await render({}))).not.toContain('aggregate-to');
  const objects = await render({ engines: ALL_ENGINES, rbac: { aggregate: true } });
  const [view, edit] = ['view', 'edit'].map((role) =>
    objects
      .filter(
        ({ metadata }) => metadata.labels?.[`rbac.authorization.k8s.io/aggregate-to-${role}`] === 'true',
      )
      .flatMap(grantsOf),
  );
  expect(view).toContain('list kafka.banzaicloud.io/kafkausers');
  expect(view.filter((grant) => !/^(get|list|watch) /.test(grant))).toEqual([]);
  expect(edit).toEqual(
    expect.arrayContaining([
      'create flinkoperator.k8s.io/flinkclusters',
      'patch flinkoperator.k8s.io/flinkclusters/scale',
      'delete spark.apache.org/sparkapplications',
      'create kafka.banzaicloud.io/kafkatopics',
    ]),
  );
  expect(edit.filter((grant) => grant.includes('status'))).toEqual([]);
});

test("Apache's Flink API brings its CRDs, and new defaults for it restart the operator", async () => {
  const crds = { install: true };
  const withDefaults = (text: string) =>
    render({ crds, apis: ['apache-flink'], flinkDefaults: { 'flink-conf.yaml': text } });
  const text = 's3.secret-key: {{ $(a) }} #b\n';
  const [plain, objects, changed] = await Promise.all([
    render({ crds }),
    withDefaults(text),
    withDefaults('a: b'),
  ]);
  expect(JSON.stringify(plain)).not.toContain('flink.apache.org');
  expect(find(objects, 'CustomResourceDefinition', 'flinkdeployments.flink.apache.org')).toBeDefined();
  const { metadata, data } = find(objects, 'Secret', 'spillway-flink-defaults');
  expect(atob(data['flink-conf.yaml'])).toBe(text);
  const [before, after] = [objects, changed].map((each) => find(each, 'Deployment').spec.template);
  const { args, volumeMounts } = before.spec.containers[0];
  const volume = before.spec.volumes.find(({ secret }: any) => secret?.secretName === metadata.name);
  const { mountPath } = volumeMounts.find(({ name }: any) => name === volume.name);
  expect(args).toEqual(expect.arrayContaining(['--apis=apache-flink', `--flink-defaults=${mountPath}`]));
  expect(before.metadata.annotations).not.toEqual(after.metadata.annotations);
});

test("users' values stay text", async () => {
  const odd = `$(HOME) {{ .Release.Name }} "a": 'b' #c\n- d \\n é`;
  const objects = await render(
    {
      namespaces: ['123', 'no'],
      image: { tag: '1.10', pullSecrets: ['null'] },
      settings: { 'cluster-domain': odd, 'jar-hosts': ['*.example.com', '10.0.0.0/8'] },
      podAnnotations: { note: odd },
      podLabels: { on: 'yes', 'app.kubernetes.io/name': 'not ours' },
      priorityClassName: 'off',
      jobAccounts: { flink: { name: '1e3', annotations: { note: odd } } },
    },
    '007',
  );
  expect(argumentsOf(objects)).toEqual(
    expect.arrayContaining([
      `--cluster-domain=$${odd}`,
      '--jar-hosts=*.example.com,10.0.0.0/8',
      '--guard-image=spillway:1.10',
      '--namespaces=123,no',
    ]),
  );
  expect(podOf(objects)).toMatchObject({
    metadata: { annotations: { note: odd }, labels: { on: 'yes', 'app.kubernetes.io/name': 'spillway' } },
    spec: { priorityClassName: 'off', imagePullSecrets: [{ name: 'null' }] },
  });
  expect(new Set(objects.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['007', '123', 'no']));
  expect(find(objects, 'ServiceAccount', '1e3').metadata.annotations.note).toBe(odd);
  expect(find(objects, 'RoleBinding', '1e3').subjects).toMatchObject([{ name: '1e3', namespace: '123' }]);
});

test('live settings reach the operator as they were given, and leave its pods alone', async () => {
  const settings = { namespaces: ['a', 'b'], 'deletion-seconds': 86_400, 'log-level': 'debug' };
  const objects = await render({ liveConfig: { settings } });
  const entries = parseProperties(find(objects, 'ConfigMap').data['live.properties'], 'live.properties');
  expect(readEntries(entries, [], DEFAULT_SETTINGS)).toEqual({
    values: { namespaces: ['a', 'b'], deletionSeconds: 86_400, logLevel: 'debug' },
    warnings: [],
  });
  expect(podOf(objects)).toEqual(podOf(await render({})));
});

test('the guard has the image of the operator, unless it is given another', async () => {
  const image = { repository: 'registry.example.com:5000/spillway', digest: `sha256:${'a'.repeat(64)}` };
  const objects = await render({ image });
  expect(podOf(objects).spec.containers[0].image).toBe(`${image.repository}@${image.digest}`);
  expect(argumentsOf(objects)).toContain(`--guard-image=${image.repository}@${image.digest}`);
  const flags = argumentsOf(await render({ settings: { 'guard-image': 'none' } }));
  expect(flags.filter((flag) => flag.includes('guard'))).toEqual(['--guard-image=none']);
});

test('rights that only some need are granted only to them', async () => {
  const clusterWide = async (values: object) =>
    (await render(values)).filter(({ kind }) => kind === 'ClusterRole').flatMap(grantsOf);
  const kafka = { engines: { kafka: true }, namespaces: ['a'] };
  expect(await clusterWide(kafka)).toEqual(['get /nodes']);
  expect(await clusterWide({ ...kafka, rbac: { readNodes: false } })).toEqual([]);
  expect((await clusterWide({})).join()).not.toMatch(/proxy|kafka|spark|\*/);
  expect(await clusterWide({ settings: { 'service-route': 'proxy' } })).toContain('get /services/proxy');
  const hub = await clusterWide({ role: 'hub', hub: { propagate: ['deployments.apps'] } });
  expect(hub).toEqual(expect.arrayContaining(['watch apps/deployments', 'update apps/deployments/status']));
  expect(hub.join()).not.toMatch(/secrets|pods|create apps/);
});

test.each(['flink', 'spark'])("the example of %s's account grants what the chart's does", async (engine) => {
  const objects = await render({ engines: ALL_ENGINES, jobAccounts: { namespaces: ['a'] } });
  const example = readExample(`${engine}/${engine}-account.yaml`);
  expect(grantsOf(find(example, 'Role', engine))).toEqual(grantsOf(find(objects, 'Role', engine)));
});

test("monitoring is optional, finds the operator's port, and has the alert rules", async () => {
  expect((await render({})).filter(({ apiVersion }) => apiVersion.startsWith('monitoring'))).toEqual([]);
  const on = { enabled: true, labels: { release: 'prometheus' } };
  const objects = await render({ serviceMonitor: on, prometheusRule: on });
  const [monitor, rule, service] = ['ServiceMonitor', 'PrometheusRule', 'Service'].map((kind) =>
    find(objects, kind),
  );
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(podOf(objects).metadata.labels).toMatchObject(service.spec.selector);
  expect(monitor.spec.endpoints).toMatchObject([{ port: service.spec.ports[0].name, honorLabels: true }]);
  expect(rule.spec).toEqual(parse(readFileSync(`${CHART}/files/alerts.yaml`, 'utf8')));
  for (const { metadata } of [monitor, rule]) expect(metadata.labels).toMatchObject(on.labels);
});
