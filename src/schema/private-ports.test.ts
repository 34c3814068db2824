import { expect, test } from 'vitest';
import { brokers, kafkaCluster } from '../../test/support/kafka-manifests.ts';
import { flinkCluster } from '../../test/support/manifests.ts';
import { openPorts } from '../../test/support/network-policy.ts';
import { application, sparkCluster } from '../../test/support/spark.ts';
import { admit } from '../manifests/admit.ts';
import { KINDS } from '../operator/kinds.ts';
import { describeFinding } from './finding.ts';

const kindOf = (manifest: any) => KINDS.find(({ resource }) => resource.kind === manifest.kind)!;
const EVERY_PORT = Array.from({ length: 65_535 }, (_, index) => index + 1);

/** The ports that a pod of another namespace cannot reach on the rendered pod of this name. */
function closedOn(manifest: any, podName: RegExp, client = { namespace: 'stranger' }) {
  const { object, findings } = admit(kindOf(manifest), manifest, 'team');
  if (!object) throw new Error(findings.map(describeFinding).join('\n'));
  const children: any[] = kindOf(manifest).render(object);
  const { metadata, spec } = children.find(
    ({ kind, metadata }) => ['Pod', 'StatefulSet'].includes(kind) && podName.test(metadata.name),
  );
  const policies = children.filter(({ kind }) => kind === 'NetworkPolicy');
  const open = new Set(openPorts(policies, (spec.template?.metadata ?? metadata).labels, client, EVERY_PORT));
  return EVERY_PORT.filter((port) => !open.has(port));
}

const FLINK_RPC = [6121, 6122, 6123, 6124, 6125, 6126];
const ui = { serviceMetadata: { name: 'ui' }, serviceSpec: { ports: [{ port: 80, targetPort: 4040 }] } };

test.each([
  ['a JobManager', flinkCluster('a'), /jobmanager/, [...FLINK_RPC, 8081]],
  ['a TaskManager', flinkCluster('a'), /taskmanager/, [...FLINK_RPC, 8081]],
  [
    'a moved REST port',
    flinkCluster('a', { jobManager: { ports: { ui: 65_535 } } }),
    /job/,
    [...FLINK_RPC, 65_535],
  ],
  [
    'ports from flinkProperties',
    flinkCluster('a', { flinkProperties: { 'taskmanager.rpc.port': '7000-7001,7100' } }),
    /task/,
    [...FLINK_RPC, 7000, 7001, 7100, 8081],
  ],
  [
    'a metrics port in the way',
    flinkCluster('a', { jobManager: { extraPorts: [{ containerPort: 6126 }] } }),
    /job/,
    [...FLINK_RPC.slice(0, -1), 8081],
  ],
  ['a load balancer', flinkCluster('a', { jobManager: { accessScope: 'VPC' } }), /job/, FLINK_RPC],
  ['an Ingress', flinkCluster('a', { jobManager: { ingress: {} } }), /job/, FLINK_RPC],
  ['an opt-out', flinkCluster('a', { networkPolicy: { enabled: false } }), /job/, []],
  ['a peer', flinkCluster('a', { networkPolicy: { from: [{ namespaceSelector: {} }] } }), /job/, []],
  ["Kafka's controller", kafkaCluster({ brokers: brokers(0) }), /kafka-0/, [29_093]],
  ['a Spark master', sparkCluster('a'), /master/, [6066, 7077, 8080]],
  [
    "a master's page on a node port",
    sparkCluster('a', {
      masterSpec: { serviceSpec: { type: 'NodePort', ports: [{ name: 'web', port: 8080 }] } },
    }),
    /master/,
    [6066, 7077],
  ],
  ['a driver', application('a'), /driver/, [4040, 7078, 7079, 15_002]],
  [
    "a driver's UI behind an Ingress",
    application('a', { driverServiceIngressList: [{ ...ui, ingressMetadata: { name: 'ui' } }] }),
    /driver/,
    [7078, 7079, 15_002],
  ],
  [
    'a driver that Prometheus scrapes',
    application('a', { sparkConf: { 'spark.ui.prometheus.enabled': 'true' } }),
    /driver/,
    [7078, 7079, 15_002],
  ],
])('with %s, exactly the private ports are closed to other namespaces', (_, manifest, pod, closed) => {
  expect(closedOn(manifest, pod)).toEqual(closed);
  expect(closedOn(manifest, pod, { namespace: 'team' })).toEqual([]);
});

test.each([
  [{ ipBlock: { cidr: '10.0.0.0' } }, 'spec.networkPolicy.from[0].ipBlock.cidr'],
  [{ ipBlock: { cidr: '10.0.0.0/8' }, podSelector: {} }, 'spec.networkPolicy.from[0]: must have either'],
  [{}, 'spec.networkPolicy.from[0]: must have either'],
])('the peer %j is refused by field', (peer, expected) => {
  const manifest = flinkCluster('a', { networkPolicy: { from: [peer] } });
  expect(admit(kindOf(manifest), manifest).findings.map(describeFinding).join()).toContain(expected);
});
