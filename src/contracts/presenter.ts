import type { KubeObject, Labels } from '../schema/object.ts';
import type { TimelineEvent, Details } from './report.ts';

/** Something that status remembers for longer than the API server keeps its Event. */
export interface StatusEvent extends TimelineEvent {
  /** Whether this Event tells of the same thing. */
  isSameAs?(event: TimelineEvent): boolean;
}

/** Where a running Flink job answers. */
export interface JobAddress {
  service: string;
  port: number;
  jobId: string;
  /** The session cluster of a FlinkJob, whose secrets Flink's answers may quote. */
  session?: string;
}

/** How one kind is shown. Every hook is pure, and picks the facts that it shows: no spec is passed on whole. */
export interface Presenter<T extends KubeObject = KubeObject> {
  details(object: T, pods?: KubeObject[]): Details;
  statusEvents?(object: T): StatusEvent[];
  jobAddress?(object: T): JobAddress | undefined;
  /** The pods that say more than its status does. */
  podSelector?(object: T): Labels;
}
