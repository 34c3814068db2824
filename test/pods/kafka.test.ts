// A roll of real brokers. test/e2e/kafka-availability.test.ts also upgrades, grows and shrinks them.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { kafkaCluster, kafkaTopic, listeners, NODE_PORT } from '../support/kafka-manifests.ts';
import {
  consume,
  ns,
  outside,
  produce,
  roll,
  running,
  topicReady,
  useKafkaTestbed,
  watchPartitions,
} from '../support/kafka-testbed.ts';

/** Writes one record after another. The function that it returns ends that, and gives those that Kafka acknowledged. */
function keepProducing(client: string[], topic: string) {
  const acknowledged: string[] = [];
  let isProducing = true;
  const done = (async () => {
    for (let number = 1; isProducing; number++, await sleep(250))
      await produce(client, topic, [String(number)]).then(
        () => acknowledged.push(String(number)),
        () => undefined,
      );
    return acknowledged;
  })();
  return () => ((isProducing = false), done);
}

// kcat runs on the sandbox's own network.
describe.skipIf(process.env.SPILLWAY_KUBECONFIG)('a Kafka cluster', () => {
  useKafkaTestbed(['4.1.1']);

  test('is rolled one broker at a time, and keeps every acknowledged record', async () => {
    await ns.create(kafkaCluster(listeners(NODE_PORT)));
    await ns.create(kafkaTopic('steady', { partitions: 6, replicationFactor: 3 }));
    const first = await running();
    await topicReady('steady');
    const client = outside(first);
    await produce(client, 'steady', ['before']);

    const stopWatching = watchPartitions(client, 'steady');
    const stopProducing = keepProducing(client, 'steady');
    const rolled = roll({ readOnlyConfig: `${first.spec.readOnlyConfig}log.retention.hours=100\n` });
    const [, seen, acknowledged] = await Promise.all([
      rolled,
      rolled.then(stopWatching, stopWatching),
      rolled.then(stopProducing, stopProducing),
    ]);

    console.log({ acknowledged: acknowledged.length, ...seen });
    expect(seen).toMatchObject({ offline: 0, fewestInSync: 2 });
    expect(acknowledged).not.toEqual([]);
    expect(await consume(client, 'steady')).toEqual(expect.arrayContaining(['before', ...acknowledged]));
  });
});
