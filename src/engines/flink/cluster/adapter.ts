// What an API implements to have its kind run as a Flink cluster. The engine derives the rest: the reconciler,
// rendering, private ports and what a hub needs to know.
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import type { ForeignLaunch } from '../foreign-launch.ts';
import type { PassSummary } from '../lifecycle/pass-summary.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';

export interface ClusterResource extends KubeObject {
  spec: object;
  status?: CommonStatus;
}

/** A resource with its spec and status parsed. The engine passes `spec` to the redactor, and never reads its fields. */
export interface ParsedCluster extends ClusterResource {
  model: ClusterModel;
  state: ClusterState;
  adapter: ClusterAdapter;
}

export interface ClusterSummary extends PassSummary {
  /** The model of the pods that are there now. */
  running: ClusterModel;
  /** Why the JobManager's container does not start, or keeps crashing. */
  startProblem?: { reason: string; message: string };
  /** What the JobManager says of its own Flink, if the adapter `lacksBuild`. */
  build?: { version: string; revision: string };
}

export interface ClusterAdapter<T extends ClusterResource = ClusterResource> {
  resource: Resource;
  /** The label by which a pod names its cluster. Watches need it before there is any model. */
  clusterLabel: string;
  /** `spec` is the resource's own, or the one that a revision of it holds. Its defaults may be missing. */
  toModel(owner: KubeObject, spec: T['spec']): ClusterModel;
  /** The API's own findings, and those of `checkCluster`. The spec fits the schema, and has its defaults. */
  check(cluster: T & ParsedCluster): Iterable<Finding>;
  readState(resource: T): ClusterState;
  /** The whole status, less the conditions, which the runtime sets. `stored` is absent if adoption replaces it. */
  writeStatus(state: ClusterState, stored: T['status'], summary?: ClusterSummary): NonNullable<T['status']>;
  /** Whether the status has yet to say which build of Flink runs. Finding out costs a request. */
  lacksBuild?(resource: T): boolean;
  /** The annotation through which users ask for a `savepoint` or a `job-cancel`, if the API has one. */
  controlAnnotation?: string;
  adoption?: ClusterAdoption<T>;
  /** Asked of a session cluster. Its deletion waits for no job if this is absent, or gives nothing. */
  deletionWait?(resource: T): DeletionWait | undefined;
}

/**
 * A deleted session cluster waits until its session jobs are deleted too, and perhaps until any other job has ended.
 * Each member names the setting that turns its wait off.
 */
export interface DeletionWait {
  forSessionJobs: string;
  forOtherJobs?: string;
}

/** How a cluster that another operator of this API has launched is taken over. */
export interface ClusterAdoption<T extends ClusterResource> {
  /** Selects the pods of every cluster of that operator's. */
  podSelector: string;
  /** Whether the status is that operator's. */
  isForeign(cluster: T & ParsedCluster): boolean;
  /** Why this foreign cluster cannot be adopted, and the remedy. `found` is everything that has its label. */
  whyNot(cluster: T & ParsedCluster, found: KubeObject[]): string | undefined;
  /** Its children, if they are not just those that it controls. It becomes their controller. */
  findChildren?(cluster: T & ParsedCluster, found: KubeObject[]): KubeObject[];
  /** Objects that would go with its workloads, that later launches need too, and that Spillway cannot make. */
  listKept?(cluster: T & ParsedCluster): { resource: Resource; name: string }[];
  /** Translates the foreign status. `launch` is the number that the running launch is given. */
  readForeign(
    cluster: T & ParsedCluster,
    found: KubeObject[],
    now: number,
    launch: number,
  ): ForeignLaunch<T['spec'], T['status']> & {
    state: ClusterState;
    /** In place of `spec`: whether the children run the resource's own. If not, a launch follows the adoption. */
    isCurrent?: boolean;
    /** Files to replace in the cluster's ConfigMap. */
    configFiles?: Record<string, string>;
  };
}

/** A job that was submitted to a session cluster, which must stop before that cluster's pods are replaced. */
export interface SessionJobSummary {
  name: string;
  isDeleted: boolean;
  /** The cluster that its spec names. */
  cluster?: string;
  /** The cluster that it runs on. */
  session?: string;
  job?: JobState;
  savepointDeadlineMs: number;
  /** The job has found that it could not resume from a checkpoint. */
  needsSavepoint: boolean;
}

/** The kind whose jobs run on this API's session clusters. */
export interface SessionJobSource<T extends KubeObject = KubeObject> {
  resource: Resource;
  summarize(job: T): SessionJobSummary;
}

export function readCluster<T extends ClusterResource>(
  adapter: ClusterAdapter<T>,
  resource: T,
): T & ParsedCluster {
  const model = adapter.toModel(resource, resource.spec);
  return { ...resource, model, state: adapter.readState(resource), adapter };
}
