// Joins one API's three reconcilers to the worlds in which `spillway plan` runs them.
import type { PreviewContext, Previewer, Simulation } from '../../../contracts/preview.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KafkaAdapters } from '../adapter.ts';
import { AdminClientPool } from '../admin/pool.ts';
import { boundClusterOf } from '../model/user.ts';
import { targetOf } from '../topic/plan.ts';
import { kafkaTopicReconciler } from '../topic/reconciler.ts';
import type { UserDependencies } from '../user/grants.ts';
import { kafkaUserReconciler } from '../user/reconciler.ts';
import { UserRecords } from '../user/records.ts';
import { kafkaClusterWorld, kafkaEntityWorld, RecordingAdminPool, StrictAccessReader } from './worlds.ts';

export function kafkaPreviewers(adapters: KafkaAdapters, context: PreviewContext): Previewer[] {
  const real = new AdminClientPool(adapters.cluster, context);
  const dependenciesIn = (
    simulation: Simulation<ManagedObject>,
  ): UserDependencies & { pool: RecordingAdminPool } => {
    const { client } = simulation.environment;
    return {
      client,
      pool: new RecordingAdminPool(adapters.cluster, simulation, real),
      access: new StrictAccessReader(adapters.cluster, client),
      records: new UserRecords(client, adapters.cluster.clusterLabel),
    };
  };
  /** Offline, a topic's or a user's cluster is taken to exist, and to serve its namespace. */
  const seedCluster = (simulation: Simulation<ManagedObject>, key: string): void => {
    const [namespace, name = ''] = key.split('/');
    const { apiVersion, kind } = adapters.cluster.definition.resource;
    const spec = adapters.cluster.standInSpec(simulation.resource().metadata.namespace);
    simulation.put({ apiVersion, kind, metadata: { namespace, name }, spec } as KubeObject);
  };

  const clusters: Previewer<ManagedObject> = {
    definition: adapters.cluster.definition,
    close: () => real.close(),
    createWorld: (simulation) =>
      kafkaClusterWorld(adapters.cluster, simulation, dependenciesIn(simulation).pool),
  };
  const topics: Previewer<ManagedObject> = {
    definition: adapters.topic.definition,
    createWorld(simulation) {
      const dependencies = dependenciesIn(simulation);
      return {
        ...kafkaEntityWorld(kafkaTopicReconciler(adapters.topic, dependencies)),
        seed() {
          const topic = adapters.topic.toModel(simulation.resource());
          const { cluster, name } = targetOf(topic);
          seedCluster(simulation, cluster);
          if (topic.state.isManaging) void dependencies.pool.admin.createTopics([{ ...topic, name }]);
        },
      };
    },
  };
  const users: Previewer<ManagedObject> = {
    definition: adapters.user.definition,
    createWorld: (simulation) => ({
      ...kafkaEntityWorld(kafkaUserReconciler(adapters.user, dependenciesIn(simulation))),
      seed: () => seedCluster(simulation, boundClusterOf(adapters.user.toModel(simulation.resource()))),
    }),
  };
  return [clusters, topics, users];
}
