import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { referencesOf } from '../../../engines/flink/model/pod-needs.ts';
import { admit } from '../../../manifests/admit.ts';
import { formatPath } from '../../../schema/finding.ts';
import { flinkDeploymentKind } from './index.ts';
import { parseMib } from './resources.ts';
import { toModel } from './to-model.ts';

const { definition, interpreter } = flinkDeploymentKind;
const MAIN = 'flink-main-container';
const withMain = (container: object, spec: object = {}) => ({
  spec: { containers: [{ name: MAIN, ...container }], ...spec },
});
const sized = (more: object) => ({ resource: { memory: '2048m' }, ...more });
const namesOf = (items: any[] = []) => items.map(({ name }) => name);

function render(spec: object) {
  const children: any[] = definition.render(flinkDeployment('orders', spec));
  const find = (name: string) => children.findLast(({ metadata }) => metadata.name === name);
  const { data } = find('flink-config-orders');
  const lines: string[] = data['flink-conf.yaml'].split('\n');
  return {
    data,
    properties: Object.fromEntries(lines.map((line) => line.split(/: (.*)/))),
    jobManager: find('orders').spec.template,
    taskManager:
      find('orders-taskmanager')?.spec.template ??
      JSON.parse(find('pod-template-orders').data['taskmanager-pod-template.yaml']),
  };
}

const findingsOf = (spec: object) =>
  admit(definition, flinkDeployment('orders', spec)).findings.map(
    ({ severity, path }) => `${severity} ${formatPath(path)}`,
  );

describe('templates', () => {
  const podTemplate = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'template' },
    ...withMain({ env: [{ name: 'A', value: 'shared' }] }),
  };
  const taskManager = sized({ podTemplate: withMain({ env: [{ name: 'B' }, { name: 'A', value: 'own' }] }) });

  test.each([
    [
      false,
      [
        { name: 'B', value: 'shared' },
        { name: 'A', value: 'own' },
      ],
    ],
    [true, [{ name: 'A', value: 'own' }, { name: 'B' }]],
  ])('with merge-arrays-by-name %s', (byName, env) => {
    const flinkConfiguration = { 'kubernetes.operator.pod-template.merge-arrays-by-name': byName };
    const { metadata, spec } = render({ podTemplate, taskManager, flinkConfiguration }).taskManager;
    expect(spec.containers[0].env).toEqual(env);
    expect(metadata.name).toBeUndefined();
  });

  test('keep their probes and other containers as written, and only the JobManager gains a probe', () => {
    const [livenessProbe, agent] = [{ exec: { command: ['true'] } }, { name: 'agent', image: 'agent:1' }];
    const pods = render({ podTemplate: withMain({ livenessProbe }, { initContainers: [agent] }) });
    const [[jobManager], [taskManager]] = [pods.jobManager.spec.containers, pods.taskManager.spec.containers];
    expect(jobManager.startupProbe.httpGet).toEqual({ path: '/config', port: 'rest' });
    expect([taskManager.startupProbe, taskManager.readinessProbe]).toEqual([undefined, undefined]);
    expect(taskManager.livenessProbe).toEqual(livenessProbe);
    expect(pods.taskManager.spec.initContainers).toEqual([agent]);
  });

  test("only connect to a JobManager's REST port if it has TLS", () => {
    const { jobManager } = render({ flinkConfiguration: { 'security.ssl.rest.enabled': true } });
    expect(jobManager.spec.containers[0].startupProbe.tcpSocket).toEqual({ port: 'rest' });
  });

  test('name the images if nothing else does', () => {
    const [podTemplate, own] = [withMain({ image: 'job:1' }), withMain({ image: 'gpu:1' })];
    const spec = { mode: 'native', image: undefined, podTemplate, taskManager: sized({ podTemplate: own }) };
    const { jobManager, taskManager, properties } = render(spec);
    expect([jobManager, taskManager].map((pod) => pod.spec.containers[0].image)).toEqual(['job:1', 'gpu:1']);
    expect(properties['kubernetes.container.image.ref']).toBeUndefined();
    expect(findingsOf(spec)).toEqual([]);
  });

  test("lose a port that repeats Flink's", () => {
    const jobManager = sized({ podTemplate: withMain({ ports: [{ name: 'web', containerPort: 8081 }] }) });
    expect(namesOf(render({ jobManager }).jobManager.spec.containers[0].ports)).toEqual([
      'blobserver',
      'jobmanager-rpc',
      'rest',
    ]);
    expect(findingsOf({ jobManager })).toEqual([
      'ignored spec.jobManager.podTemplate.spec.containers[0].ports[0]',
    ]);
  });
});

describe("Flink's keys", () => {
  const flinkConfiguration = {
    kubernetes: {
      taskmanager: {
        labels: { team: 'data' },
        annotations: "role:'arn:aws:iam::1:role/a'",
        'node-selector': 'pool:flink',
        tolerations: 'key:spot,operator:Exists,tolerationSeconds:60',
        'service-account': 'worker',
      },
      secrets: 'tls:/tls',
      'env.secretKeyRef': 'env:USER,secret:login,key:user',
      'container.image.pull-secrets': ['registry'],
      'hadoop.conf.config-map.name': 'hadoop',
    },
    'containerized.taskmanager.env.ROLE': 'worker',
    'security.kerberos.login': { keytab: '/keys/job.keytab', principal: 'job' },
  };

  test('shape the pods that Spillway makes', () => {
    const { jobManager, taskManager, properties } = render({ flinkConfiguration });
    expect(taskManager).toMatchObject({
      metadata: { labels: { team: 'data' }, annotations: { role: 'arn:aws:iam::1:role/a' } },
      spec: {
        nodeSelector: { pool: 'flink' },
        tolerations: [{ key: 'spot', operator: 'Exists', tolerationSeconds: 60 }],
        imagePullSecrets: [{ name: 'registry' }],
        serviceAccountName: 'worker',
      },
    });
    expect(namesOf(taskManager.spec.containers[0].env)).toEqual(['ROLE', 'USER', 'HADOOP_CONF_DIR']);
    expect(taskManager.spec.containers[0].volumeMounts.map(({ mountPath }: any) => mountPath)).toEqual([
      '/tls',
      '/opt/hadoop/conf',
      '/opt/kerberos/kerberos-keytab',
      '/opt/flink/conf',
    ]);
    expect(properties['security.kerberos.login.keytab']).toBe('/opt/kerberos/kerberos-keytab/job.keytab');
    expect(jobManager.spec).toMatchObject({ serviceAccountName: 'flink', nodeSelector: undefined });
  });

  test("are left to Flink in a native TaskManager's template", () => {
    const { jobManager, taskManager, properties } = render({ mode: 'native', flinkConfiguration });
    expect(JSON.stringify(taskManager)).not.toMatch(/spot|registry|tls|login|hadoop|ROLE|kerberos/);
    expect(namesOf(jobManager.spec.volumes)).toContain('tls-volume');
    expect(properties).toMatchObject({
      'kubernetes.secrets': 'tls:/tls',
      'kubernetes.taskmanager.service-account': 'worker',
    });
  });

  test.each(['native', 'standalone'])('name objects that the preflight and a hub find in %s mode', (mode) => {
    const deployment = flinkDeployment('orders', { mode, flinkConfiguration });
    const references = referencesOf(toModel(deployment, deployment.spec));
    expect(
      ['tls', 'login', 'hadoop', 'worker'].map(
        (name) => references.find((each) => each.name === name)?.field,
      ),
    ).toEqual(
      ['secrets', 'env.secretKeyRef', 'hadoop.conf.config-map.name', 'taskmanager.service-account'].map(
        (key) => `spec.flinkConfiguration["kubernetes.${key}"]`,
      ),
    );
    expect(new Set(namesOf(interpreter!.dependencies!(deployment)))).toEqual(
      new Set(['tls', 'login', 'registry', 'hadoop', 'kerberos-keytab-orders', 'flink', 'worker']),
    );
  });

  test("add no volume for Kerberos' files if the pods have them", () => {
    const own = {
      'kubernetes.secrets': 'keys:/keys',
      'security.kerberos.login': flinkConfiguration['security.kerberos.login'],
    };
    expect(render({ mode: 'native', flinkConfiguration: own }).properties).toMatchObject({
      'kubernetes.decorator.kerberos-mount.enabled': 'false',
      'security.kerberos.login.keytab': '/keys/job.keytab',
    });
    expect(findingsOf({ flinkConfiguration: own })).toEqual([]);
  });

  test("put only a standalone JobManager on the host's network", () => {
    const own = { flinkConfiguration: { 'kubernetes.hostnetwork.enabled': true } };
    expect(render(own).jobManager.spec).toMatchObject({
      hostNetwork: true,
      dnsPolicy: 'ClusterFirstWithHostNet',
    });
    expect(render({ ...own, mode: 'native' }).properties['kubernetes.hostnetwork.enabled']).toBeUndefined();
  });

  test.each([
    ['kubernetes.jobmanager.lables', 'a:b', 'ignored'],
    ['kubernetes.pod-template-file.default', '/pod.yaml', 'ignored'],
    ['kubernetes.taskmanager.entrypoint.args', '-Da=b', 'ignored'],
    ['kubernetes.container.image', 'other', 'ignored'],
    ['pipeline.jars', 'local:///other.jar', 'ignored'],
    ['containerized.heap-cutoff-ratio', '0.2', 'ignored'],
    ['taskmanager.memory.process.size', '4g', 'ignored'],
    ['taskmanager.memory.process.size', '2 gb', undefined],
    ['kubernetes.jobmanager.labels', 'a=b', 'invalid'],
    ['kubernetes.env.secretKeyRef', 'env:A,secret:b', 'invalid'],
    ['kubernetes.taskmanager.memory.limit-factor', '0.5', 'invalid'],
  ])('%s: %s is %s', (key, value, severity) => {
    expect(findingsOf({ flinkConfiguration: { [key]: value } })).toEqual(
      severity ? [`${severity} spec.flinkConfiguration["${key}"]`] : [],
    );
  });
});

test("what Flink's client overwrites in a template is reported, unless it is the same", () => {
  const resources = { limits: { memory: '2Gi', cpu: 4, 'nvidia.com/gpu': 1 } };
  const podTemplate = withMain(
    { image: 'other', command: ['/docker-entrypoint.sh'], args: ['x'], resources },
    { serviceAccount: 'other' },
  );
  expect(findingsOf({ podTemplate })).toEqual(
    ['containers[0].image', 'containers[0].args', 'serviceAccount', 'containers[0].resources.limits.cpu'].map(
      (field) => `ignored spec.podTemplate.spec.${field}`,
    ),
  );
  expect(render({ podTemplate }).taskManager.spec.containers[0]).toMatchObject({
    image: 'flink:1.20.0',
    resources: { limits: { cpu: '1', 'nvidia.com/gpu': 1 } },
  });
});

describe('sizes', () => {
  test.each([
    ['2048m', 2048],
    ['1G', 1024],
    ['2 gb', 2048],
    ['2Gi', 2048],
    ['2 GiB', 2048],
    ['much', undefined],
  ])('%s is %s MiB', (size, mib) => expect(parseMib(size)).toBe(mib));

  test.each([
    [
      { resource: { cpu: 0.1, memory: '1g' } },
      { 'kubernetes.taskmanager': { 'cpu.limit-factor': 3, 'memory.limit-factor': 1.5 } },
      '100m 1024Mi 300m 1536Mi 1024m',
    ],
    [
      { resources: { requests: { cpu: '500m', memory: '1536m' }, limits: { cpu: 2, memory: '2Gi' } } },
      {},
      '500m 1536Mi 2 2048Mi 1536m',
    ],
    [{}, { taskmanager: { 'memory.process.size': '3g', numberOfTaskSlots: 4 } }, '4 3072Mi 4 3072Mi 3g'],
    // Flink's own stock sizes, of 1728 MiB for the process and 1280 within it.
    [{}, { 'taskmanager.memory.flink.size': '1280m' }, '1 1728Mi 1 1728Mi undefined'],
  ])('%j with %j', (taskManager, flinkConfiguration, sizes) => {
    const rendered = render({ taskManager, flinkConfiguration });
    const { requests, limits } = rendered.taskManager.spec.containers[0].resources;
    const process = rendered.properties['taskmanager.memory.process.size'];
    expect(`${requests.cpu} ${requests.memory} ${limits.cpu} ${limits.memory} ${process}`).toBe(sizes);
  });
});

describe('jars', () => {
  test("the headers for a download reach the fetcher and the guard, from the launch's Secret", () => {
    const flinkConfiguration = { 'user.artifacts.http-headers': 'X-Key:hunter2' };
    const rendered = render({ job: { jarURI: 'https://example.com/a.jar' }, flinkConfiguration });
    const { initContainers, containers } = rendered.jobManager.spec;
    for (const { env } of [initContainers[0], containers[1]])
      expect(env).toContainEqual({ name: 'SPILLWAY_JAR_HTTP_HEADERS', valueFrom: expect.anything() });
    expect(JSON.stringify(rendered)).not.toContain('hunter2');
  });

  test('a native job with no jar gets an empty one', () => {
    const { properties, data } = render({ mode: 'native', job: { jarURI: undefined } });
    expect(properties['pipeline.jars']).toBe('local:///opt/flink/conf/empty.jar');
    expect(Buffer.from(data['empty.jar']).toString('hex')).toBe('504b0506'.padEnd(44, '0'));
  });

  test.each([
    ['native', 'https://example.com/a.jar', ['spillway-fetch'], []],
    ['standalone', 'https://example.com/a.jar', [], ['warning spec.job.jarURI']],
    ['native', 's3://jars/a.jar', [], ['invalid spec.job.jarURI']],
  ])('Flink 1.18 in %s mode with %s', (mode, jarURI, initContainers, findings) => {
    const spec = {
      mode,
      flinkVersion: 'v1_18',
      job: { jarURI },
      flinkConfiguration: {
        'execution.checkpointing': { interval: '1 min' },
        'state.checkpoints.dir': 's3://state/c',
        'state.savepoints.dir': 's3://state/s',
      },
    };
    expect(namesOf(render(spec).jobManager.spec.initContainers)).toEqual(initContainers);
    expect(findingsOf(spec)).toEqual(findings);
  });
});
