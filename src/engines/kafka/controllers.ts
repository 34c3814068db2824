import type { KubeObject } from '../../schema/object.ts';
import { Controller } from '../../runtime/controller/controller.ts';
import type { Runnable } from '../../runtime/controller/runnable.ts';
import type { Environment } from '../../runtime/controller/reconciler.ts';
import { AccessPoller } from './access-poller.ts';
import { AdminClientPool } from './admin/pool.ts';
import { kafkaClusterReconciler } from './cluster/reconciler.ts';
import { kafkaTopicReconciler } from './topic/reconciler.ts';
import { kafkaUserReconciler } from './user/reconciler.ts';
import { UserRecords } from './user/records.ts';
import { Revoker } from './user/revoker.ts';

export function kafkaControllers(environment: Environment): Runnable[] {
  const { client } = environment;
  const pool = new AdminClientPool(environment);
  const access = new AccessPoller(environment);
  const dependencies = { access, pool, records: new UserRecords(client) };
  const revoker = new Revoker(environment, dependencies);
  const clusters = new Controller(
    kafkaClusterReconciler(environment, pool, () => access.recheck()),
    environment,
  );
  const topics = new Controller(kafkaTopicReconciler(client, pool, access), environment);
  const users = new Controller(
    kafkaUserReconciler(client, dependencies, (key) => revoker.wakeUser(key)),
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
