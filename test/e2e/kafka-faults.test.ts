import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { brokers, disk, kafkaCluster, kafkaTopic, listeners, NODE_PORT } from '../support/kafka-manifests.ts';
import * as testbed from '../support/kafka-testbed.ts';
import {
  consume,
  edit,
  messageOf,
  ns,
  outside,
  produce,
  reaches,
  running,
  topicReady,
  uidsOf,
} from '../support/kafka-testbed.ts';

testbed.useKafkaTestbed(['3.9.1', '4.1.1']);

const changed = (before: Record<string, string>, after: Record<string, string>) =>
  Object.keys(before).filter((name) => after[name] !== before[name]);

test('a headless cluster with a NodePort listener rolls through a second death and a bad config', async () => {
  await ns.create(kafkaCluster(listeners(NODE_PORT)));
  await ns.create(kafkaTopic('wide', { partitions: 3, replicationFactor: 3 }));
  await ns.create(kafkaTopic('lone', { partitions: 3, config: { 'min.insync.replicas': '2' } }));
  const first = await running();
  await Promise.all([topicReady('wide'), topicReady('lone')]);
  const [client, services] = [outside(first), await uidsOf('Service')];
  await produce(client, 'wide', ['a', 'b', 'c']);
  const metrics = await ns.kubectl([
    'get',
    '--raw',
    `/api/v1/namespaces/${ns.name}/pods/kafka-0:9020/proxy/metrics`,
  ]);
  expect(metrics).toMatch(/^kafka_server_replicamanager_underreplicatedpartitions 0/m);
  await ns.until('PodDisruptionBudget', 'kafka-pdb', ({ status }) => status.disruptionsAllowed === 1);

  let pods = await uidsOf('Pod');
  await edit({
    clusterWideConfig: 'log.retention.ms=7200000',
    brokerConfigGroups: { small: { config: 'num.io.threads=6' } },
  });
  expect((await running()).status.brokersState['1'].dynamicKeys).toEqual(['num.io.threads']);
  await edit({ clusterWideConfig: 'auto.create.topics.enable=true' });
  expect(messageOf(await reaches('ConfigRejected'))).toContain('auto.create.topics.enable');
  await edit({ clusterWideConfig: null });
  await running();
  expect(await uidsOf('Pod')).toEqual(pods);

  const good = `${first.spec.readOnlyConfig}log.retention.hours=100\n`;
  await edit({ readOnlyConfig: good });
  const [rolled] = await waitFor('the first new pod', async () => {
    const names = changed(pods, await uidsOf('Pod'));
    return names.length > 0 && names;
  });
  await ns.remove(
    'Pod',
    Object.keys(pods).find((name) => name !== rolled)!,
    1,
  );
  await running();
  expect(changed(pods, await uidsOf('Pod'))).toHaveLength(3);

  pods = await uidsOf('Pod');
  await edit({ readOnlyConfig: `${good}num.network.threads=many\n` });
  expect(messageOf(await reaches('PodTrouble'))).toMatch(/halted.*num\.network\.threads/);
  await produce(client, 'wide', ['d']);
  await edit({ readOnlyConfig: good });
  await running();
  expect(changed(pods, await uidsOf('Pod'))).toHaveLength(1);
  expect((await consume(client, 'wide')).sort()).toEqual(['a', 'b', 'c', 'd']);
  expect(await uidsOf('Service')).toEqual(services);

  await testbed.deleteClusters();
  await testbed.restartOperator();
  await ns.create(kafkaCluster(listeners(NODE_PORT)));
  const again = await running();
  expect(again.status.clusterID).toBe(first.status.clusterID);
  expect((await consume(outside(again), 'wide')).sort()).toEqual(['a', 'b', 'c', 'd']);
});

test('a cluster in ZooKeeper mode serves traffic, and gives up a broker only when its topics allow', async () => {
  const config = 'dataDir=/tmp/zookeeper\\nclientPort=2181\\nadmin.enableServer=false\\n';
  const start = `printf '${config}' >/tmp/zoo.cfg; exec /opt/kafka/bin/zookeeper-server-start.sh /tmp/zoo.cfg`;
  await ns.create(testbed.toolPod('zookeeper', 'apache/kafka:3.9.1', ['bash', '-c', start]));
  await ns.create({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'zookeeper' },
    spec: { selector: { tool: 'zookeeper' }, ports: [{ port: 2181 }] },
  });
  const mode = {
    kRaft: false,
    zkAddresses: ['zookeeper:2181'],
    zkPath: '/one',
    clusterImage: 'apache/kafka:3.9.1',
    readOnlyConfig: '',
  };
  await ns.create(kafkaCluster({ ...mode, brokers: brokers(0, 1), ...listeners(NODE_PORT) }));
  await ns.create(kafkaTopic('pair', { partitions: 2, replicationFactor: 2 }));
  await ns.create(kafkaTopic('single', { partitions: 4 }));
  const client = outside(await running());
  await Promise.all([topicReady('pair'), topicReady('single')]);
  for (const partition of ['0', '1', '2', '3'])
    await produce([...client, '-p', partition], 'single', [partition]);
  await testbed.roll({ readOnlyConfig: 'auto.create.topics.enable=false' });

  await edit({ brokers: brokers(0) });
  expect(messageOf(await reaches('RemovalRefused'))).toContain('topic pair has 2 replicas');
  await ns.remove('KafkaTopic', 'pair');
  const last = await running();
  expect(Object.keys(await uidsOf('Pod'))).toEqual(['kafka-0']);
  expect((await consume(outside(last), 'single')).sort()).toEqual(['0', '1', '2', '3']);
});

test('with a controller of its own, a broker learns its rack, and its replicas move to a new disk', async () => {
  await ns.kubectl(['label', 'nodes', '--all', '--overwrite', 'topology.kubernetes.io/zone=west']);
  const { small } = kafkaCluster().spec.brokerConfigGroups;
  await ns.create(
    kafkaCluster({
      readOnlyConfig: '',
      deleteClaims: true,
      rackAwareness: { labels: ['topology.kubernetes.io/zone'] },
      brokerConfigGroups: {
        small: { ...small, processRoles: ['broker'] },
        quorum: { ...small, processRoles: ['controller'] },
      },
      brokers: [{ id: 9, brokerConfigGroup: 'quorum' }, ...brokers(0)],
      ...listeners(NODE_PORT),
    }),
  );
  await ns.create(kafkaTopic('kept', { partitions: 2 }));
  const first = await running();
  await topicReady('kept');
  await produce(outside(first), 'kept', ['x', 'y']);
  expect(first.status.brokersState['0'].rackAwarenessState).toBe('Configured');
  expect(await ns.kubectl(['logs', 'kafka-0'])).toContain('broker.rack = west');

  await edit({ brokerConfigGroups: { small: { storageConfigs: [disk('/bigger', '2Gi')] } } });
  await running();
  expect((await consume(outside(first), 'kept')).sort()).toEqual(['x', 'y']);
  await ns.gone('PersistentVolumeClaim', 'kafka-0-storage-0');
  expect(Object.keys(await uidsOf('PersistentVolumeClaim'))).toEqual([
    'kafka-0-storage-1',
    'kafka-9-storage-0',
  ]);
});
