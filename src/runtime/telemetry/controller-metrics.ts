import type { Cache } from '../../kube/cache.ts';
import { kindLabelOf } from '../../schema/group-kind.ts';
import { hasFinalizer } from '../controller/finalizer.ts';
import type { Metrics } from './metrics.ts';
import type { WorkQueue } from '../controller/queue.ts';
import type { SafeHooks } from '../controller/safe-hooks.ts';
import { isPaused, type ManagedObject } from '../status/status.ts';

/** An object that gets no passes has no metrics, since nothing current is known of it. */
const getsPasses = (object: ManagedObject): boolean =>
  !isPaused(object) && (!object.metadata.deletionTimestamp || hasFinalizer(object));

/** Adds a kind's queue and objects to every scrape, until the returned function is called. */
export function publishMetrics<T extends ManagedObject>(
  metrics: Metrics,
  cache: Cache<T>,
  queue: WorkQueue,
  { measure }: SafeHooks<T>,
): () => void {
  const kind = kindLabelOf(cache.resource);
  metrics.passSeconds.zero({ kind });
  const end = metrics.onScrape(() => {
    metrics.queueDepth.set({ kind }, queue.depth);
    const objects = cache.store.values().filter(({ metadata }) => cache.covers(metadata.namespace));
    metrics.countConditions(kind, objects);
    for (const object of objects.filter(getsPasses)) measure(object, (sample) => metrics.record(sample));
  });
  return () => {
    end();
    metrics.queueDepth.set({ kind }, 0);
    metrics.countConditions(kind, []);
  };
}
