// Sorts a cluster's cached objects into its children, its pods and its revisions, and picks out those of one launch.
import type { Secret } from '../../../kube/objects.ts';
import type { Pod } from '../../../kube/pods.ts';
import { OWNER_KIND_LABEL } from '../../../runtime/children/ownership.ts';
import { isSameKind } from '../../../schema/group-kind.ts';
import { controllerOf, type KubeObject } from '../../../schema/object.ts';
import { COMPONENTS, type ClusterModel, type Component } from '../model/cluster.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf } from '../model/naming.ts';
import { startOf } from '../pod-state.ts';
import type { ReferencedObjects } from '../references.ts';
import type { Workload } from '../render/objects.ts';
import { publicPartIn } from '../revisions.ts';
import type { ParsedCluster } from './adapter.ts';
import { openRevision, type ClusterRevision, type StoredRevision } from './revision.ts';

export interface LiveChildren {
  /** What the cluster controls. It may include what an earlier resource of the same name left. */
  children: KubeObject[];
  pods: Pod[];
  preflightPods: Pod[];
  /** The Services that Flink makes for a native cluster. They are deleted with its Deployment. */
  flinkServices: KubeObject[];
  /** Workloads that were orphaned by a deletion, and may still run a job. */
  orphans: KubeObject[];
  /** The record of the current revision, once it has been made. */
  current?: ClusterRevision;
  /** The model of the current revision, which the record of an earlier launch of the same spec can give too. */
  currentModel?: ClusterModel;
  /** What the current revision's ControllerRevision holds, if its Secret is gone. */
  publicRecord?: Partial<StoredRevision> & { publicHash?: string };
  /** The model that a rollback would return to, if that is not the current one. */
  stableModel?: ClusterModel;
  /** The model that a rollback gave up. */
  rolledBackModel?: ClusterModel;
  /** By name, the Secrets that properties take their values from. Absent if they have not been read. */
  propertySecrets?: Map<string, Secret | undefined>;
  /** The objects that new pods would need. Looked up only while a launch is pending, or does not start. */
  referencedObjects?: ReferencedObjects;
}

/** The workloads and pods of one launch. */
export interface LaunchResources {
  jobManager?: Workload;
  taskManager?: Workload;
  guard?: Workload;
  /** The submitter of a job, or the launcher of a native cluster. */
  submitter?: Workload;
  pods: Pod[];
  /** Workloads and pods of any other launch. */
  stale: KubeObject[];
}

export function isWorkload({ kind }: KubeObject): boolean {
  return kind === 'StatefulSet' || kind === 'Deployment' || kind === 'Job';
}

export const helperRoleOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.labels?.[HELPER_JOB_LABEL];

export const isPreflight = (object: KubeObject): boolean => helperRoleOf(object) === 'preflight';

export const isLaunchWorkload = (child: KubeObject): boolean => isWorkload(child) && !isPreflight(child);

/** Pods of adopted workloads cannot gain a launch's label without a restart, so they get it in memory only. */
function withLaunchLabel(pod: Pod, { metadata, state }: ParsedCluster): Pod[] {
  if (pod.metadata.labels?.[OWNER_KIND_LABEL]) return [pod];
  const adopted = state.revision?.adopted;
  // A native cluster's TaskManagers belong to a Deployment that has the cluster's very name.
  if (!adopted || !`${controllerOf(pod)?.name}-`.startsWith(`${metadata.name}-`)) return [];
  return [
    { ...pod, metadata: { ...pod.metadata, labels: { ...pod.metadata.labels, [LAUNCH_LABEL]: adopted } } },
  ];
}

export function groupChildren(cluster: ParsedCluster, objects: KubeObject[]): LiveChildren {
  const others = objects.filter(({ kind }) => kind !== 'Pod');
  const pods = objects.flatMap((object) => (object.kind === 'Pod' ? withLaunchLabel(object, cluster) : []));
  const children = others.filter((object) => {
    const controller = controllerOf(object);
    return controller?.name === cluster.metadata.name && isSameKind(controller, cluster);
  });
  const { currentRevision, stableRevision = currentRevision, rolledBack } = cluster.state.revision ?? {};
  const current = openRevision(cluster, children, currentRevision);
  return {
    children,
    pods: pods.filter((pod) => !isPreflight(pod)),
    preflightPods: pods.filter(isPreflight),
    flinkServices: others.filter(
      (object) => object.kind === 'Service' && controllerOf(object)?.kind === 'Deployment',
    ),
    orphans: others.filter((object) => isWorkload(object) && !controllerOf(object)),
    current: current?.isExact ? current : undefined,
    currentModel: current?.model,
    publicRecord: current?.isExact
      ? undefined
      : publicPartIn<StoredRevision>(cluster, children, currentRevision),
    stableModel:
      stableRevision === currentRevision ? undefined : openRevision(cluster, children, stableRevision)?.model,
    rolledBackModel: rolledBack && openRevision(cluster, children, rolledBack.revision)?.model,
  };
}

export function mapPods(liveChildren: LiveChildren, change: (pod: Pod) => Pod): LiveChildren {
  const { pods, preflightPods } = liveChildren;
  return { ...liveChildren, pods: pods.map(change), preflightPods: preflightPods.map(change) };
}

export function findLaunchResources(
  { children, pods }: LiveChildren,
  launchId: string | undefined,
): LaunchResources {
  const isCurrent = (object: KubeObject): boolean => launchOf(object) === launchId;
  const workloads = children.filter(isLaunchWorkload) as Workload[];
  const roleOf = (workload: KubeObject): string =>
    helperRoleOf(workload) ??
    COMPONENTS.find((each) => each === workload.metadata.labels?.component) ??
    'submitter';
  const withRole = (role: string): Workload | undefined =>
    workloads.find((workload) => isCurrent(workload) && roleOf(workload) === role);
  return {
    jobManager: withRole('jobmanager'),
    taskManager: withRole('taskmanager'),
    guard: withRole('guard'),
    submitter: withRole('submitter'),
    pods: pods.filter(isCurrent).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    stale: [...workloads, ...pods].filter((object) => !isCurrent(object)),
  };
}

export function podsOf({ pods }: { pods: Pod[] }, component: Component): Pod[] {
  return pods.filter(({ metadata }) => metadata.labels?.component === component);
}

export function podOf({ pods }: LaunchResources, job: Workload | undefined): Pod | undefined {
  return job && pods.find((pod) => controllerOf(pod)?.uid === job.metadata.uid);
}

/** The first JobManager whose process is running. */
export function liveJobManager(launch: { pods: Pod[] }): Pod | undefined {
  return podsOf(launch, 'jobmanager').find(startOf);
}

export function readyCount(workload: Workload | undefined): number {
  return workload?.status?.readyReplicas ?? workload?.status?.ready ?? 0;
}

export function isReady(workload: Workload | undefined, replicas: number): boolean {
  if (!workload) return false;
  const { kind, metadata, spec, status } = workload;
  const isObserved = kind === 'Job' || (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  return (spec.replicas ?? 1) === replicas && isObserved && readyCount(workload) === replicas;
}
