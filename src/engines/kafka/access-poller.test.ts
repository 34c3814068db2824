import { expect, test } from 'vitest';
import { kafkaCluster } from '../../../test/support/kafka-manifests.ts';
import { clusterAdapter } from '../../apis/koperator/cluster/adapter.ts';
import { AccessPoller } from './access-poller.ts';

test("a change of a namespace's labels is reported, with no question being asked", async () => {
  const labels = { kafka: 'yes' };
  const cluster = kafkaCluster({ allowedNamespaces: [{ selector: { matchLabels: { ...labels } } }] });
  const client = {
    get: async ({ kind }: any) => (kind === 'Namespace' ? { metadata: { labels } } : cluster),
  };
  const poller = new AccessPoller(clusterAdapter, { client, settings: { pollSeconds: 0.2 } } as any);
  const stop = new AbortController();
  const running = poller.run(stop.signal);
  const changed = new Promise((resolve) => poller.onChange(resolve));
  expect((await poller.of('platform/kafka', 'team')).prefixes).toEqual(['']);
  labels.kafka = 'no';
  expect(await changed).toBe('team');
  stop.abort();
  await running;
});
