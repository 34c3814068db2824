// The contract by which an API shows its kinds in `spillway status` and the dashboard.
import type { KubeObject, Labels, Resource } from '../schema/object.ts';
import type { Details, TimelineEvent } from './report.ts';

/** A timeline entry that is read from status, which keeps it for longer than the API server keeps an Event. */
export interface StatusEvent extends TimelineEvent {
  /** Whether a Kubernetes Event records the same occurrence, so that it is listed once. */
  isSameAs?(event: TimelineEvent): boolean;
}

/** Where a running Flink job answers. */
export interface JobAddress {
  service: string;
  port: number;
  isTls?: boolean;
  jobId: string;
  /** The session cluster of a FlinkJob, whose secrets Flink's answers may quote. */
  session?: { resource: Resource; name: string };
}

/** How one kind is shown. Every hook is pure, and picks the facts that it shows: no spec is passed on whole. */
export interface Presenter<T extends KubeObject = KubeObject> {
  details(object: T, pods?: KubeObject[]): Details;
  /** Whether it only records something that is done. It is then shown only if its kind is asked for. */
  isRecord?(object: T): boolean;
  statusEvents?(object: T): StatusEvent[];
  jobAddress?(object: T): JobAddress | undefined;
  /** Selects the pods that `details` needs besides the status. */
  podSelector?(object: T): Labels;
}
