// Joins the three Kafka reconcilers to the worlds in which `spillway plan` runs them.
import { kafkaClusterKind } from '../../engines/kafka/cluster/kind.ts';
import { kafkaTopicKind } from '../../engines/kafka/topic/kind.ts';
import { kafkaUserKind } from '../../engines/kafka/user/kind.ts';
import { withDefaults } from '../../schema/defaults.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { PreviewContext, Previewer, Simulation } from '../../contracts/preview.ts';
import { AdminClientPool } from '../../engines/kafka/admin/pool.ts';
import { kafkaClusterReconciler } from '../../engines/kafka/cluster/reconciler.ts';
import { KAFKA_CLUSTERS, specSchema, type KafkaCluster } from '../../engines/kafka/model/cluster.ts';
import { resolveNodes } from '../../engines/kafka/model/nodes.ts';
import { readProperties } from '../../engines/kafka/model/properties.ts';
import { type KafkaTopic } from '../../engines/kafka/model/topic.ts';
import { boundClusterOf, type KafkaUser } from '../../engines/kafka/model/user.ts';
import {
  kafkaClusterWorld,
  kafkaEntityWorld,
  RecordingAdminPool,
  StrictAccessReader,
} from '../../engines/kafka/preview/worlds.ts';
import { isManaging, targetOf } from '../../engines/kafka/topic/plan.ts';
import { kafkaTopicReconciler } from '../../engines/kafka/topic/reconciler.ts';
import { kafkaUserReconciler } from '../../engines/kafka/user/reconciler.ts';
import { UserRecords } from '../../engines/kafka/user/records.ts';

/** Offline, a topic's or a user's cluster is taken to exist, and to serve its namespace. */
function seedCluster(simulation: Simulation<KubeObject>, key: string): void {
  const [namespace, name = ''] = key.split('/');
  const { apiVersion, kind } = KAFKA_CLUSTERS;
  const allowedNamespaces = [{ names: [simulation.resource().metadata.namespace] }];
  const spec = {
    brokers: [],
    listenersConfig: { internalListeners: [], sslSecrets: { create: true } },
    allowedNamespaces,
  };
  simulation.put({ apiVersion, kind, metadata: { namespace, name }, spec } as KubeObject);
}

export function kafkaPreviewers(context: PreviewContext): Previewer[] {
  const real = new AdminClientPool(context);
  const clusters: Previewer<KafkaCluster> = {
    definition: kafkaClusterKind,
    close: () => real.close(),
    createWorld(simulation) {
      const pool = new RecordingAdminPool(simulation, real);
      return kafkaClusterWorld(simulation, {
        reconciler: kafkaClusterReconciler(simulation.environment, pool, () => undefined),
        pool,
        dynamicSettings: ({ spec }) =>
          new Map([
            [undefined, readProperties(spec.clusterWideConfig)],
            ...resolveNodes(withDefaults(specSchema, spec)).map(
              ({ id, config }) => [id, readProperties(config.config)] as const,
            ),
          ]),
        allowedNamespaces: ({ spec }) => spec.allowedNamespaces ?? [],
      });
    },
  };
  const topics: Previewer<KafkaTopic> = {
    definition: kafkaTopicKind,
    createWorld(simulation) {
      const { client } = simulation.environment;
      const pool = new RecordingAdminPool(simulation, real);
      return {
        ...kafkaEntityWorld(kafkaTopicReconciler(client, pool, new StrictAccessReader(client))),
        seed() {
          const topic = simulation.resource();
          const { cluster, name } = targetOf(topic);
          seedCluster(simulation, cluster);
          if (isManaging(topic)) void pool.admin.createTopics([{ config: {}, ...topic.spec, name }]);
        },
      };
    },
  };
  const users: Previewer<KafkaUser> = {
    definition: kafkaUserKind,
    createWorld(simulation) {
      const { client } = simulation.environment;
      const pool = new RecordingAdminPool(simulation, real);
      const tools = { pool, access: new StrictAccessReader(client), records: new UserRecords(client) };
      return {
        ...kafkaEntityWorld(kafkaUserReconciler(client, tools)),
        seed: () => seedCluster(simulation, boundClusterOf(simulation.resource())),
      };
    },
  };
  return [clusters, topics, users];
}
