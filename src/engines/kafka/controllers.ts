import type { KubeObject } from '../../schema/object.ts';
import { Controller } from '../../runtime/controller/controller.ts';
import type { Runnable } from '../../runtime/controller/runnable.ts';
import type { Environment } from '../../runtime/controller/reconciler.ts';
import { AccessPoller } from './access-poller.ts';
import { Directory } from './admin/directory.ts';
import { kafkaPrivatePorts } from './cluster/private-ports.ts';
import { kafkaClusterReconciler } from './cluster/reconciler.ts';
import { kafkaTopicReconciler } from './topic/reconciler.ts';
import { kafkaUserReconciler } from './user/reconciler.ts';
import { UserRecords } from './user/records.ts';
import { Revoker } from './user/revoker.ts';

export function kafkaControllers(environment: Environment): Runnable[] {
  const { client } = environment;
  const directory = new Directory(environment);
  const access = new AccessPoller(environment);
  const tools = { access, directory, records: new UserRecords(client) };
  const revoker = new Revoker(environment, tools);
  const clusters = new Controller(
    kafkaClusterReconciler(environment, directory, () => access.recheck()),
    environment,
    kafkaPrivatePorts,
  );
  const topics = new Controller(kafkaTopicReconciler(client, directory, access), environment);
  const users = new Controller(
    kafkaUserReconciler(client, tools, (key) => revoker.wakeUser(key)),
    environment,
  );
  access.onChange((namespace) => {
    const isConcerned = ({ metadata }: KubeObject): boolean => metadata.namespace === namespace;
    topics.wake(isConcerned);
    users.wake(isConcerned);
    revoker.wakeNamespace(namespace);
  });
  return [directory, access, clusters, topics, users, revoker];
}
