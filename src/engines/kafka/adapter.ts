// What an API supplies so that the engine can run its kinds. The engine reads a resource's spec and status only
// through these, and so serves any API that can be translated to its models.
import type { ManagedObject } from '../../runtime/status/status.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import type { KafkaFields, KafkaClusterModel } from './model/cluster.ts';
import type { NodeLabelReader } from './model/names.ts';
import type { DesiredNode } from './model/nodes.ts';
import type { ClusterStatusUpdate } from './model/state.ts';
import type { KafkaTopicModel } from './model/topic.ts';
import type { KafkaUserModel } from './model/user.ts';

export interface KafkaClusterAdapter<R extends ManagedObject = ManagedObject> extends NodeLabelReader {
  definition: ResourceDefinition<R>;
  fields: KafkaFields;
  /** Selects the pods and claims of every cluster's nodes, including those that another operator made. */
  nodeLabelSelector: string;
  /** The label whose value is the cluster's name, on those pods and claims and on users' records. */
  clusterLabel: string;
  /** The cluster without its nodes. The spec need not have passed its checks, and the cost is only its size. */
  toModel(resource: R): KafkaClusterModel;
  /** Only for a spec that has passed its checks, since each node gets a copy of all that the nodes share. */
  toNodes(resource: R, cluster: KafkaClusterModel): DesiredNode[];
  writeStatus(resource: R, update: ClusterStatusUpdate, now: number): CommonStatus;
  /** The spec of a cluster that serves this namespace and has a CA. An offline plan assumes it for a topic or a user. */
  standInSpec(namespace: string | undefined): object;
}

/** For topics and users, whose whole status follows from their state. */
interface EntityAdapter<R extends ManagedObject, Model extends { state: unknown }> {
  definition: ResourceDefinition<R>;
  /** The spec need not have passed its checks. */
  toModel(resource: R): Model;
  writeStatus(state: Model['state']): CommonStatus;
}

export type TopicAdapter<R extends ManagedObject = ManagedObject> = EntityAdapter<R, KafkaTopicModel>;
export type UserAdapter<R extends ManagedObject = ManagedObject> = EntityAdapter<R, KafkaUserModel>;

/** One API's three kinds. Its topics and users name clusters of the same API. */
export interface KafkaAdapters {
  cluster: KafkaClusterAdapter;
  topic: TopicAdapter;
  user: UserAdapter;
}
