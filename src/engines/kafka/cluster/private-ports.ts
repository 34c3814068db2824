// Has a NetworkPolicy close the controllers' listener, since whoever reaches it can change the cluster's metadata.
import type { PrivatePorts } from '../../../schema/private-ports.ts';
import { isKRaft, type KafkaClusterModel } from '../model/cluster.ts';

export function kafkaPrivatePorts(cluster: KafkaClusterModel): PrivatePorts {
  const { naming, controllerListener: listener } = cluster;
  // In ZooKeeper mode one listener may serve both the controller and the brokers' clients.
  const isShared = !isKRaft(cluster) && listener?.isInterBroker;
  return {
    name: naming.networkPolicy,
    workload: naming.selector,
    roles: { label: naming.appLabel.key, values: [naming.appLabel.value] },
    labelsOf: () => undefined,
    ports: listener && !isShared ? [listener.port] : [],
    exposed: [],
    field: cluster.networkPolicy,
  };
}
