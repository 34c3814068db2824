import { expect, test, vi } from 'vitest';
import { kafkaCluster, kafkaTopic } from '../../../../test/support/kafka-manifests.ts';
import { clusterAdapter } from '../../../apis/koperator/cluster/adapter.ts';
import { topicAdapter } from '../../../apis/koperator/topic/adapter.ts';
import { ApiError } from '../../../kube/errors.ts';
import { callReconciler } from '../../../runtime/controller/call-reconciler.ts';
import { AccessReader } from '../access.ts';
import { AdminClientPool } from '../admin/pool.ts';
import { kafkaTopicReconciler } from './reconciler.ts';

const DISCOVERY = {
  resources: ['KafkaTopic', 'App'].map((kind) => ({
    kind,
    name: `${kind.toLowerCase()}s`,
    verbs: ['create'],
  })),
};
const ownedBy = (kind: string) => [{ apiVersion: 'example.com/v1', kind, name: 'a', uid: '2' }];
const forbid = () => Promise.reject(new ApiError(403, {}));

test.concurrent.for([
  { when: 'nothing else is deleted', reason: 'TopicDeleted' },
  { when: 'its cluster was deleted since the last look', hasCluster: false, reason: 'TopicKept' },
  { when: 'its namespace cannot be read', isNamespaceForbidden: true, reason: 'TopicKept' },
  { when: 'its owner cannot be read', ownerReferences: ownedBy('App'), reason: 'TopicKept' },
  { when: "its owner's CRD has gone", ownerReferences: ownedBy('Gone'), keep: 'false', reason: 'TopicKept' },
])('when $when, a deletion ends as $reason', async (row) => {
  const { hasCluster = true, isNamespaceForbidden, ownerReferences, keep, reason } = row;
  const cluster = kafkaCluster();
  const client: any = {
    get: async ({ kind }: any) => (kind === 'App' ? forbid() : hasCluster ? cluster : undefined),
    list: async () => ({ items: [] }),
    read: async (path: string) =>
      path.startsWith('/apis') ? DISCOVERY : isNamespaceForbidden ? forbid() : { metadata: {} },
  };
  const pool = new AdminClientPool(clusterAdapter, { client } as any);
  const deleteTopic = vi.fn(async () => {});
  const admin: any = { deleteTopic, topology: async () => ({ topics: new Map() }), settings: async () => [] };
  vi.spyOn(pool, 'locate').mockResolvedValue({ cluster: clusterAdapter.toModel(cluster), admin });
  const topic = {
    ...kafkaTopic('orders', {}, { 'spillway.dev/keep-topic': keep }),
    status: { state: 'created', origin: 'Created' },
  };
  const deletionTimestamp = '2026-01-01T00:00:00Z';
  Object.assign(topic.metadata, { namespace: 'a', uid: '1', deletionTimestamp, ownerReferences });
  const settings = { namespaces: [], pollSeconds: 1 };
  const context: any = { yieldWorker: (work: unknown) => work, settings, isOverdue: true };
  const reconciler = kafkaTopicReconciler(topicAdapter, {
    client,
    pool,
    access: new AccessReader(clusterAdapter, client),
  });
  await expect
    .poll(async () => (await callReconciler(reconciler, topic, context)).events, { timeout: 30_000 })
    .toMatchObject([{ reason }]);
  expect(deleteTopic).toHaveBeenCalledTimes(reason === 'TopicKept' ? 0 : 1);
});
