import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { issue, issueCa } from '../../src/engines/kafka/pki/certificates.ts';
import { secretData } from '../../src/kube/objects.ts';
import { conditionOf } from '../support/conditions.ts';
import {
  brokers,
  example,
  kafkaCluster,
  kafkaTopic,
  listeners,
  NODE_PORT,
} from '../support/kafka-manifests.ts';
import { authority } from '../support/kafka-authorities.ts';
import { javaKeystores } from '../support/kafka-keystores.ts';
import {
  consume,
  identityIn,
  ns,
  outside,
  produce,
  running,
  topicReady,
  uidsOf,
} from '../support/kafka-testbed.ts';
import * as testbed from '../support/kafka-testbed.ts';

testbed.useKafkaTestbed(['4.1.1']);

const userReady = () => ns.reaches('billing', 'UserReady', 60_000, 'KafkaUser');
const SHUT_OUT = /transport failure|alert|handshake/;
const DENIED = /authorization failed/i;

test('a TLS user can do what was granted and no more, through a new CA, until the grant goes', async () => {
  for (const object of example('tls')) await ns.create(object);
  await ns.create(kafkaTopic('salaries', { clusterRef: { name: 'secure' } }));
  const address = outside(await running('secure'));
  await Promise.all([topicReady('payments'), topicReady('salaries'), userReady()]);
  let client = [...address, ...(await identityIn('billing-tls'))];
  await produce(client, 'payments', ['one']);
  expect(await consume(client, 'payments')).toEqual(['one']);
  await expect(produce(client, 'salaries', ['two'])).rejects.toThrow(DENIED);
  await expect(consume(client, 'salaries')).rejects.toThrow(DENIED);
  const anonymous = [...address, ...(await identityIn('billing-tls', ['ca.crt']))];
  await expect(consume(anonymous, 'payments')).rejects.toThrow(SHUT_OUT);

  const old = { client, secret: (await ns.get('Secret', 'billing-tls')).data };
  await ns.remove('Secret', 'secure-ca-certificate');
  const hasOnlyNewCa = ({ data }: any) =>
    data['ca.crt'] !== old.secret['ca.crt'] && atob(data['ca.crt']).split('BEGIN').length === 2;
  await ns.until('Secret', 'billing-tls', hasOnlyNewCa, 300_000);
  const { annotations } = (await ns.get('Secret', 'secure-server-certificate')).metadata;
  const mark = 'spillway.dev/certificates';
  await ns.until(
    'Pod',
    'secure-0',
    ({ metadata }) => metadata.annotations[mark] === annotations[mark],
    120_000,
  );
  await running('secure');
  client = [...address, ...(await identityIn('billing-tls'))];
  expect(await consume(client, 'payments')).toEqual(['one']);
  await expect(consume(old.client, 'payments')).rejects.toThrow(SHUT_OUT);

  await ns.patch('KafkaUser', 'billing', {
    spec: { topicGrants: [{ topicName: 'payments', accessType: 'read' }] },
  });
  await userReady();
  await expect(produce(client, 'payments', ['three'])).rejects.toThrow(DENIED);
  expect(await consume(client, 'payments')).toEqual(['one']);
  await ns.remove('KafkaUser', 'billing');
  await ns.gone('KafkaUser', 'billing');
  await expect(consume(client, 'payments')).rejects.toThrow(DENIED);
});

test('an expired CA is replaced by an intermediate as the manual says, and the records are still there', async () => {
  const minutes = 4;
  const brief = await authority('brief', { days: [-1, minutes / 1440] });
  const data = secretData({ caCert: brief.cert, caKey: brief.key });
  await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'secure-ca' }, data });
  const [cluster, ...parts] = example('tls');
  cluster.spec.listenersConfig.sslSecrets.create = false;
  for (const object of [cluster, ...parts]) await ns.create(object);
  const started = await running('secure');
  expect(conditionOf(started, 'SpecWarnings').message).toContain('is valid only until');
  await Promise.all([topicReady('payments'), userReady()]);
  const client = async () => [...outside(started), ...(await identityIn('billing-tls'))];
  await produce(await client(), 'payments', ['one']);
  await ns.reaches('secure', 'SecretUnusable', (minutes + 1) * 60_000, 'KafkaCluster');

  const root = await authority('root');
  const intermediate = await authority('intermediate', { parent: root });
  await ns.patch('Secret', 'secure-ca', {
    data: secretData({ caCert: intermediate.cert + root.cert, caKey: intermediate.key }),
  });
  expect(testbed.messageOf(await testbed.reaches('Rolling', 'secure'))).toContain('force-restart');
  await ns.kubectl([
    'annotate',
    'pods',
    '-l',
    'app=kafka,kafka_cr=secure',
    'spillway.dev/force-restart=true',
  ]);
  await running('secure');
  await ns.until('Secret', 'billing-tls', (found) =>
    atob(found.data['ca.crt']).includes(root.cert.slice(28, 90)),
  );
  await userReady();
  expect(await consume(await client(), 'payments')).toEqual(['one']);
});

test("SASL works over the user's own keystores, and no ConfigMap holds a password", async () => {
  const lifetimeMs = 86_400_000;
  const ca = await issueCa({ subject: { CN: 'theirs' }, lifetimeMs });
  const pair = await issue(ca, {
    subject: { CN: 'broker' },
    lifetimeMs,
    hosts: [`kafka-0.kafka-headless.${ns.name}.svc.cluster.local`],
  });
  const data = secretData(await javaKeystores(pair, ca.cert, 'store-password', testbed.scratch));
  await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'stores' }, data });
  const jaas =
    'org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="admin-password" user_admin="admin-password" user_app="app-password";';
  const { listenersConfig } = listeners({ ...NODE_PORT, type: 'sasl_plaintext' });
  Object.assign(listenersConfig.internalListeners[0], {
    type: 'sasl_ssl',
    serverSSLCertSecret: { name: 'stores' },
  });
  const readOnlyConfig = [
    'sasl.enabled.mechanisms=PLAIN',
    'sasl.mechanism.inter.broker.protocol=PLAIN',
    ...['internal', 'outside'].map((name) => `listener.name.${name}.plain.sasl.jaas.config=${jaas}`),
  ].join('\n');
  await ns.create(kafkaCluster({ brokers: brokers(0), listenersConfig, readOnlyConfig }));
  await ns.create(kafkaTopic('guarded'));
  const cluster = await running();
  await topicReady('guarded');
  const login = (password: string) => [
    ...outside(cluster),
    ...[
      'security.protocol=sasl_plaintext',
      'sasl.mechanism=PLAIN',
      'sasl.username=app',
      `sasl.password=${password}`,
    ].flatMap((option) => ['-X', option]),
  ];
  await produce(login('app-password'), 'guarded', ['in']);
  expect(await consume(login('app-password'), 'guarded')).toEqual(['in']);
  await expect(consume(login('wrong'), 'guarded')).rejects.toThrow(SHUT_OUT);
  const visible = [
    await ns.list('ConfigMap'),
    await ns.list('Pod'),
    await ns.list('Event'),
    cluster.status,
    testbed.operator.log,
  ];
  expect(JSON.stringify(visible)).not.toMatch(/(admin|app|store)-password/);

  const before = await uidsOf('Pod');
  const renewed = await issue(ca, {
    subject: { CN: 'broker' },
    lifetimeMs,
    hosts: [`*.kafka-headless.${ns.name}.svc.cluster.local`],
  });
  await ns.patch('Secret', 'stores', {
    data: secretData(await javaKeystores(renewed, ca.cert, 'store-password', testbed.scratch)),
  });
  await waitFor(
    'a new pod',
    async () => ![undefined, before['kafka-0']].includes((await uidsOf('Pod'))['kafka-0']),
    { timeoutMs: 120_000 },
  );
  await running();
  expect(await consume(login('app-password'), 'guarded')).toEqual(['in']);
});
