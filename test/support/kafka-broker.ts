// One API server, one real Kafka as a plain process, and an operator behind a fault proxy, for a file of tests.
import { afterAll, afterEach, beforeAll, expect, vi } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { startFaultProxy, type FaultProxy } from '../../sandbox/fault-proxy.ts';
import { presentAsCluster, startKafka, type LocalKafka } from '../../sandbox/kafka.ts';
import { installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { Admin } from '../../src/engines/kafka/admin/admin.ts';
import { issue } from '../../src/engines/kafka/pki/certificates.ts';
import { DAY_MS } from '../../src/engines/kafka/pki/pem.ts';
import { batcherFor } from '../../src/engines/kafka/topic/topic-batcher.ts';
import { aclsIn } from '../../src/apis/koperator/user/acl-entries.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { secretData } from '../../src/kube/objects.ts';
import { conditionOf } from './conditions.ts';
import { authority } from './kafka-authorities.ts';
import { openNamespace, type Namespace } from './namespace.ts';
import { nodeIdOf } from '../../src/apis/koperator/cluster/naming.ts';

export let server: ApiServer;
export let kafka: LocalKafka;
export let proxy: FaultProxy;
export let client: KubeClient;
export let admin: Admin;
export let ns: Namespace;
export let operator: Operator;
const opened: Namespace[] = [];

export const SETTINGS = [
  'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'super.users=User:ANONYMOUS',
  'num.partitions=2',
];

export const start = (...flags: string[]) =>
  (operator = startOperator(proxy.kubeconfig, {
    flags: ['--service-route', 'direct', '--poll-seconds', '1', ...flags],
  }));

export async function anotherNamespace(): Promise<Namespace> {
  const site = await openNamespace(server.kubeconfig);
  opened.push(site);
  return site;
}

/** A namespace with a KafkaCluster of its own, which leads to the same Kafka. */
export async function anotherCluster(spec: object = {}): Promise<Namespace> {
  const home = await anotherNamespace();
  await presentAsCluster(client, home.name, kafka);
  await home.patch('KafkaCluster', 'kafka', { spec });
  return home;
}

/** Gives that cluster a CA, so that its users get certificates. */
export async function addAuthority(home: Namespace) {
  const ca = await authority('platform');
  const broker = await issue(ca, { subject: { CN: 'kafka-broker' }, lifetimeMs: DAY_MS });
  const secrets = {
    'kafka-ca': { caCert: ca.cert, caKey: ca.key },
    'kafka-server-certificate': { 'tls.crt': broker.cert, 'tls.key': broker.key, 'ca.crt': ca.cert },
  };
  for (const [name, data] of Object.entries(secrets))
    await home.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, data: secretData(data) });
  const listenersConfig = { sslSecrets: { tlsSecretName: 'kafka-ca' } };
  await home.patch('KafkaCluster', 'kafka', { spec: { listenersConfig } });
  return ca;
}

/** Waits for a reason, and returns its message. */
export async function messageIn(site: Namespace, kind: string, name: string, reason: string) {
  return conditionOf(await site.reaches(name, reason, 60_000, kind), 'Ready').message as string;
}

export async function settle(site: Namespace, object: any, reason: string) {
  await site.create(object);
  return messageIn(site, object.kind, object.metadata.name, reason);
}

export async function removeFrom(site: Namespace, kind: string, name: string) {
  await site.remove(kind, name);
  await site.gone(kind, name);
}

/** Waits until the probe gives `wanted`. Unlike `expect.poll`, this works in concurrent tests. */
export const eventually = (probe: () => Promise<unknown>, wanted: unknown) =>
  vi.waitFor(async () => expect(await probe()).toEqual(wanted), { timeout: 90_000, interval: 200 });

export const shape = (partitions: number, config = {}) => ({ partitions, replicationFactor: 1, config });

export async function inKafka(name: string) {
  const live = await batcherFor(admin).describe(name);
  return (
    live && { partitions: live.partitions, replicationFactor: live.replicationFactor, config: live.config }
  );
}

export const becomes = (name: string, wanted: unknown) => eventually(() => inKafka(name), wanted);

/** Creates a topic with no KafkaTopic, as somebody with Kafka's own tools would. */
export async function createInKafka(name: string, config = {}) {
  await admin.createTopics([{ name, partitions: 1, replicationFactor: 1, config }]);
  await becomes(name, shape(1, config));
}

/** A right is such as `Topic,LITERAL,orders,Read`. */
export const entryOf = (user: string, right: string) => `User:CN=${user},${right},Allow,*`;

export const aclsOf = (user: string, ...rights: string[]) =>
  aclsIn(rights.map((right) => entryOf(user, right)));

/** Those of these rights that Kafka gives the user. */
export async function rightsOf(user: string, rights: string[]) {
  const lacks = (right: string) => admin.missingAcls(`User:CN=${user}`, aclsOf(user, right));
  const missing = await Promise.all(rights.map(lacks));
  return rights.filter((_, index) => missing[index]!.length === 0);
}

export const hasAcls = (user: string) => admin.hasOtherAcls(`User:CN=${user}`, []);

export const reading = (...topics: string[]) => ({
  topicGrants: topics.map((topicName) => ({ topicName, accessType: 'read' })),
});

export function useKafkaBroker() {
  beforeAll(async () => {
    [server, kafka] = await Promise.all([startApiServer(), startKafka(SETTINGS)]);
    await installCrds(server.kubeconfig);
    [proxy, ns] = await Promise.all([startFaultProxy(server.kubeconfig), anotherNamespace()]);
    client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
    admin = new Admin(client, true, nodeIdOf).use([await presentAsCluster(client, ns.name, kafka)]);
    start();
  });
  afterEach(() => proxy.intercept());
  afterAll(async () => {
    admin?.use([]);
    await operator?.stop();
    await Promise.all([client?.close(), proxy?.stop(), ...opened.map((site) => site.close())]);
    await Promise.all([server?.stop(), kafka?.stop()]);
  });
}
