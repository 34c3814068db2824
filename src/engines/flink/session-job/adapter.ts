// What an API implements to have its kind run as a job on a session cluster, and what the API of that cluster gives.
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject, Resource } from '../../../schema/object.ts';
import type { ClusterAdapter, ClusterResource, SessionJobSource } from '../cluster/adapter.ts';
import type { ForeignLaunch } from '../foreign-launch.ts';
import type { PassSummary } from '../lifecycle/pass-summary.ts';
import { savepointDeadlineMs } from '../lifecycle/stop-deadline.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';
import type { SessionJobModel, SessionJobState } from '../model/session-job.ts';

export interface SessionJobResource extends KubeObject {
  spec: object;
  status?: CommonStatus;
}

/** A resource with its spec and status parsed. A pass parses it once, and then reads only `model` and `state`. */
export interface SessionJob extends SessionJobResource {
  model: SessionJobModel;
  state: SessionJobState;
  adapter: SessionJobAdapter;
}

export interface SessionJobAdapter<T extends SessionJobResource = SessionJobResource> {
  resource: Resource;
  /** The label by which a child names its job. */
  jobLabel: string;
  /** `cluster` is the job's session cluster, where that is known. */
  toModel(resource: T, cluster?: ClusterModel): SessionJobModel;
  /** The findings that depend on the job's status or on its session cluster. */
  checkLive?(job: T & SessionJob, cluster: ClusterModel | undefined): Iterable<Finding>;
  readState(resource: T): SessionJobState;
  /** The whole status, less the conditions, which the runtime sets. */
  writeStatus(state: SessionJobState, stored: T['status'], summary?: PassSummary): NonNullable<T['status']>;
  adoption?: SessionJobAdoption<T>;
}

/** How a job that another operator of this API has submitted is taken over. */
export interface SessionJobAdoption<T extends SessionJobResource = SessionJobResource> {
  /** Whether the status is that operator's. */
  isForeign(resource: T): boolean;
  /** Why this foreign job cannot be adopted, and the remedy. */
  whyNot(resource: T): string | undefined;
  /** Translates the foreign status. `launch` is the number that the running launch is given. */
  readForeign(
    resource: T,
    cluster: ClusterModel,
    now: number,
    launch: number,
  ): ForeignLaunch<T['spec'], T['status']> & { job: JobState };
}

/** The kind of cluster that the jobs run on. */
export interface SessionHost<T extends ClusterResource = ClusterResource> extends ClusterAdapter<T> {
  /** Goes by the name alone, since a job must still be stopped after its cluster's resource has been deleted. */
  locateJobManager(cluster: string): { service: string; podSelector: string };
}

export function readSessionJob<T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
  resource: T,
  cluster?: ClusterModel,
): SessionJob {
  return {
    ...resource,
    model: adapter.toModel(resource, cluster),
    state: adapter.readState(resource),
    adapter,
  };
}

/** What a session cluster needs to know of these jobs, before it replaces its pods. */
export function sessionJobSource<T extends SessionJobResource>(
  adapter: SessionJobAdapter<T>,
): SessionJobSource<T> {
  return {
    resource: adapter.resource,
    summarize(resource) {
      const { metadata, spec, status } = resource;
      // Until it is adopted nothing can stop it, so its cluster must wait.
      const state =
        spec && adapter.adoption?.isForeign(resource)
          ? { job: { state: 'Running' as const }, session: { name: adapter.toModel(resource).cluster } }
          : adapter.readState(resource);
      // Every job of the namespace is summarized, so one that was stored with no spec must not fail the pass.
      const { cluster, policy = {} } = spec ? adapter.toModel(resource) : {};
      return {
        name: metadata.name,
        isDeleted: metadata.deletionTimestamp !== undefined,
        cluster,
        session: state.session?.name,
        job: state.job,
        savepointDeadlineMs: savepointDeadlineMs(policy),
        needsSavepoint: status?.conditions?.some(({ reason }) => reason === 'SavepointOverdue') ?? false,
      };
    },
  };
}
