import { expect, test } from 'vitest';
import {
  brokers,
  disk,
  kafkaCluster,
  listeners,
  NODE_PORT,
} from '../../../../test/support/kafka-manifests.ts';
import { clusterAdapter } from '../../../apis/koperator/cluster/adapter.ts';
import { formatProperties } from '../../../schema/java-properties.ts';
import { renderTopologyConfig } from '../cluster/node-topology.ts';
import { packRevision, unpackRevision } from '../model/node-revision.ts';
import { readProperties } from '../model/properties.ts';

const render = (spec: object): any[] => clusterAdapter.definition.render(kafkaCluster(spec));
const find = (spec: object, kind: string, name: string) =>
  render(spec).find((each) => each.kind === kind && each.metadata.name === name);
const fileOf = (spec: object) => find(spec, 'ConfigMap', 'kafka-config-0').data['broker-config'];
const revisionOf = (spec: object) =>
  find(spec, 'Pod', 'kafka-0').metadata.annotations['spillway.dev/revision'];
const { small } = kafkaCluster().spec.brokerConfigGroups;
const inGroup = (config: object) => ({ brokerConfigGroups: { small: { ...small, ...config } } });

test('the revision of a given spec never changes, or a new release would restart every broker', () => {
  expect(revisionOf({})).toBe('c541171968bd');
});

test.each([
  [{ clusterWideConfig: 'log.retention.ms=1' }, false],
  [inGroup({ config: 'num.io.threads=2', storageConfigs: [disk('/kafka-logs', '9Gi')] }), false],
  [{ disruptionBudget: { create: false }, cruiseControlConfig: { image: 'x' } }, false],
  [{ readOnlyConfig: `# comment\n${kafkaCluster().spec.readOnlyConfig}` }, false],
  [{ readOnlyConfig: 'a=b' }, true],
  [{ headlessServiceEnabled: false }, true],
  [{ envs: [{ name: 'A', value: 'b' }] }, true],
  [inGroup({ storageConfigs: [disk('/kafka-logs'), disk('/more')] }), true],
])('%j restarts a node: %s', (spec, restarts) => {
  expect(revisionOf(spec) !== revisionOf({})).toBe(restarts);
});

test("a node's settings go over its group's and the cluster's", () => {
  const own = {
    envs: [{ name: 'A+', value: '3' }],
    brokerLabels: { b: 'own', app: 'mine' },
    storageConfigs: [disk('/kafka-logs', '5Gi')],
  };
  const spec = {
    ...inGroup({
      envs: [{ name: '+A', value: '1' }],
      brokerLabels: { a: 'group', b: 'group' },
      terminationGracePeriodSeconds: 9,
    }),
    envs: [{ name: 'A', value: '2' }],
    readOnlyConfig: 'x=1\ny=1\nsuper.users=User:a',
    brokers: [{ ...brokers(0)[0], readOnlyConfig: 'y: 2\nsuper.users=User:b\nnode.id=7', brokerConfig: own }],
  };
  const pod = find(spec, 'Pod', 'kafka-0');
  expect(pod.spec.containers[0].env).toContainEqual({ name: 'A', value: '123' });
  expect(pod.spec.terminationGracePeriodSeconds).toBe(9);
  expect(pod.metadata.labels).toMatchObject({ a: 'group', b: 'own', app: 'kafka' });
  expect(find(spec, 'PersistentVolumeClaim', 'kafka-0-storage-0').spec.resources.requests.storage).toBe(
    '5Gi',
  );
  expect(readProperties(fileOf(spec))).toMatchObject({
    x: '1',
    y: '2',
    'super.users': 'User:a;User:b',
    'node.id': '0',
  });
});

test('text stays text in a properties file, and passwords stay out of it', () => {
  const odd = { 'a key=:': 'line\nlisteners=x \\ é 日本 😀', '#b': '' };
  expect(readProperties(formatProperties(odd))).toEqual(odd);
  expect(formatProperties(odd)).toMatch(/^[\n -~]*$/);
  expect(
    JSON.stringify(render({ readOnlyConfig: 'ssl.key.password=hunter2\nx.sasl.jaas.config=hunter2' })),
  ).not.toContain('hunter2');
});

test('a LoadBalancer listener has a Service for each broker, and its host name leads to all of them', () => {
  const listener = {
    ...NODE_PORT,
    accessMethod: undefined,
    externalStartingPort: 19090,
    hostnameOverride: 'kafka.example',
    serviceAnnotations: { a: '1' },
  };
  const spec = {
    ...listeners(listener),
    envoyConfig: { annotations: { b: '2' }, loadBalancerSourceRanges: ['10.0.0.0/8'] },
  };
  expect(find(spec, 'Service', 'kafka-2-outside')).toMatchObject({
    metadata: { annotations: { a: '1', b: '2' } },
    spec: {
      type: 'LoadBalancer',
      loadBalancerSourceRanges: ['10.0.0.0/8'],
      ports: [{ port: 19092, targetPort: 9094 }],
    },
  });
  const { targetPort } = find(spec, 'Service', 'kafka-outside-bootstrap').spec.ports.find(
    ({ port }: any) => port === 19092,
  );
  const having = render(spec).filter((each) =>
    each.spec?.containers?.[0].ports.some(({ name }: any) => name === targetPort),
  );
  expect(having.map(({ metadata }) => metadata.name)).toEqual(['kafka-2']);
  expect(fileOf(spec)).toContain('OUTSIDE://kafka.example:19090');
});

test("a pod's node gives its rack and its address", () => {
  const node: any = {
    metadata: { name: 'n', labels: { zone: 'b', region: 'a' } },
    status: { addresses: [{ type: 'InternalIP', address: 'fd00::1' }] },
  };
  const place = (addressTypes: string[]) =>
    renderTopologyConfig(
      node,
      {
        id: 0,
        placement: {
          rackLabels: ['zone', 'region'],
          addressTypes,
          lines: 'advertised.listeners=X://%node%:1\n',
        },
      } as any,
      'give an address',
    );
  expect(readProperties(place(['ExternalIP', 'InternalIP']))).toEqual({
    'broker.rack': 'a,b',
    'advertised.listeners': 'X://[fd00::1]:1',
  });
  expect(() => place(['ExternalDNS'])).toThrow('has no ExternalDNS address');
});

test('a revision as format 1 stored it can be read', () => {
  const stored =
    '{"format":1,"id":4,"revision":"r","isBroker":true,"isController":false,"mountPaths":["/d"],"pod":{"labels":{},"annotations":{},"spec":{"containers":[]}},"files":{"broker-config":"a=b"}}';
  const data = { launch: btoa(stored), 'secret-config': btoa('p=q') };
  const pinned = unpackRevision({ data } as any)!;
  expect(pinned).toMatchObject({ id: 4, secretConfig: 'p=q', files: { 'broker-config': 'a=b' } });
  expect(packRevision(pinned)).toEqual(data);
});

test.each([
  'rsm.config.storage.azure.account.key=hunter2',
  'rsm.config.storage.azure.sas.token=hunter2',
  'rsm.config.storage.azure.connection.string=AccountKey=hunter2',
  'reporter.api.key=hunter2',
  'reporter.url=https://kafka:hunter2@metrics.example',
])("a plugin's %s stays out of the ConfigMap", (readOnlyConfig) => {
  expect(fileOf({ readOnlyConfig })).not.toContain('hunter2');
});
