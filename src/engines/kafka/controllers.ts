import { Controller } from '../../runtime/controller/controller.ts';
import type { Environment } from '../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../runtime/controller/runnable.ts';
import type { KubeObject } from '../../schema/object.ts';
import { AccessPoller } from './access-poller.ts';
import type { KafkaAdapters } from './adapter.ts';
import { AdminClientPool } from './admin/pool.ts';
import { kafkaClusterReconciler } from './cluster/reconciler.ts';
import { kafkaTopicReconciler } from './topic/reconciler.ts';
import { kafkaUserReconciler } from './user/reconciler.ts';
import { UserRecords } from './user/records.ts';
import { Revoker } from './user/revoker.ts';

/** Everything that runs one API's Kafka clusters, topics and users. */
export function kafkaControllers(adapters: KafkaAdapters, environment: Environment): Runnable[] {
  const { client } = environment;
  const pool = new AdminClientPool(adapters.cluster, environment);
  const access = new AccessPoller(adapters.cluster, environment);
  const records = new UserRecords(client, adapters.cluster.clusterLabel);
  const dependencies = { client, access, pool, records };
  const revoker = new Revoker(adapters.user, environment, dependencies);
  const clusters = new Controller(
    kafkaClusterReconciler(adapters.cluster, environment, pool, () => access.recheck()),
    environment,
  );
  const topics = new Controller(kafkaTopicReconciler(adapters.topic, dependencies), environment);
  const users = new Controller(
    kafkaUserReconciler(adapters.user, dependencies, (key) => revoker.wakeUser(key)),
    environment,
  );
  access.onChange((namespace) => {
    const isConcerned = ({ metadata }: KubeObject): boolean => metadata.namespace === namespace;
    topics.wake(isConcerned);
    users.wake(isConcerned);
    revoker.wakeNamespace(namespace);
  });
  return [pool, access, clusters, topics, users, revoker];
}
