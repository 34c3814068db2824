import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { application, merged, sparkCluster, workers } from '../../../test/support/spark.ts';
import { formatPath } from '../../schema/finding.ts';
import { admit } from '../../manifests/admit.ts';
import { parseProperties } from '../../runtime/settings/properties.ts';
import { ENGINE_KINDS } from '../../operator/kinds.ts';

const K = 'spark.kubernetes';
const kindOf = ({ kind }: any) => ENGINE_KINDS.find(({ resource }) => resource.kind === kind)!;
const findingsOf = (manifest: any) =>
  admit(kindOf(manifest), manifest).findings.map(({ severity, path }) => `${severity} ${formatPath(path)}`);
const rendered = (manifest: any): any[] => kindOf(manifest).render(admit(kindOf(manifest), manifest).object!);
const childOf = (manifest: any, kind: string) => rendered(manifest).find((each) => each.kind === kind);
const propertiesOf = (manifest: any) =>
  Object.fromEntries(
    parseProperties(childOf(manifest, 'ConfigMap').data['spark.properties'], '').map(({ key, value }) => [
      key,
      value,
    ]),
  );

test('the examples have no findings', () => {
  const manifests = readdirSync('examples/spark')
    .flatMap((file) => parseAllDocuments(readFileSync(`examples/spark/${file}`, 'utf8')))
    .map((document) => document.toJS())
    .filter(kindOf);
  expect(manifests.map(findingsOf)).toEqual([[], [], [], [], []]);
});

test.each([
  ['spark.driver.memory', '1.5g', 'invalid'],
  ['spark.executor.memory', '2Gi', 'invalid'],
  ['spark.driver.cores', '0.5', 'invalid'],
  ['spark.ui.port', '70000', 'invalid'],
  ['spark.app.id', 'Not_A_Name', 'invalid'],
  ['spark.driver.host', 'here', 'refused'],
  ['spark.files', 's3a://bucket/a,/home/me/b', 'refused'],
  [`${K}.container.image`, '', 'invalid'],
  [`${K}.driver.label.spark-role`, 'boss', 'invalid'],
  [`${K}.executor.label.team`, 'two words', 'invalid'],
  [`${K}.driver.secretKeyRef.TOKEN`, 'no-key', 'invalid'],
  [`${K}.driver.podTemplateFile`, '/pod.yaml', 'refused'],
  [`${K}.driver.pod.featureSteps`, 'com.example.Step', 'refused'],
  [`${K}.driver.volumes.floppy.a.mount.path`, '/a', 'invalid'],
  [`${K}.driver.service.label.app`, '{{APP_ID}}', 'invalid'],
  [`${K}.namespace`, 'elsewhere', 'ignored'],
  [`${K}.submission.waitAppCompletion`, 'false', 'ignored'],
  [`${K}.driver.resourceNamePrefix`, 'mine', 'ignored'],
  ['executor.memory', '1g', 'ignored'],
])('%s=%s is %s', (key, value, severity) => {
  expect(findingsOf(application('pi', { sparkConf: { [key]: value } }))).toEqual([
    `${severity} spec.sparkConf["${key}"]`,
  ]);
});

const route = {
  serviceMetadata: { name: 'ui' },
  serviceSpec: { ports: [{ port: 80 }] },
  httpRouteMetadata: { name: 'ui' },
};
const driverPod = (spec: object) => ({ driverSpec: { podTemplateSpec: { spec } } });
const POD = 'spec.driverSpec.podTemplateSpec.spec';

test.each([
  ['refused spec.deploymentMode', application('pi', { deploymentMode: 'ClientMode' })],
  ['refused spec.jars', application('pi', { jars: 'app.jar' })],
  ['invalid spec.mainClass', application('pi', { jars: null, mainClass: null })],
  ['invalid metadata.name', application('a'.repeat(64))],
  ['invalid spec', application('pi', { configMapSpecs: [{ name: 'a' }, { name: 'a' }] })],
  [
    'invalid spec.driverHttpRouteList[0].httpRouteSpec.parentRefs',
    application('pi', { driverHttpRouteList: [route] }),
  ],
  [
    `invalid ${POD}.containers[0].volumeMount`,
    application('pi', driverPod({ containers: [{ volumeMount: [] }] })),
  ],
  [`ignored ${POD}.containers[0].image`, application('pi', driverPod({ containers: [{ image: 'mine' }] }))],
  [`warning ${POD}.nodeName`, application('pi', driverPod({ nodeName: 'a' }))],
  ['invalid metadata.name', sparkCluster('1st')],
  [
    `ignored spec.sparkConf["${K}.node.selector.pool"]`,
    sparkCluster('c', { sparkConf: { [`${K}.node.selector.pool`]: 'big' } }),
  ],
  ['invalid spec.clusterTolerations.instanceConfig.minWorkers', sparkCluster('c', workers(2, 3, 2))],
  ['warning spec.clusterTolerations.instanceConfig.maxWorkers', sparkCluster('c', workers(1, 1, 2))],
  [
    'ignored spec.masterSpec.statefulSetSpec.replicas',
    sparkCluster('c', { masterSpec: { statefulSetSpec: { replicas: 2 } } }),
  ],
  [
    'refused metadata.labels["spark.operator/sentinel"]',
    merged(sparkCluster('c'), { metadata: { labels: { 'spark.operator/sentinel': 'true' } } }),
  ],
])('%s', (finding, manifest) => {
  expect(findingsOf(manifest)).toEqual([finding]);
});

test("any key and value stay one property, in both kinds' files", () => {
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom(...'\\=:#! \n\r\t"$u'.split('')),
      fc.string({ unit: 'binary', maxLength: 1 }),
    ),
  });
  fc.assert(
    fc.property(text, text, fc.constantFrom(application, sparkCluster), (key, value, make) => {
      const manifest = make('a', { sparkConf: { [`spark.x${key}`]: `<${value}>` } });
      expect(propertiesOf(manifest)).toEqual({ ...propertiesOf(make('a')), [`spark.x${key}`]: `<${value}>` });
    }),
  );
});

test('line ends around a value are kept, as Spark keeps them', () => {
  const key = 'spark.hadoop.textinputformat.record.delimiter';
  const sparkConf = { [key]: '\r\n', [`${K}.container.image`]: 'spark\n' };
  for (const make of [application, sparkCluster])
    expect(propertiesOf(make('a', { sparkConf }))).toMatchObject({
      [key]: '\r\n',
      [`${K}.container.image`]: 'spark',
    });
  const pod = childOf(application('a', { sparkConf: { [`${K}.driverEnv.PEM`]: 'a\nb\n' } }), 'Pod');
  expect(pod.spec.containers[0].env.at(-1)).toEqual({ name: 'PEM', value: 'a\nb\n' });
});

test("a claim with no storage class is the driver's to judge, if it is an executor's", () => {
  const findingsFor = (role: string) => {
    const volume = `${K}.${role}.volumes.persistentVolumeClaim.data`;
    const sparkConf = {
      [`${volume}.mount.path`]: '/data',
      [`${volume}.options.claimName`]: 'OnDemand',
      [`${volume}.options.sizeLimit`]: '1Gi',
    };
    return findingsOf(application('pi', { sparkConf })).map((each) => each.split(' ')[0]);
  };
  expect([findingsFor('executor'), findingsFor('driver')]).toEqual([['warning'], ['invalid']]);
});

test("long names get the Apache operator's id, and every name gives a valid Service", () => {
  const long = application('a-very-long-spark-application-name-for-nightly-etl');
  expect(childOf(long, 'Pod').metadata.name).toBe('a-very-lo-1eedlc7h4tds3ky24ccd5d6ldm5ey5wop52w-driver');
  expect(childOf(application('1.2'), 'Service').metadata.name).toMatch(/^spark-[\da-f]{16}-driver-svc$/);
});

test("an argument expands only the driver's own variables", () => {
  const sparkConf = { [`${K}.driver.secretKeyRef.TOKEN`]: 'keys:token' };
  const { args } = childOf(application('pi', { sparkConf, driverArgs: ['$(TOKEN) $(OTHER) $$'] }), 'Pod').spec
    .containers[0];
  expect(args.at(-1)).toBe('$(TOKEN) $$(OTHER) $$$$');
});

test('files add to sparkConf, and a standalone master gets no authentication that it has no secret for', () => {
  const sparkConf = { 'spark.files': 'local:///b', 'spark.master': 'spark://c-master-svc:7077' };
  const properties = propertiesOf(application('pi', { files: 'local:///a', sparkConf }));
  expect([properties['spark.files'], properties['spark.authenticate']]).toEqual([
    'local:///a,local:///b',
    undefined,
  ]);
  expect(propertiesOf(application('pi'))['spark.authenticate']).toBe('true');
});

test('a route with no rules leads to its Service, and a feature can be left out', () => {
  const sparkConf = {
    [`${K}.driver.pod.excludedFeatureSteps`]: 'org.apache.spark.deploy.k8s.features.NetworkPolicyFeatureStep',
  };
  const manifest = application('pi', {
    sparkConf,
    driverHttpRouteList: [{ ...route, httpRouteSpec: { parentRefs: [{ name: 'g' }] } }],
  });
  expect(rendered(manifest).map(({ kind }) => kind)).toEqual([
    'NetworkPolicy',
    'Service',
    'ConfigMap',
    'Service',
    'HTTPRoute',
    'Pod',
  ]);
  expect(childOf(manifest, 'HTTPRoute').spec.rules).toEqual([
    { matches: [{ path: { type: 'PathPrefix', value: '/' } }], backendRefs: [{ name: 'ui', port: 80 }] },
  ]);
});

test("every selector of a cluster's children names that cluster", () => {
  const selectors = rendered(sparkCluster('c', workers(1, 1, 2))).flatMap(
    ({ spec }) => spec?.selector ?? spec?.podSelector ?? [],
  );
  expect(selectors.map((each) => (each.matchLabels ?? each)['spark.operator/spark-cluster-name'])).toEqual(
    Array(7).fill('c'),
  );
});

test('an autoscaler is slowed down only if the user does not describe it', () => {
  const metrics = [
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } },
  ];
  const scalerOf = (workerSpec: object) =>
    childOf(sparkCluster('c', { ...workers(1, 1, 50), workerSpec }), 'HorizontalPodAutoscaler').spec;
  expect(scalerOf({}).behavior.scaleUp.policies).toEqual([{ type: 'Pods', value: 1, periodSeconds: 60 }]);
  const own = scalerOf({ horizontalPodAutoscalerSpec: { metrics } });
  expect([own.metrics, own.behavior]).toEqual([metrics, undefined]);
});

test.each([
  ['3.5.6', 1],
  ['4.1.2', 1],
  ['4.2.0', 0],
  ['4.10.0-java21', 0],
  ['5.0.0', 0],
  ['latest', 0],
])('with Spark %s, a size in MiB has %i findings', (sparkVersion, count) => {
  const sparkConf = { 'spark.executor.memory': '512MiB' };
  expect(findingsOf(application('pi', { sparkConf, runtimeVersions: { sparkVersion } }))).toHaveLength(count);
});

test.each([
  ['2Gi', '2048m'],
  ['2048MiB', '2048m'],
  ['2gb', '2048m'],
  ['2048', '2048m'],
  ['2G', '2G'],
])("a driver's heap of %s reaches the JVM as %s", (size, heap) => {
  const sparkConf = { 'spark.driver.memory': size, 'spark.driver.memoryOverhead': '1Gi' };
  const manifest = application('pi', { sparkConf, runtimeVersions: { sparkVersion: '4.2.0' } });
  expect(propertiesOf(manifest)['spark.driver.memory']).toBe(heap);
  expect(childOf(manifest, 'Pod').spec.containers[0].resources.limits.memory).toBe('3072Mi');
});
