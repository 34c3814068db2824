import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { readCluster } from '../../../engines/flink/cluster/adapter.ts';
import { renderFirstLaunch } from '../../../engines/flink/cluster/first-launch.ts';
import { parseFlinkList } from '../../../engines/flink/model/flink-values.ts';
import { admit } from '../../../manifests/admit.ts';
import { withPrivatePorts } from '../../../runtime/children/private-ports-kind.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { formatPath } from '../../../schema/finding.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './index.ts';

const { definition } = flinkDeploymentKind;
const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://state/ha' };

function manifest(spec: object) {
  const deployment = flinkDeployment('orders', { mode: undefined, ...spec });
  return { ...deployment, metadata: { name: 'orders', namespace: 'shop', generation: 7 } };
}

function render(spec: object = {}) {
  const children: any[] = renderFirstLaunch(
    readCluster(flinkDeploymentAdapter, manifest(spec)),
    DEFAULT_SETTINGS,
  );
  const find = (kind: string, name: string) =>
    children.find((each) => each.kind === kind && each.metadata.name === name);
  const { data } = find('ConfigMap', 'flink-config-orders');
  const lines: string[] = (data['flink-conf.yaml'] ?? '').split('\n');
  return {
    children,
    find,
    data,
    names: children.map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    properties: Object.fromEntries(lines.map((line) => line.split(/: (.*)/))),
    jobManager: find('Deployment', 'orders').spec.template.spec,
    template: () =>
      JSON.parse(find('ConfigMap', 'pod-template-orders').data['taskmanager-pod-template.yaml']),
  };
}

const refusedIn = (spec: object) =>
  admit(definition, manifest(spec)).findings.flatMap(({ severity, path }) =>
    severity === 'invalid' ? formatPath(path) : [],
  );

describe('a native cluster', () => {
  test("has Apache's objects, and no launcher", () => {
    const { names, find, jobManager, template } = render();
    expect(names).toEqual([
      'ConfigMap flink-config-orders',
      'ConfigMap pod-template-orders',
      'ConfigMap orders-launch-permit',
      'Service orders-rest',
      'Service orders',
      'Deployment orders',
    ]);
    const { metadata, spec } = find('Deployment', 'orders');
    expect(metadata.annotations).toEqual({ 'flinkdeployment.flink.apache.org/generation': '7' });
    expect(spec.strategy).toEqual({ type: 'Recreate' });
    expect(spec.selector.matchLabels).toEqual({
      app: 'orders',
      type: 'flink-native-kubernetes',
      component: 'jobmanager',
    });
    const [flink] = jobManager.containers;
    expect(flink.command).toEqual(['/docker-entrypoint.sh']);
    expect(flink.args.slice(-3)).toEqual(['bash', '-c', 'kubernetes-jobmanager.sh kubernetes-application']);
    expect(flink.ports.map(({ name }) => name)).toEqual(['blobserver', 'jobmanager-rpc', 'rest']);
    expect(template().metadata.labels).toEqual({
      ...spec.template.metadata.labels,
      component: 'taskmanager',
    });
  });

  test('has no headless Service with high availability, unlike a standalone one', () => {
    const spec = { flinkConfiguration: HA, jobManager: { replicas: 2, resource: { memory: '1g' } } };
    const { names, find } = render(spec);
    expect(names).not.toContain('Service orders');
    expect(find('Deployment', 'orders').spec.replicas).toBe(2);
    expect(render({ ...spec, mode: 'standalone' }).names).toContain('Service orders');
  });

  test('is told of its job in its configuration, with every argument as it was written', () => {
    const args = ['--sql', "select 'a;b'", '', '[1]', '-', '$(HOME)', 'a: b'];
    const { properties } = render({ job: { args, allowNonRestoredState: true } });
    expect(properties).toMatchObject({
      'execution.target': 'kubernetes-application',
      'kubernetes.cluster-id': 'orders',
      'kubernetes.namespace': 'shop',
      'pipeline.jars': 'local:///opt/job/a.jar',
      '$internal.application.main': 'Main',
      'parallelism.default': '2',
      'execution.state-recovery.ignore-unclaimed-state': 'true',
    });
    expect(parseFlinkList(properties['$internal.application.program-args'])).toEqual(args);
  });

  test('takes an argument that only the newer file can hold, where Flink reads that', () => {
    const job = { args: ['a # b'] };
    expect(render({ job }).data['config.yaml']).toContain(`program-args": "'a # b'"`);
    expect(refusedIn({ job })).toEqual([]);
    expect(refusedIn({ job, flinkVersion: 'v1_18' })).toEqual(['spec.job.args[0]']);
  });

  test('is a session cluster with no job', () => {
    const { jobManager, properties } = render({ job: null });
    expect(jobManager.containers[0].args.at(-1)).toBe('kubernetes-jobmanager.sh kubernetes-session');
    expect(properties).not.toHaveProperty(['$internal.pipeline.job-id']);
  });

  test('keeps secrets in its Secret, from which its TaskManagers read their configuration', () => {
    const secret = 'hunter2hunter2';
    const { children, template, data } = render({
      flinkConfiguration: { 's3.secret-key': secret, 'containerized.taskmanager.env.DB_PASSWORD': secret },
      logConfiguration: { 'logback-console.xml': `<url>https://me:${secret}@logs</url>` },
      job: { args: ['--password', secret] },
    });
    expect(JSON.stringify(children.filter(({ kind }) => kind !== 'Secret'))).not.toContain(secret);
    const { metadata, data: held } = children.find(({ kind }) => kind === 'Secret');
    const file = Buffer.from(held['flink-conf.yaml'], 'base64').toString();
    expect(file).toContain(`program-args: --password;${secret}\n`);
    // The JobManager would write this one into its TaskManagers' pods.
    expect(file).not.toContain('DB_PASSWORD');
    const { containers, volumes } = template().spec;
    const { env, volumeMounts } = containers[0];
    expect(env).toContainEqual({
      name: 'DB_PASSWORD',
      valueFrom: { secretKeyRef: { name: metadata.name, key: expect.any(String) } },
    });
    const directory = env.find(({ name }) => name === 'FLINK_CONF_DIR').value;
    const mount = volumeMounts.find(({ mountPath }) => mountPath === directory);
    expect(volumes.find(({ name }) => name === mount.name).projected.sources[1].secret.name).toBe(
      metadata.name,
    );
    // Flink's own mount names this key, and the pod would not start without it.
    expect(data).toHaveProperty(['logback-console.xml']);
  });
});

describe('exposure', () => {
  test("follows Flink's keys", () => {
    const { find, properties } = render({
      flinkConfiguration: {
        'rest.port': 8082,
        'rest.bind-port': 8083,
        'kubernetes.rest-service': {
          'exposed.type': 'loadbalancer',
          annotations: 'a.io/b:c',
          labels: 'team:x,app:y',
        },
        'kubernetes.internal-service.annotations': 'd:e',
      },
    });
    expect(properties).not.toHaveProperty(['rest.bind-port']);
    expect(find('Service', 'orders-rest')).toMatchObject({
      metadata: { annotations: { 'a.io/b': 'c' }, labels: { team: 'x', app: 'orders' } },
      spec: { type: 'LoadBalancer', ports: [{ name: 'rest', port: 8082 }] },
    });
    expect(find('Service', 'orders')).toMatchObject({
      metadata: { annotations: { d: 'e' } },
      spec: { clusterIP: 'None' },
    });
  });

  test.each([
    ['{{name}}.{{NAMESPACE}}.example.com', 'orders.shop.example.com', undefined],
    ['/{{namespace}}/{{name}}(/|$)(.*)', undefined, '/shop/orders(/|$)(.*)'],
    ['https://example.com:8443/{{name}}', 'example.com', '/orders'],
  ])('makes an Ingress of %s', (template, host, path) => {
    const tls = [{ hosts: ['example.com'], secretName: 'certificate' }];
    const ingress = { template, className: 'nginx', labels: { a: 'b' }, annotations: { c: 'd' }, tls };
    const { metadata, spec } = render({ ingress }).find('Ingress', 'orders');
    expect(metadata).toMatchObject({ labels: { a: 'b', component: 'ingress' }, annotations: { c: 'd' } });
    const backend = { service: { name: 'orders-rest', port: { name: 'rest' } } };
    expect(spec).toEqual({
      ingressClassName: 'nginx',
      tls,
      rules: [{ host, http: { paths: [{ path, pathType: 'ImplementationSpecific', backend }] } }],
    });
  });

  test.each([
    [{ ingress: {} }, 'spec.ingress.template'],
    [{ ingress: { template: '{{cluster}}.example.com' } }, 'spec.ingress.template'],
    [
      { flinkConfiguration: { 'kubernetes.rest-service.exposed.type': 'Public' } },
      'spec.flinkConfiguration["kubernetes.rest-service.exposed.type"]',
    ],
    [
      { flinkConfiguration: { 'kubernetes.rest-service.labels': 'a' } },
      'spec.flinkConfiguration["kubernetes.rest-service.labels"]',
    ],
  ])('refuses %j', (spec, path) => expect(refusedIn(spec)).toEqual([path]));
});

test('networkPolicy admits other namespaces to the REST port, or removes the policy, and restarts nothing', () => {
  const from = [{ namespaceSelector: { matchLabels: { team: 'sql' } } }];
  const kind = withPrivatePorts(definition);
  const policyOf = (networkPolicy: object) => kind.networkPolicyOf!(manifest({ networkPolicy })) as any;
  const keyOf = (spec: object) =>
    readCluster(flinkDeploymentAdapter, manifest(spec)).model.source.restartKey();
  expect(kind.check(manifest({ networkPolicy: { from } }))).toEqual(kind.check(manifest({})));
  expect(policyOf({ from }).spec.ingress[0].from).toContainEqual(from[0]);
  expect(policyOf({ enabled: false })).toBeUndefined();
  expect(keyOf({ networkPolicy: { from } })).toEqual(keyOf({}));
});
