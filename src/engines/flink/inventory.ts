import { controllerOf, type KubeObject } from '../../api/object.ts';
import { isOwnedBy } from '../../runtime/ownership.ts';
import type { Launcher } from './job/record.ts';
import type { FlinkCluster } from './model/cluster.ts';
import { componentName, LAUNCH_LABEL, submitterName, withoutNumber, type Component } from './model/names.ts';
import type { ClusterSpec } from './model/spec.ts';
import { containerOf, crashOf, troubleOf, type Pod } from './pod-state.ts';
import { SUBMITTER_CONTAINER } from './render/pods.ts';
import type { Workload } from './render/workloads.ts';
import { openRevision, type ControllerRevision, type Revision } from './revision.ts';

/** Crashes before the job is seen, after which an Application-mode launch counts as failed. */
const MAX_EARLY_CRASHES = 2;

/** What exists in Kubernetes for one cluster. */
export interface Inventory {
  /** Everything but pods. It may include what an earlier resource of the same name left. */
  children: KubeObject[];
  pods: Pod[];
  /** Children that were orphaned by a deletion, and may still run a job. */
  orphans: KubeObject[];
  /** The record of the current revision, once it has been made. */
  current?: Revision;
  /** The spec of the current revision, which an earlier launch of the same spec can tell too. */
  currentSpec?: ClusterSpec;
}

/** The part of an inventory that belongs to one launch. */
export interface Launched {
  jobManager?: Workload;
  taskManager?: Workload;
  submitter?: Workload;
  pods: Pod[];
  /** Workloads and pods of any other launch. */
  stale: KubeObject[];
}

export function isWorkload({ kind }: KubeObject): boolean {
  return kind === 'StatefulSet' || kind === 'Deployment' || kind === 'Job';
}

export function takeInventory(cluster: FlinkCluster, objects: KubeObject[]): Inventory {
  const others = objects.filter(({ kind }) => kind !== 'Pod');
  const children = others.filter(
    (object) =>
      controllerOf(object)?.kind === cluster.kind && controllerOf(object)?.name === cluster.metadata.name,
  );
  const name = cluster.status?.revision?.currentRevision;
  const revisions = children.filter(
    (child) => child.kind === 'ControllerRevision' && isOwnedBy(child, cluster),
  ) as ControllerRevision[];
  const exact = revisions.find(({ metadata }) => metadata.name === name);
  const stored =
    exact ?? revisions.find(({ metadata }) => withoutNumber(metadata.name) === withoutNumber(name ?? ''));
  const opened = stored && openRevision(stored);
  return {
    children,
    pods: objects.filter(({ kind }) => kind === 'Pod'),
    orphans: others.filter((object) => isWorkload(object) && !controllerOf(object)),
    current: exact && opened,
    currentSpec: opened?.spec,
  };
}

export function launchedAs(
  name: string,
  { children, pods }: Inventory,
  launchId: string | undefined,
): Launched {
  const isCurrent = ({ metadata }: KubeObject): boolean => metadata.labels?.[LAUNCH_LABEL] === launchId;
  const workloads = children.filter(isWorkload) as Workload[];
  const named = (wanted: string): Workload | undefined =>
    workloads.find((workload) => workload.metadata.name === wanted && isCurrent(workload));
  return {
    jobManager: named(componentName(name, 'jobmanager')),
    taskManager: named(componentName(name, 'taskmanager')),
    submitter: named(submitterName(name)),
    pods: pods.filter(isCurrent).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    stale: [...workloads, ...pods].filter((object) => !isCurrent(object)),
  };
}

export function podsOf({ pods }: Launched, component: Component): Pod[] {
  return pods.filter(({ metadata }) => metadata.labels?.component === component);
}

/** When the JobManager's present process started, if one is running. */
export function jobManagerStart(launched: Launched): string | undefined {
  return containerOf(podsOf(launched, 'jobmanager')[0], 'jobmanager')?.state?.running?.startedAt;
}

export function isReady(workload: Workload | undefined, replicas: number): boolean {
  const { observedGeneration = 0, readyReplicas = 0 } = workload?.status ?? {};
  return (
    workload?.spec.replicas === replicas &&
    observedGeneration >= (workload.metadata.generation ?? 0) &&
    readyReplicas === replicas
  );
}

export function applicationLauncher(launched: Launched): Launcher {
  const container = containerOf(podsOf(launched, 'jobmanager')[0], 'jobmanager');
  if (container?.state?.running) return { type: 'active' };
  if (!container || container.restartCount < MAX_EARLY_CRASHES) return { type: 'idle' };
  return { type: 'exited', cause: crashOf(container), mayHaveRun: false };
}

export function submitterLauncher(launched: Launched): Launcher {
  const pod = launched.pods.find((candidate) => controllerOf(candidate)?.kind === 'Job');
  const { running, terminated } = containerOf(pod, SUBMITTER_CONTAINER)?.state ?? {};
  if (running) return { type: 'active' };
  const outcome = launched.submitter?.status?.conditions?.find(
    ({ type, status }) => status === 'True' && /^(Complete|Failed)$/.test(type),
  );
  if (!terminated && !outcome) return { type: 'idle' };
  const cause =
    (pod && troubleOf(pod)) ??
    (outcome?.type === 'Failed' ? `the submitter failed: ${outcome.message}` : undefined);
  const submittedAt = launched.submitter?.metadata.creationTimestamp ?? '';
  const startedAt = jobManagerStart(launched);
  return {
    type: 'exited',
    exitCode: terminated?.exitCode,
    cause,
    mayHaveRun: !startedAt || startedAt > submittedAt,
  };
}
