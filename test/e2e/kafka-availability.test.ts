import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { brokers, kafkaCluster, kafkaTopic, listeners, NODE_PORT } from '../support/kafka-manifests.ts';
import * as testbed from '../support/kafka-testbed.ts';
import {
  consume,
  edit,
  messageOf,
  ns,
  outside,
  partitionsOf,
  reaches,
  roll,
  running,
  uidsOf,
  watchPartitions,
} from '../support/kafka-testbed.ts';

testbed.useKafkaTestbed(['3.9.1', '4.1.1']);

async function producerEvents(): Promise<any[]> {
  const lines = (await ns.kubectl(['logs', 'producer'])).split('\n');
  return lines.filter((line) => line.startsWith('{') && line.endsWith('}')).map((line) => JSON.parse(line));
}

/** Kills the operator as soon as the cluster's status says that this work is under way. */
async function killOperatorAt(progress: RegExp) {
  await ns.until('KafkaCluster', 'kafka', (cluster) => progress.test(messageOf(cluster)), 240_000);
  await testbed.restartOperator('SIGKILL');
}

test('every acknowledged record outlives a roll, an upgrade, two switches of address, growth and shrinking', async () => {
  await ns.create(
    kafkaCluster({
      clusterImage: 'apache/kafka:3.9.1',
      headlessServiceEnabled: false,
      ...listeners(NODE_PORT),
    }),
  );
  await ns.create(kafkaTopic('steady', { partitions: 8, replicationFactor: 3 }));
  const first = await running();
  await testbed.topicReady('steady');
  const client = outside(first);
  const nodePorts = async () =>
    Object.entries(await uidsOf('Service')).filter(([name]) => /-[012]-outside$/.test(name));
  const firstNodePorts = await nodePorts();
  const producer = `echo retries=1000 >/tmp/config; exec /opt/kafka/bin/kafka-verifiable-producer.sh --producer.config /tmp/config \
    --bootstrap-server kafka-all-broker:29092 --topic steady --acks -1 --throughput 20`;
  await ns.create(testbed.toolPod('producer', 'apache/kafka:4.1.1', ['bash', '-c', producer]));
  let acknowledged: string[] = [];
  async function stillProducing(step: string) {
    const successes = async () =>
      (await producerEvents()).filter(({ name }) => name === 'producer_send_success');
    const before = (await successes().catch(() => [])).length;
    acknowledged = await waitFor(`records after ${step}`, async () => {
      const now = await successes();
      return now.length > before && now.map(({ value }) => value);
    });
    console.log(`${new Date().toISOString()} after ${step}: ${acknowledged.length} acknowledged`);
  }
  await stillProducing('the start');
  const stopWatching = watchPartitions(client, 'steady');

  await Promise.all([
    roll({ readOnlyConfig: `${first.spec.readOnlyConfig}log.retention.hours=100\n` }),
    killOperatorAt(/2 to go/),
  ]);
  await stillProducing('a static change');

  const [upgraded] = await Promise.all([
    roll({ clusterImage: 'apache/kafka:4.1.1' }),
    killOperatorAt(/Restarting.*1 to go/),
  ]);
  expect(upgraded.status.brokersState['2'].version).toBe('4.1.1');
  expect(upgraded.status.metadataVersion).toBeGreaterThan(first.status.metadataVersion);
  await stillProducing('the upgrade');

  const internal = async () =>
    (await ns.list('Service'))
      .filter(({ spec, metadata }) => spec.type === 'ClusterIP' && !metadata.deletionTimestamp)
      .map(({ metadata }) => metadata.name);
  await Promise.all([roll({ headlessServiceEnabled: true }), killOperatorAt(/2 to go/)]);
  expect(await internal()).toEqual(['kafka-controller-headless', 'kafka-headless']);
  await stillProducing('the switch to headless');
  await roll({ headlessServiceEnabled: false });
  expect(await internal()).toEqual(['kafka-0', 'kafka-1', 'kafka-2', 'kafka-all-broker']);
  await stillProducing('the switch back');

  const pods = await uidsOf('Pod');
  const heldBy = async (id: number) =>
    (await partitionsOf(client, 'steady')).filter(({ replicas }) => replicas.includes(id)).length;
  await edit({ brokers: brokers(0, 1, 2, 3) });
  await killOperatorAt(/Moving replicas/);
  await running();
  expect(await heldBy(3)).toBe(6);
  await stillProducing('growth');

  await edit({ brokers: brokers(0, 1, 2) });
  await killOperatorAt(/replicas left to move/);
  const last = await running();
  expect(await heldBy(3)).toBe(0);
  expect(await uidsOf('Pod')).toEqual(pods);
  expect(Object.keys(last.status.brokersState)).toEqual(['0', '1', '2']);
  expect(last.status.throttledTopics).toBeUndefined();
  await stillProducing('shrinking');

  const seen = await stopWatching();
  const failed = (await producerEvents()).filter(({ name }) => name === 'producer_send_error').length;
  const read = new Set(await consume(client, 'steady'));
  console.log({ acknowledged: acknowledged.length, failed, read: read.size, ...seen });
  expect(acknowledged.filter((value) => !read.has(value))).toEqual([]);
  expect(seen.samples).toBeGreaterThan(100);
  expect(seen).toMatchObject({ offline: 0, fewestInSync: 2 });
  expect(await nodePorts()).toEqual(firstNodePorts);

  await edit({ brokers: brokers(0, 1) });
  expect(messageOf(await reaches('RemovalRefused'))).toContain('would lose 2');
});
