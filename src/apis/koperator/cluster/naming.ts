// Koperator's names and labels. Its running clusters are adopted with no restart only because these are the same.
import type { KafkaNaming, NodeLabelReader } from '../../../engines/kafka/model/names.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { KafkaCluster } from './schema.ts';

const APP_LABEL = { key: 'app', value: 'kafka' };
export const CLUSTER_LABEL = 'kafka_cr';
export const NODE_LABEL_SELECTOR = `app=kafka,${CLUSTER_LABEL},brokerId`;

export const nodeIdOf = ({ metadata }: KubeObject): number => Number(metadata.labels?.brokerId ?? NaN);

export const nodeLabelReader: NodeLabelReader = {
  nodeIdOf,
  isBrokerPod: ({ metadata }) => metadata.labels?.isBrokerNode !== 'false',
  isKRaftPod: ({ metadata }) => Boolean(metadata.labels?.processRoles),
};

export function clusterNaming({ metadata: { name }, spec: { kRaft } }: KafkaCluster): KafkaNaming {
  const selector = { [APP_LABEL.key]: APP_LABEL.value, [CLUSTER_LABEL]: name };
  return {
    node: (id) => `${name}-${id}`,
    config: (id) => `${name}-config-${id}`,
    claimPrefix: (id) => `${name}-${id}-storage-`,
    mountPathAnnotation: 'mountPath',
    bootstrapService: `${name}-all-broker`,
    brokersHeadlessService: `${name}-headless`,
    controllersHeadlessService: `${name}-controller-headless`,
    caSecret: `${name}-ca-certificate`,
    serverSecret: `${name}-server-certificate`,
    operatorSecret: `${name}-controller`,
    brokersPdb: `${name}-pdb`,
    controllersPdb: `${name}-controller-pdb`,
    networkPolicy: `${name}-kafka-ports`,

    selector,
    appLabel: APP_LABEL,
    clusterLabel: `${CLUSTER_LABEL}=${name}`,
    // Koperator's pods in ZooKeeper mode may have no role labels.
    brokerSelector: { ...selector, ...(kRaft && { isBrokerNode: 'true' }) },
    controllerSelector: { ...selector, isControllerNode: 'true' },
    nodeSelector: (id) => ({ ...selector, brokerId: String(id) }),
    nodeLabelSelector: `app=kafka,${CLUSTER_LABEL}=${name},brokerId`,
    roleLabels: ({ isBroker, isController }) => ({
      isBrokerNode: String(isBroker),
      isControllerNode: String(isController),
      ...(kRaft && {
        processRoles: [isBroker && 'broker', isController && 'controller'].filter(Boolean).join('_'),
      }),
    }),

    ...nodeLabelReader,
  };
}
