// What an engine and the runtime promise each other.
import type { Logger } from 'pino';
import type { CommonStatus } from '../../schema/conditions.ts';
import type { Resource } from '../../schema/object.ts';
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

/** What a pass may use. */
export interface ReconcileContext {
  children: Children;
  /** A pass that waits on a Service gives up its place meanwhile, so a hung engine delays nobody else. */
  callService: ServiceRoute;
  /** For what is too rarely needed to be worth a watch, or must not be stale. */
  read: Pick<KubeClient, 'get' | 'list'>;
  yieldWorker: YieldWorker;
  settings: Settings;
  /** The object is being deleted, and its time for that is up. A pass comes at that moment. */
  isOverdue: boolean;
}

export interface ReconcileResult<S> extends StatusInput<S> {
  /** Recorded only if the status changes, and so only once. */
  events: EventInput[];
  /** When to look again if nothing changes before. */
  requeueAfterMs?: number;
  /** An action that failed. What was observed is still reported, and the pass is retried. */
  failure?: unknown;
  /** Annotations that must be stored before the next step. They go in one write with the finalizer, and no status. */
  annotate?: Record<string, string>;
  /** An annotation whose request has been carried out, to be removed. */
  removeAnnotation?: string;
  /** The object is being deleted, and may now go. */
  removeFinalizer?: boolean;
}

/** An engine's side of a controller. */
export interface Reconciler<T extends ManagedObject> {
  resource: Resource;
  /** The other kinds that a pass reads or writes. */
  sources: Source[];
  reconcile(object: T, context: ReconcileContext): Promise<ReconcileResult<CommonStatus>>;
  /** Whether the object gets passes after its deletion, until one releases it. It costs a write. */
  needsFinalizer(object: T): boolean;
  /** How long its deletion may take; otherwise `--deletion-seconds`. After that, a pass that fails releases it. */
  deletionSeconds?(object: T, settings: Settings): number;
  /** For an object that is being deleted and gets no passes, but that another operator's finalizer may hold. */
  onDeleted?(object: T): Promise<void>;
  /** Drops whatever was kept in memory for an object that has gone. */
  forget?(key: string): void;
  /** The object's metrics, from what is in memory. It is called at every scrape. */
  measure?(object: T): Sample[];
}

export interface Environment {
  client: KubeClient;
  route: ServiceRoute;
  /** Pods' addresses can be reached from here, and need no way through the API server. */
  isDirect: boolean;
  /** The namespace of the operator's own pod, if `isDirect`. */
  ownNamespace?: string;
  events: EventRecorder;
  metrics: Metrics;
  /** Live settings change in place, so read each where it is used. */
  settings: Settings;
  log: Logger;
  watchdog?: Watchdog;
}
