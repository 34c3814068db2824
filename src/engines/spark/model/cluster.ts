// A standalone Spark cluster as the engine sees it, whichever API described it, and what an API supplies for that.
import type { IServiceSpec } from 'kubernetes-models/v1';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { EmbeddedTypes, PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { ChildMetadata } from './objects.ts';
import type { SparkFieldPaths, SparkModel, SparkNaming } from './workload.ts';

export const ROLES = ['master', 'worker'] as const;
export type StandaloneRole = (typeof ROLES)[number];

/** What the user gives for the master or the workers. The engine lays its own settings over it. */
interface RoleModel {
  podTemplate?: PodTemplate;
  statefulSet: { metadata: ChildMetadata; spec: Omit<EmbeddedTypes['StatefulSetSpec'], 'template'> };
  service: { metadata: ChildMetadata; spec: IServiceSpec };
}

export interface SparkClusterModel extends SparkModel {
  /** `conf` names both the ConfigMap and the Secret that hold the properties. */
  naming: SparkNaming & Record<'conf' | 'workerPolicy' | 'autoscaler' | 'disruptionBudget', string>;
  fields: SparkFieldPaths & { roles: Record<StandaloneRole, FieldPath> };
  roles: Record<StandaloneRole, RoleModel>;
  workers: { initial: number; min: number; max: number };
  /** The metrics and behaviour of the workers' autoscaler, if it has one. */
  autoscalerSpec?: EmbeddedTypes['HorizontalPodAutoscalerSpec'];
}

export const isAutoscaled = ({ workers }: SparkClusterModel): boolean => workers.min < workers.max;

export interface SparkClusterState {
  /** Running once all of its workers have registered for the first time. */
  phase: 'submitted' | 'running';
  workers: { wanted: number; registered: number };
}

/** The adapter through which an API has the engine run its kind of standalone cluster. */
export interface SparkClusterAdapter<T extends SparkModel['owner'] = SparkModel['owner']> {
  definition: ResourceDefinition<T>;
  /** The label that has the cluster's name, on its pods and its other children. */
  nameLabel: string;
  /** Fills the defaults, so the resource may be as it is stored. */
  toModel(resource: T): SparkClusterModel;
  readState(resource: T): SparkClusterState;
  /** The resource's status with this state in it. What the state has no place for is kept. */
  toStatus(resource: T, state: SparkClusterState, now: number): CommonStatus;
  adoption?: {
    /** Whether another operator was the last to run the cluster. */
    isNeeded(resource: T): boolean;
    /** The writes that make that operator's children ours. `found` all have the cluster's `nameLabel`. */
    plan(cluster: SparkClusterModel, found: KubeObject[]): ChildAction[];
  };
}
