import { controllerOf, type KubeObject } from '../../../schema/object.ts';
import { OWNER_KIND_LABEL } from '../../../runtime/children/ownership.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { HELPER_JOB_LABEL, LAUNCH_LABEL, launchOf, type Component } from '../model/naming.ts';
import type { Secret } from '../model/secrets.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { startOf, type Pod } from '../pod-state.ts';
import type { ReferencedObjects } from '../references.ts';
import type { Workload } from '../render/objects.ts';
import { publicPartIn } from '../revisions.ts';
import { openRevision, type ClusterRevision } from './revision.ts';

/** What exists in Kubernetes for one cluster. */
export interface LiveChildren {
  /** What the cluster controls. It may include what an earlier resource of the same name left. */
  children: KubeObject[];
  pods: Pod[];
  preflightPods: Pod[];
  /** Those that Flink makes in the native modes. They go with its Deployment. */
  flinkServices: KubeObject[];
  /** Children that were orphaned by a deletion, and may still run a job. */
  orphans: KubeObject[];
  /** The record of the current revision, once it has been made. */
  current?: ClusterRevision;
  /** The spec of the current revision, which an earlier launch of the same spec can tell too. */
  currentSpec?: ClusterSpec;
  /** What the current revision's ControllerRevision has, if its Secret is gone. */
  publicRecord?: Partial<ClusterRevision> & { publicHash?: string };
  /** The spec that a rollback would return to, if that is another. */
  stableSpec?: ClusterSpec;
  /** The spec that a rollback gave up. */
  rolledBackSpec?: ClusterSpec;
  /** By name, the Secrets of `flinkPropertiesFrom`. Absent if they have not been read. */
  propertySecrets?: Map<string, Secret | undefined>;
  /** The objects that new pods would need. Looked up only while a launch is pending, or does not start. */
  referencedObjects?: ReferencedObjects;
}

/** The part of an inventory that belongs to one launch. */
export interface LaunchResources {
  jobManager?: Workload;
  taskManager?: Workload;
  guard?: Workload;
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

/** Pods of another operator's workloads have none of our labels, and cannot get them without a restart. */
function claimed(pod: Pod, { metadata, status }: FlinkCluster): Pod[] {
  if (pod.metadata.labels?.[OWNER_KIND_LABEL]) return [pod];
  const adopted = status?.revision?.adopted;
  if (!adopted || !controllerOf(pod)?.name.startsWith(`${metadata.name}-`)) return [];
  return [
    { ...pod, metadata: { ...pod.metadata, labels: { ...pod.metadata.labels, [LAUNCH_LABEL]: adopted } } },
  ];
}

export function groupChildren(cluster: FlinkCluster, objects: KubeObject[]): LiveChildren {
  const others = objects.filter(({ kind }) => kind !== 'Pod');
  const pods = objects.flatMap((object) => (object.kind === 'Pod' ? claimed(object, cluster) : []));
  const children = others.filter(
    (object) =>
      controllerOf(object)?.kind === cluster.kind && controllerOf(object)?.name === cluster.metadata.name,
  );
  const { currentRevision, stableRevision = currentRevision, rolledBack } = cluster.status?.revision ?? {};
  const current = openRevision(cluster, children, currentRevision);
  return {
    children,
    pods: pods.filter((pod) => helperRoleOf(pod) !== 'preflight'),
    preflightPods: pods.filter((pod) => helperRoleOf(pod) === 'preflight'),
    flinkServices: others.filter(
      (object) => object.kind === 'Service' && controllerOf(object)?.kind === 'Deployment',
    ),
    orphans: others.filter((object) => isWorkload(object) && !controllerOf(object)),
    current: current?.isExact ? current : undefined,
    currentSpec: current?.spec,
    publicRecord: current?.isExact
      ? undefined
      : publicPartIn<ClusterRevision>(cluster, children, currentRevision),
    stableSpec:
      stableRevision === currentRevision ? undefined : openRevision(cluster, children, stableRevision)?.spec,
    rolledBackSpec: rolledBack && openRevision(cluster, children, rolledBack.revision)?.spec,
  };
}

export function findLaunchResources(
  { children, pods }: LiveChildren,
  launchId: string | undefined,
): LaunchResources {
  const isCurrent = (object: KubeObject): boolean => launchOf(object) === launchId;
  const workloads = children.filter(
    (child) => isWorkload(child) && helperRoleOf(child) !== 'preflight',
  ) as Workload[];
  const roleOf = (workload: KubeObject): string =>
    helperRoleOf(workload) ??
    /^(job|task)manager$/.exec(workload.metadata.labels?.component ?? '')?.[0] ??
    'submitter';
  const playing = (role: string): Workload | undefined =>
    workloads.find((workload) => isCurrent(workload) && roleOf(workload) === role);
  return {
    jobManager: playing('jobmanager'),
    taskManager: playing('taskmanager'),
    guard: playing('guard'),
    submitter: playing('submitter'),
    pods: pods.filter(isCurrent).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    stale: [...workloads, ...pods].filter((object) => !isCurrent(object)),
  };
}

export function podsOf({ pods }: LaunchResources, component: Component): Pod[] {
  return pods.filter(({ metadata }) => metadata.labels?.component === component);
}

export function podOf({ pods }: LaunchResources, job: Workload | undefined): Pod | undefined {
  return job && pods.find((pod) => controllerOf(pod)?.uid === job.metadata.uid);
}

/** The first JobManager whose process is running. */
export function liveJobManager(launch: LaunchResources): Pod | undefined {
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
