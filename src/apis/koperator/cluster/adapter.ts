// KafkaCluster: its definition, and the adapter through which the engine reads and writes it.
import type { KafkaClusterAdapter } from '../../../engines/kafka/adapter.ts';
import { kafkaPrivatePorts } from '../../../engines/kafka/cluster/private-ports.ts';
import type { KafkaClusterModel } from '../../../engines/kafka/model/cluster.ts';
import type { DesiredNode } from '../../../engines/kafka/model/nodes.ts';
import { renderNewCluster } from '../../../engines/kafka/render/new-cluster.ts';
import { columnsWith } from '../../../schema/columns.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { KOPERATOR_FINALIZERS } from '../group.ts';
import { resolveBrokers } from './brokers.ts';
import { checkCluster } from './checks.ts';
import { CLUSTER_LABEL, NODE_LABEL_SELECTOR, nodeLabelReader } from './naming.ts';
import { clusterSchema, KAFKA_CLUSTERS, type KafkaCluster } from './schema.ts';
import { writeClusterStatus } from './status.ts';
import { CLUSTER_FIELDS, toClusterModel } from './to-model.ts';
import { toNode } from './to-nodes.ts';

function toNodes({ spec }: KafkaCluster, cluster: KafkaClusterModel): DesiredNode[] {
  return resolveBrokers(spec).map((broker) => toNode(spec, cluster, broker));
}

const definition: ResourceDefinition<KafkaCluster> = {
  resource: KAFKA_CLUSTERS,
  shortNames: [],
  categories: ['spillway'],
  schema: clusterSchema,
  columns: columnsWith([
    { name: 'State', type: 'string', jsonPath: '.status.state' },
    { name: 'Nodes', type: 'string', jsonPath: '.status.readyNodes' },
  ]),
  privatePorts: (resource) => kafkaPrivatePorts(toClusterModel(resource)),
  foreignFinalizers: KOPERATOR_FINALIZERS,
  check: checkCluster,
  render(resource) {
    const cluster = toClusterModel(resource);
    return renderNewCluster(cluster, toNodes(resource, cluster));
  },
};

export const clusterAdapter: KafkaClusterAdapter<KafkaCluster> = {
  definition,
  fields: CLUSTER_FIELDS,
  ...nodeLabelReader,
  nodeLabelSelector: NODE_LABEL_SELECTOR,
  clusterLabel: CLUSTER_LABEL,
  toModel: toClusterModel,
  toNodes,
  writeStatus: writeClusterStatus,
  standInSpec: (namespace) => ({
    brokers: [],
    listenersConfig: { internalListeners: [], sslSecrets: { create: true } },
    allowedNamespaces: [{ names: [namespace] }],
  }),
};
