// Topics and users against a real Kafka, which runs as a plain process.
import { describe, expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { aclsIn } from '../../src/apis/koperator/user/acl-entries.ts';
import { asInput, commandIn } from '../support/command-line.ts';
import { conditionOf } from '../support/conditions.ts';
import {
  admin,
  anotherNamespace,
  becomes,
  inKafka,
  ns,
  operator,
  proxy,
  shape,
  start,
  useKafkaBroker,
} from '../support/kafka-broker.ts';
import { kafkaTopic, kafkaUser } from '../support/kafka-manifests.ts';
import { crdDeletion, deletions } from './kafka/deletions.ts';
import { tenants } from './kafka/tenants.ts';

const reaches = (name: string, reason: string, kind = 'KafkaTopic') => ns.reaches(name, reason, 60_000, kind);
const messageAt = async (name: string, reason: string) =>
  conditionOf(await reaches(name, reason), 'Ready').message;
const edit = (name: string, spec: object) => ns.patch('KafkaTopic', name, { spec });

async function created(...args: Parameters<typeof kafkaTopic>) {
  await ns.create(kafkaTopic(...args));
  return reaches(args[0], 'TopicReady');
}

async function deleted(name: string, event: string) {
  await ns.remove('KafkaTopic', name);
  await ns.gone('KafkaTopic', name);
  await ns.events(name, event);
}

useKafkaBroker();

describe.concurrent('a topic', () => {
  test('is created, grown, configured, repaired and deleted', async () => {
    await created('life', { config: { 'retention.ms': '1000000', 'min.cleanable.dirty.ratio': '0.50' } });
    await edit('life', {
      partitions: 3,
      config: { 'retention.ms': null, 'min.cleanable.dirty.ratio': null, 'cleanup.policy': 'compact' },
    });
    await becomes('life', shape(3, { 'cleanup.policy': 'compact' }));
    await admin.configure([[{ topic: 'life' }, { 'cleanup.policy': 'delete', 'segment.ms': '600000' }]]);
    await becomes('life', shape(3, { 'cleanup.policy': 'compact' }));
    await deleted('life', 'TopicDeleted');
    await becomes('life', undefined);
  });

  test('refuses to shrink, to change its replicas or to be renamed, and deletes the topic that it made', async () => {
    await created('fixed', { partitions: -1, replicationFactor: -1 });
    await edit('fixed', { partitions: 1 });
    expect(await messageAt('fixed', 'ChangeRefused')).toContain('spec.partitions: the topic has 2');
    await edit('fixed', { partitions: 2, replicationFactor: 2 });
    expect(await messageAt('fixed', 'ChangeRefused')).toContain('spec.replicationFactor');
    await created('bystander');
    await edit('fixed', { replicationFactor: 1, name: 'bystander' });
    expect(await messageAt('fixed', 'ChangeRefused')).toContain('spec.name');
    await deleted('fixed', 'TopicDeleted');
    await becomes('fixed', undefined);
    expect(await inKafka('bystander')).toBeDefined();
  });

  test("passes on Kafka's objections, which spoil no other topic of the batch", async () => {
    await Promise.all([
      ns.create(kafkaTopic('wide', { replicationFactor: 3 })),
      ns.create(kafkaTopic('typo', { config: { 'retention.mss': '1' } })),
      ns.create(kafkaTopic('lost', { clusterRef: { name: 'nowhere' } })),
      created('sound'),
    ]);
    expect(await messageAt('wide', 'TopicRejected')).toMatch(/replication factor/i);
    expect(await messageAt('typo', 'TopicRejected')).toContain('retention.mss');
    await reaches('lost', 'ClusterNotFound');
    await deleted('lost', 'TopicKept');
  });

  test('that was there before is adopted only as it is, and deleted only with the annotation', async () => {
    const config = { 'retention.ms': '-1' };
    await admin.createTopics([{ name: 'old', partitions: 2, replicationFactor: 1, config }]);
    await becomes('old', shape(2, config));
    await ns.create(kafkaTopic('old', { partitions: 2 }, { managedBy: 'koperator' }));
    expect(await messageAt('old', 'TopicExists')).toContain('retention.ms=-1');
    await deleted('old', 'TopicKept');
    await created('old2', { name: 'old', partitions: 2, config });
    await deleted('old2', 'TopicKept');
    expect(await inKafka('old')).toEqual(shape(2, config));
    await created('old3', { name: 'old', partitions: 2, config }, { managedBy: 'Koperator' });
    await deleted('old3', 'TopicDeleted');
  });

  test('outlives its resource when protected, and is untouched when left to another', async () => {
    await created('precious', {}, { 'spillway.dev/keep-topic': 'true' });
    await deleted('precious', 'TopicKept');
    expect(await inKafka('precious')).toBeDefined();
    await ns.create(kafkaTopic('theirs', {}, { managedBy: 'terraform' }));
    expect((await reaches('theirs', 'NotManaged')).status.managedBy).toBe('terraform');
    expect(await inKafka('theirs')).toBeUndefined();
  });

  test('outlives either of two resources that name it', async () => {
    await created('first', { name: 'shared' });
    for (const name of ['second', 'third']) await ns.create(kafkaTopic(name, { name: 'shared' }));
    expect(await messageAt('second', 'Duplicate')).toContain('/first');
    await deleted('second', 'TopicKept');
    await deleted('first', 'TopicKept');
    await reaches('third', 'TopicReady');
    expect(await inKafka('shared')).toEqual(shape(1));
  });

  test('is taken over from Koperator, whose finalizer holds nothing up', async () => {
    const topic = kafkaTopic('inherited');
    await ns.create({
      ...topic,
      metadata: {
        name: 'inherited',
        annotations: { 'spillway.dev/adopt': 'true' },
        finalizers: ['finalizer.kafkatopics.kafka.banzaicloud.io'],
      },
    });
    expect((await reaches('inherited', 'TopicReady')).metadata.finalizers).toEqual([
      'spillway.dev/orderly-stop',
    ]);
  });
});

test('a topic whose status was never written is still its own after a crash', async () => {
  proxy.intercept(({ method, path }) =>
    method === 'PUT' && path.includes('/crashed/') ? { type: 'hang' } : undefined,
  );
  await ns.create(kafkaTopic('crashed'));
  await becomes('crashed', shape(1));
  await operator.stop('SIGKILL');
  proxy.intercept();
  start();
  expect((await reaches('crashed', 'TopicReady')).status.origin).toBe('Created');
});

test("a user's ACLs follow its grants, and leave alone those that others gave", async () => {
  const entry = (rest: string) => `User:CN=app,${rest},Allow,*`;
  const [foreign, read, write] = [
    'Topic,LITERAL,other,Read',
    'Topic,PREFIXED,in.,Read',
    'Topic,LITERAL,out,Write',
  ].map((rest) => aclsIn([entry(rest)])[0]!);
  const lacks = (...missing: unknown[]) =>
    expect
      .poll(() => admin.missingAcls('User:CN=app', [foreign!, read!, write!]), { timeout: 60_000 })
      .toEqual(missing);
  await admin.grant([foreign!]);
  const topicGrants = [
    { topicName: 'in.', accessType: 'read', patternType: 'prefixed' },
    { topicName: 'out', accessType: 'write' },
  ];
  await ns.create(kafkaUser('app', { createCert: false, topicGrants }));
  expect((await reaches('app', 'UserReady', 'KafkaUser')).status.acls).toContain(
    entry('Group,LITERAL,*,Read'),
  );
  await lacks();

  const elsewhere = await anotherNamespace();
  await ns.patch('KafkaCluster', 'kafka', { spec: { allowedNamespaces: [{ names: [elsewhere.name] }] } });
  await elsewhere.create(
    kafkaUser('app', { createCert: false, clusterRef: { name: 'kafka', namespace: ns.name }, topicGrants }),
  );
  await elsewhere.reaches('app', 'Duplicate', 60_000, 'KafkaUser');
  await elsewhere.remove('KafkaUser', 'app');
  await elsewhere.gone('KafkaUser', 'app');
  await lacks();

  await ns.patch('KafkaUser', 'app', { spec: { topicGrants: topicGrants.slice(0, 1) } });
  await lacks(write);
  await ns.remove('KafkaUser', 'app');
  await ns.gone('KafkaUser', 'app');
  await lacks(read, write);
});

describe('a plan', () => {
  /** Plans, sees that Kafka is as it was, and applies. */
  async function planned(manifest: any, look: () => Promise<unknown>) {
    const [input, before] = [asInput([manifest]), await look()];
    const flags = ['-f', '-', '-o', 'json', '--service-route', 'direct'];
    const { stdout } = await commandIn(ns, ['plan', ...flags], { input });
    expect(await look()).toEqual(before);
    await ns.kubectl(['apply', '-f', '-'], input);
    return JSON.parse(stdout).items[0];
  }

  test('says what becomes of a topic', async () => {
    const plan = (spec: object) => planned(kafkaTopic('foreseen', spec), () => inKafka('foreseen'));
    expect(await plan({ config: { 'retention.ms': '1000' } })).toMatchObject({
      summary: 'create',
      steps: ['Create topic foreseen'],
    });
    await reaches('foreseen', 'TopicReady');
    await becomes('foreseen', shape(1, { 'retention.ms': '1000' }));
    expect((await plan({ partitions: 3 })).summary).toBe(
      'change 1 setting, then grow to 3 partitions; no restart',
    );
    await becomes('foreseen', shape(3));
    const { reason, summary } = await plan({ partitions: 2 });
    expect(summary).toBe(`refused: ${await messageAt('foreseen', reason)}`);
  });

  test("says what becomes of a user's ACLs", async () => {
    const granted = (topicName: string) =>
      kafkaUser('foreseen', { createCert: false, topicGrants: [{ topicName, accessType: 'write' }] });
    const acls = (topic: string) => aclsIn([`User:CN=foreseen,Topic,LITERAL,${topic},Write,Allow,*`]);
    const missing = () => admin.missingAcls('User:CN=foreseen', [...acls('a'), ...acls('b')]);
    expect((await planned(granted('a'), missing)).steps).toEqual([
      expect.stringContaining('Write on Topic a'),
    ]);
    await reaches('foreseen', 'UserReady', 'KafkaUser');
    await expect.poll(missing, { timeout: 60_000 }).toEqual(acls('b'));
    expect((await planned(granted('b'), missing)).summary).toBe(
      'grant 4 ACLs, then revoke 4 ACLs; no restart',
    );
    await reaches('foreseen', 'UserReady', 'KafkaUser');
    await expect.poll(missing, { timeout: 60_000 }).toEqual(acls('a'));
  });
});

tenants();

test('settled topics and users cause no writes, and the operator still stops cleanly', async () => {
  const looks = () =>
    proxy.requests.filter(({ path }) => path.endsWith(`${ns.name}/kafkaclusters/kafka`)).length;
  await created('still');
  await ns.events('still', 'TopicReady');
  const [from, before] = [proxy.requests.length, looks()];
  await waitFor('more looks at the cluster', () => looks() >= before + 6);
  expect(proxy.requests.slice(from).filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(await operator.stop()).toBe(0);
  start();
});

deletions();
crdDeletion();
