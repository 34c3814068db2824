// Kafka's controller listener. Whoever reaches it can change the cluster's metadata.
import type { PrivatePorts } from '../../../schema/private-ports.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { controllerListener } from '../model/listeners.ts';
import { selectorOf } from '../model/names.ts';

export function kafkaPrivatePorts(cluster: KafkaCluster): PrivatePorts {
  const { metadata, spec } = cluster;
  const listener = controllerListener(spec);
  // In ZooKeeper mode one listener may serve both the controller and the brokers' clients.
  const isShared = !spec.kRaft && listener?.usedForInnerBrokerCommunication;
  return {
    name: `${metadata.name}-kafka-ports`,
    workload: selectorOf(cluster),
    roles: { label: 'app', values: ['kafka'] },
    labelsOf: () => undefined,
    ports: listener && !isShared ? [listener.containerPort] : [],
    exposed: [],
    field: spec.networkPolicy,
  };
}
