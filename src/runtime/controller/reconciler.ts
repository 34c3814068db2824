// The contract between the runtime and an engine's reconciler.
import type { Logger } from 'pino';
import type { CommonStatus, Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import type { Sample } from '../telemetry/series.ts';
import type { Source } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ServiceRoute } from '../../kube/service-route.ts';
import type { Watchdog } from '../../kube/watchdog.ts';
import type { Children } from '../children/children.ts';
import type { EventRecorder, EventInput } from '../status/events.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { YieldWorker } from './queue.ts';
import type { Settings } from '../settings/settings.ts';
import type { ManagedObject, StatusInput } from '../status/status.ts';

/** What the runtime gives a reconciler for one pass. */
export interface ReconcileContext {
  children: Children;
  /** HTTP to a Service. The pass frees its worker meanwhile, so a hung engine delays no other object. */
  callService: ServiceRoute;
  /** Reads from the API server, for what is too rarely needed to be worth a watch, or must not be stale. */
  read: Pick<KubeClient, 'get' | 'list'>;
  yieldWorker: YieldWorker;
  settings: Settings;
  /** The object is being deleted, and its time for that is up. A pass comes at that moment. */
  isOverdue: boolean;
  /** The time for every decision, in milliseconds. `plan` moves it forward in place of waiting. */
  now: () => number;
  /** What the definition's `check` finds in the object. */
  readonly findings: Finding[];
  /** Why a spec with those findings cannot be acted on. */
  readonly specError: Readiness | undefined;
}

export interface ReconcileResult<S> extends Omit<StatusInput<S>, 'findings'> {
  /** The findings to report, if they are not just the context's. */
  findings?: Finding[];
  /** Events to record. They are recorded only if the status changes, and so only once. */
  events?: EventInput[];
  /** When to look again if nothing changes before. */
  requeueAfterMs?: number;
  /** The error of an action that failed. What was observed is still reported, and the pass is retried. */
  failure?: unknown;
  /** Annotations that must be stored before the next step. They go in one write with the finalizer, and no status. */
  annotate?: Record<string, string>;
  /** Labels that restate the status. They are set once that is stored. */
  labels?: Record<string, string>;
  /** An annotation whose request has been carried out. */
  removeAnnotation?: string;
  /** The object is being deleted, and may now go. */
  removeFinalizer?: boolean;
}

/** An engine's side of a controller. */
export interface Reconciler<T extends ManagedObject> {
  definition: ResourceDefinition<T>;
  /** The other kinds that a pass reads or writes. */
  sources: Source[];
  /** The object's spec has its defaults. */
  reconcile(object: T, context: ReconcileContext): Promise<ReconcileResult<CommonStatus>>;
  /** Whether the object gets passes after its deletion, until one removes the finalizer. Adding that costs a write. */
  needsFinalizer(object: T): boolean;
  /** For a kind that only concerns another object: whether that one is Spillway's, so that this one is too. */
  belongsToOurs?(this: void, object: T): Promise<boolean>;
  /** How long its deletion may take; otherwise `--deletion-seconds`. After that, a failed pass removes the finalizer. */
  deletionSeconds?(object: T, settings: Settings): number;
  /** Drops whatever was kept in memory for an object that has gone. */
  forget?(key: string): void;
  /** The object's metrics, from what is in memory. Every scrape calls this. */
  measure?(object: T): Sample[];
}

/** What every controller of the process shares. */
export interface Environment {
  client: KubeClient;
  route: ServiceRoute;
  /** Whether pods' addresses can be reached from this process, with no proxy through the API server. */
  isDirect: boolean;
  /** The namespace of the operator's own pod, if `isDirect`. */
  ownNamespace?: string;
  events: EventRecorder;
  metrics: Metrics;
  /** Live settings change in place, so read each where it is used. */
  settings: Settings;
  log: Logger;
  watchdog?: Watchdog;
  /** A clock to use in place of the system's. */
  now?: () => number;
}
