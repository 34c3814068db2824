// The names that the engine chooses itself, and those that it takes from an API.
import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { NodeRoles } from './nodes.ts';

export const METRICS_PORT = 9020;
export const CONTAINER = 'kafka';
/** Where a node's ConfigMap is mounted. */
export const CONFIG_DIRECTORY = '/config';

export const ANNOTATIONS = {
  /** On a pod: the digest of the revision that it runs. */
  revision: 'spillway.dev/revision',
  /** On a pod: how the operator connects to it. */
  admin: 'spillway.dev/admin',
  /** On a pod: the settings that depend on its Kubernetes node. Kafka waits for them. */
  placement: 'spillway.dev/placement',
  /** On a pod, and on the brokers' certificate: changes when they must restart to load it. */
  certificates: 'spillway.dev/certificates',
  /** Set by the user on a pod: replace it now, with no checks. */
  forceRestart: 'spillway.dev/force-restart',
  /** On claims, so that a new resource over old volumes is the same cluster. */
  clusterId: 'spillway.dev/cluster-id',
  quorum: 'spillway.dev/quorum',
};

/** Reads an API's labels on the children of nodes. */
export interface NodeLabelReader {
  /** NaN for a child that belongs to no one node. */
  nodeIdOf: (child: KubeObject) => number;
  isBrokerPod: (pod: KubeObject) => boolean;
  /** Tells the mode of an adopted cluster, whose claims do not say. */
  isKRaftPod: (pod: KubeObject) => boolean;
}

/** The names and labels of one cluster's children. They are the API's own, so that its clusters can be adopted. */
export interface KafkaNaming extends NodeLabelReader {
  /** A node's pod, and its Service where there is one for each. */
  node: (id: number) => string;
  /** A node's ConfigMap, and the Secret that holds its revision. */
  config: (id: number) => string;
  /** A number follows, for each of the node's disks. */
  claimPrefix(id: number): string;
  /** On a claim, the annotation that says which disk it is for. */
  mountPathAnnotation: string;
  bootstrapService: string;
  brokersHeadlessService: string;
  controllersHeadlessService: string;
  /** The Secret of a CA that the operator manages. */
  caSecret: string;
  serverSecret: string;
  operatorSecret: string;
  brokersPdb: string;
  controllersPdb: string;
  networkPolicy: string;

  /** On every child. */
  selector: Labels;
  /** The label among those that marks a pod as Kafka's, whichever cluster it is of. */
  appLabel: { key: string; value: string };
  /** The label among those that names the cluster, as `key=value`. */
  clusterLabel: string;
  brokerSelector: Labels;
  controllerSelector: Labels;
  /** On the children of one node. It includes `selector`. */
  nodeSelector(id: number): Labels;
  /** Selects the children of all nodes, for a list. */
  nodeLabelSelector: string;
  roleLabels(roles: NodeRoles): Labels;
}

/** Whether `nameFor` gives this name to some node, present or future. The id must end the name. */
export const isNodeName = (name: string, nameFor: (id: number) => string): boolean =>
  name.replace(/\d+$/, '0') === nameFor(0);
