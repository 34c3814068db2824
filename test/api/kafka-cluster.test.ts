// A KafkaCluster's children, on an API server with no nodes. No broker ever runs here.
import { X509Certificate } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { issue } from '../../src/engines/kafka/pki/certificates.ts';
import { DAY_MS, type KeyPair } from '../../src/engines/kafka/pki/pem.ts';
import { secretData } from '../../src/kube/objects.ts';
import { planIn } from '../support/command-line.ts';
import { useApiServer } from '../support/api-server.ts';
import { conditionOf } from '../support/conditions.ts';
import { authority } from '../support/kafka-authorities.ts';
import { clusterWithGivenCa } from '../support/kafka-certificates.ts';
import {
  brokers,
  disk,
  example,
  kafkaCluster,
  kafkaTopic,
  kafkaUser,
  listeners,
  NODE_PORT,
} from '../support/kafka-manifests.ts';
import { openNamespace } from '../support/namespace.ts';
import { ns, operator, start, useOperatorPerTest, writesTo } from '../support/operator-per-test.ts';

// One test deletes a CRD.
useOperatorPerTest(useApiServer());

const reaches = (reason: string, name = 'kafka') => ns.reaches(name, reason, 60_000, 'KafkaCluster');
const messageAt = async (reason: string) => conditionOf(await reaches(reason), 'Ready').message;
const edit = (spec: object) => ns.patch('KafkaCluster', 'kafka', { spec });
const namesOf = async (kind: string) =>
  (await ns.list(kind, 'app=kafka')).map(({ metadata }) => metadata.name);
const fileOf = async (id: number) =>
  (await ns.until('ConfigMap', `kafka-config-${id}`, Boolean)).data['broker-config'];

async function created(cluster = kafkaCluster()) {
  await ns.create(cluster);
  return ns.until('KafkaCluster', cluster.metadata.name, ({ status }) => status?.brokersState);
}

test('a cluster gets its children, and a restarted operator writes none of them again', async () => {
  const { status } = await created(kafkaCluster(listeners(NODE_PORT)));
  expect(await namesOf('Pod')).toEqual(['kafka-0', 'kafka-1', 'kafka-2']);
  expect(await namesOf('Service')).toEqual([
    'kafka-0-outside',
    'kafka-1-outside',
    'kafka-2-outside',
    'kafka-controller-headless',
    'kafka-headless',
  ]);
  expect(status.clusterID).toMatch(/^[\w-]{22}$/);
  const { metadata } = await ns.get('PersistentVolumeClaim', 'kafka-1-storage-0');
  expect([metadata.ownerReferences, metadata.annotations['spillway.dev/cluster-id']]).toEqual([
    undefined,
    status.clusterID,
  ]);

  await ns.until(
    'KafkaCluster',
    'kafka',
    (found) => found.status.brokersState[2].configurationState === 'ConfigInSync',
  );
  await operator.stop();
  const writes = () =>
    writesTo(ns.name).filter(
      ({ path, body }) => !`${path}${body}`.includes('marker') && !path.includes('/events'),
    );
  const before = writes().length;
  start();
  await created(kafkaCluster({}, 'marker'));
  expect(writes().slice(before)).toEqual([]);
});

test('a lost pod comes back as it was while the spec is refused', async () => {
  await created();
  const [{ metadata, spec }, file] = [await ns.get('Pod', 'kafka-1'), await fileOf(1)];
  await edit({ ingressController: 'contour', clusterImage: 'apache/kafka:4.2.0', readOnlyConfig: 'a=b' });
  await reaches('Unsupported');
  await ns.remove('Pod', 'kafka-1');
  const again = await ns.until('Pod', 'kafka-1', (pod) => pod.metadata.uid !== metadata.uid);
  expect([again.spec, await fileOf(1)]).toEqual([spec, file]);
});

test('edits that would lose data or the quorum are refused', async () => {
  await created();
  const storage = (...storageConfigs: object[]) => ({ brokerConfigGroups: { small: { storageConfigs } } });
  await edit({ brokers: brokers(0, 1) });
  expect(await messageAt('RemovalRefused')).toContain('would lose 2');
  await edit({ brokers: brokers(0, 1, 2), ...storage(disk('/renamed')) });
  expect(await messageAt('ChangeRefused')).toContain('metadata log');
  await edit(storage(disk('/kafka-logs', '500Mi')));
  expect(await messageAt('ChangeRefused')).toContain('cannot shrink');
  await edit({ kRaft: false, zkAddresses: ['zk:2181'], clusterImage: 'apache/kafka:3.9.1' });
  expect(await messageAt('Unsupported')).toContain('does not migrate');
  expect(await namesOf('PersistentVolumeClaim')).toHaveLength(3);
});

test('a bound claim grows', async () => {
  const name = ns.name;
  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name },
    provisioner: 'none',
    allowVolumeExpansion: true,
  };
  await ns.kubectl(['create', '-f', '-'], JSON.stringify(storageClass));
  const sized = (size: string) => [
    { mountPath: '/d', pvcSpec: { ...disk('/d', size).pvcSpec, storageClassName: name } },
  ];
  await created(
    kafkaCluster({
      brokers: [
        { id: 0, brokerConfig: { processRoles: ['broker', 'controller'], storageConfigs: sized('1Gi') } },
      ],
    }),
  );
  await ns.patch('PersistentVolumeClaim', 'kafka-0-storage-0', { status: { phase: 'Bound' } }, 'status');
  const { uid } = (await ns.get('Pod', 'kafka-0')).metadata;
  await ns.patch('KafkaCluster', 'kafka', [
    { op: 'replace', path: '/spec/brokers/0/brokerConfig/storageConfigs', value: sized('2Gi') },
  ]);
  await ns.until(
    'PersistentVolumeClaim',
    'kafka-0-storage-0',
    ({ spec }) => spec.resources.requests.storage === '2Gi',
  );
  expect((await ns.get('Pod', 'kafka-0')).metadata.uid).toBe(uid);
});

test("a broker waits for its load balancer's address, and advertises it", async () => {
  await created(
    kafkaCluster({
      brokers: brokers(0),
      ...listeners({ ...NODE_PORT, accessMethod: 'LoadBalancer', externalStartingPort: 19090 }),
    }),
  );
  await reaches('WaitingForAddress');
  expect(await namesOf('Pod')).toEqual([]);
  await ns.patch(
    'Service',
    'kafka-0-outside',
    { status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } } },
    'status',
  );
  expect(await fileOf(0)).toContain('OUTSIDE://192.0.2.7:19090');
});

test("Koperator's pod, claim and cluster id are taken over with no restart", async () => {
  await operator.stop();
  const cluster = kafkaCluster({ brokers: brokers(0) });
  const { apiVersion, kind, metadata } = await ns.create({
    ...cluster,
    metadata: {
      name: 'kafka',
      annotations: { 'spillway.dev/adopt': 'true' },
      finalizers: ['topics.kafkaclusters.kafka.banzaicloud.io'],
    },
  });
  await ns.patch(kind, 'kafka', { status: { state: 'ClusterRunning', clusterID: 'theirs' } }, 'status');
  const theirs = (name: string, labels = {}) => ({
    name,
    labels: { app: 'kafka', kafka_cr: 'kafka', brokerId: '0', ...labels },
    annotations: { mountPath: '/kafka-logs' },
    ownerReferences: [{ apiVersion, kind, name: 'kafka', uid: metadata.uid, controller: true }],
  });
  await ns.create({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: theirs('kafka-0-storage-0-x7k2p'),
    spec: disk('').pvcSpec,
  });
  await ns.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: theirs('kafka-config-0'),
    data: { 'broker-config': 'old' },
  });
  const containers = [{ name: 'kafka', image: cluster.spec.clusterImage }];
  await ns.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: theirs('kafka-0-9fq4z', { processRoles: 'broker_controller' }),
    spec: { containers },
  });
  start();
  const taken = await ns.until(
    kind,
    'kafka',
    ({ status }) => status.brokersState?.['0'].configurationState === 'ConfigInSync',
  );
  await ns.until('Pod', 'kafka-0-9fq4z', (pod) => pod.metadata.annotations['spillway.dev/revision']);
  expect([taken.status.clusterID, taken.metadata.finalizers, await namesOf('Pod')]).toEqual([
    'theirs',
    undefined,
    ['kafka-0-9fq4z'],
  ]);
  expect(
    (await ns.get('PersistentVolumeClaim', 'kafka-0-storage-0-x7k2p')).metadata.ownerReferences,
  ).toBeUndefined();

  await ns.remove('Pod', 'kafka-0-9fq4z');
  const { spec } = await ns.until('Pod', 'kafka-0', Boolean);
  expect(spec.volumes).toContainEqual({
    name: 'kafka-data-0',
    persistentVolumeClaim: { claimName: 'kafka-0-storage-0-x7k2p' },
  });
  expect(spec.containers[0].command).toContain('theirs');
});

test('volumes of an unknown cluster are never given a new id', async () => {
  const metadata = {
    name: 'old',
    labels: { app: 'kafka', kafka_cr: 'kafka', brokerId: '0' },
    annotations: { mountPath: '/kafka-logs' },
  };
  await operator.stop();
  await ns.create({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: disk('').pvcSpec });
  await ns.create(kafkaCluster());
  start();
  await reaches('ClusterIdUnknown');
  await edit({ envs: [{ name: 'CLUSTER_ID', value: 'recovered' }] });
  expect((await reaches('WaitingForPods')).status.clusterID).toBe('recovered');
});

test("a user gets a certificate of the cluster's CA, but never a broker's name", async () => {
  await created(example('tls')[0]);
  const spec = { clusterRef: { name: 'secure' }, includeJKS: true, expirationSeconds: 7200 };
  await ns.create(kafkaUser('app', spec));
  await ns.reaches('app', 'UserReady', 60_000, 'KafkaUser');
  const { data } = await ns.get('Secret', 'app-tls');
  const [cert, ca] = ['tls.crt', 'ca.crt'].map((key) => new X509Certificate(atob(data[key])));
  expect([cert!.subject, cert!.verify(ca!.publicKey)]).toEqual(['CN=app', true]);
  expect(Object.keys(data)).toEqual([
    'ca.crt',
    'keystore.jks',
    'password',
    'tls.crt',
    'tls.key',
    'truststore.jks',
  ]);

  await ns.patch('KafkaUser', 'app', { spec: { dnsNames: ['app.example'], includeJKS: false } });
  await waitFor('a new certificate', async () =>
    new X509Certificate(atob((await ns.get('Secret', 'app-tls')).data['tls.crt'])).checkHost('app.example'),
  );
  await ns.patch('KafkaUser', 'app', {
    spec: { dnsNames: [`secure-0.secure-headless.${ns.name}.svc.cluster.local`] },
  });
  await ns.reaches('app', 'InvalidSpec', 60_000, 'KafkaUser');
});

const caData = ({ cert, key }: KeyPair) => secretData({ caCert: cert, caKey: key });

async function createdWithCa(ca: KeyPair) {
  await ns.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'secure-ca' }, data: caData(ca) });
  return created(clusterWithGivenCa());
}

test('a CA that is due is warned of, and once it has expired one forced restart loads the next', async () => {
  const cluster = await createdWithCa(await authority('due', { days: [-70, 30] }));
  expect(conditionOf(cluster, 'SpecWarnings').message).toMatch(/secure-ca is valid only until \d{4}-/);

  // Ready but with no address, so that Kafka cannot be asked.
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const { metadata } = await ns.until('Pod', 'secure-0', Boolean);
  await ns.patch('Pod', 'secure-0', { status }, 'status');
  await operator.stop();
  const [expired, next] = [await authority('expired', { days: [-70, -1] }), await authority('next')];
  const { cert, key } = await issue(expired, { subject: { CN: 'secure-broker' }, lifetimeMs: DAY_MS });
  const data = secretData({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': expired.cert });
  await ns.patch('Secret', 'secure-server-certificate', { data });
  await ns.patch('Secret', 'secure-ca', { data: caData(next) });
  start();
  expect(conditionOf(await reaches('Rolling', 'secure'), 'SpecWarnings')?.message).toBeUndefined();
  await ns.kubectl(['annotate', 'pods', '-l', 'kafka_cr=secure', 'spillway.dev/force-restart=true']);
  const pod = await ns.until('Pod', 'secure-0', (found) => found.metadata.uid !== metadata.uid);
  const markOf = (object: any) => object.metadata.annotations['spillway.dev/certificates'];
  const secret = await ns.get('Secret', 'secure-server-certificate');
  expect([markOf(pod), atob(secret.data['ca.crt'])]).toEqual([markOf(secret), next.cert]);
});

const userReaches = (reason: string) => ns.reaches('app', reason, 60_000, 'KafkaUser');
const OF_SECURE = { clusterRef: { name: 'secure' } };

test('a user whose certificate cannot be issued yet gets the new ca.crt, and is not ready', async () => {
  const [old, next] = [await authority('old'), await authority('next')];
  await createdWithCa(old);
  await ns.create(kafkaUser('app', { ...OF_SECURE, includeJKS: true }));
  await userReaches('UserReady');
  // A ready pod that cannot be asked holds the rotation at its first step.
  await ns.patch(
    'Pod',
    'secure-0',
    { status: { conditions: [{ type: 'Ready', status: 'True' }] } },
    'status',
  );
  await ns.patch('Secret', 'secure-ca', { data: caData(next) });
  await reaches('Rolling', 'secure');
  await ns.patch('KafkaUser', 'app', { spec: { dnsNames: ['app.example'] } });
  expect(conditionOf(await userReaches('WaitingForCluster'), 'Ready').message).toContain('its new CA');
  expect(atob((await ns.get('Secret', 'app-tls')).data['ca.crt'])).toBe(old.cert + next.cert);

  await ns.patch('KafkaUser', 'app', { spec: { dnsNames: null } });
  await userReaches('UserReady');
  await ns.remove('Secret', 'secure-ca');
  const { cert, key } = await issue(old, { subject: { CN: 'app' }, lifetimeMs: -60_000 });
  await ns.patch('Secret', 'app-tls', { data: secretData({ 'tls.crt': cert, 'tls.key': key }) });
  expect(conditionOf(await userReaches('WaitingForCluster'), 'Ready').message).toMatch(
    /has expired.*no Secret secure-ca/,
  );
});

test("Koperator's users keep their passwords, and their keys where those will do", async () => {
  const ca = await authority('theirs');
  await createdWithCa(ca);
  await operator.stop();
  const pairOf = (CN: string, { signer = ca, hosts = ['a.example'] } = {}) =>
    issue(signer, { subject: { CN }, lifetimeMs: DAY_MS, hosts });
  const pairs = {
    sound: await pairOf('sound'),
    foreign: await pairOf('foreign', { signer: await authority('other') }),
    misnamed: await pairOf('somebody'),
    edited: await pairOf('edited', { hosts: ['a.example', 'b.example'] }),
    unowned: await pairOf('unowned'),
  };
  for (const [name, { cert, key }] of Object.entries(pairs)) {
    const { apiVersion, kind, metadata } = await ns.create(
      kafkaUser(name, { ...OF_SECURE, includeJKS: true, dnsNames: ['a.example'] }),
    );
    const owner = { apiVersion, kind, name, uid: metadata.uid, controller: true };
    await ns.create({
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/tls',
      metadata: { name: `${name}-tls`, ownerReferences: name === 'unowned' ? [] : [owner] },
      data: secretData({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert, password: 'their-password' }),
    });
  }
  start();
  const kept = [];
  for (const [name, { key }] of Object.entries(pairs)) {
    await ns.reaches(name, name === 'unowned' ? 'NameTaken' : 'UserReady', 60_000, 'KafkaUser');
    const { data } = await ns.get('Secret', `${name}-tls`);
    expect(atob(data.password)).toBe('their-password');
    if (atob(data['tls.key']) === key) kept.push(name);
  }
  expect(kept).toEqual(['sound', 'unowned']);
  const { metadata } = await ns.get('Secret', 'sound-tls');
  expect(metadata.labels).toEqual({ 'spillway.dev/owner-kind': 'KafkaUser' });
});

test('an edit of allowedNamespaces restarts no node, and wakes the topics that it concerns', async () => {
  const team = await openNamespace(ns.kubeconfig);
  await created();
  const revisions = async () =>
    (await ns.list('Pod')).map(({ metadata }) => [
      metadata.uid,
      metadata.annotations['spillway.dev/revision'],
    ]);
  const before = await revisions();
  await operator.stop();
  const flags = ['--namespaces', `${ns.name},${team.name}`, '--poll-seconds', '600'];
  const unhurried = startOperator(ns.kubeconfig, { flags });
  onTestFinished(async () => {
    await Promise.all([unhurried.stop(), team.close()]);
  });
  await team.create(kafkaTopic('orders', { clusterRef: { name: 'kafka', namespace: ns.name } }));
  await team.reaches('orders', 'NotAllowed', 60_000, 'KafkaTopic');
  await edit({ allowedNamespaces: [{ names: [team.name] }] });
  await team.reaches('orders', 'WaitingForCluster', 60_000, 'KafkaTopic');
  const [planned] = await planIn(ns, kafkaCluster({ allowedNamespaces: [] }));
  expect(planned.summary).toBe('withdraw access; no restart');
  await edit({ allowedNamespaces: null });
  await team.reaches('orders', 'NotAllowed', 60_000, 'KafkaTopic');
  await reaches('WaitingForPods');
  expect(await revisions()).toEqual(before);
});

// Last, since it leaves the API server without the kind.
test("with deleteClaims, claims go with their cluster, but not with the cluster's CRD", async () => {
  const ownersOf = async (name: string) =>
    (await ns.get('PersistentVolumeClaim', `${name}-0-storage-0`)).metadata.ownerReferences?.length ?? 0;
  for (const name of ['meant', 'swept']) await created(kafkaCluster({ deleteClaims: true }, name));
  await ns.remove('KafkaCluster', 'meant');
  await ns.gone('KafkaCluster', 'meant');
  await ns.kubectl(['delete', 'crd', 'kafkaclusters.kafka.banzaicloud.io']);
  expect([await ownersOf('meant'), await ownersOf('swept')]).toEqual([1, 0]);
});
