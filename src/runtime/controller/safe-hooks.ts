// Wraps the reconciler's hooks that run outside a pass, so that none can throw. An object that was stored under
// another operator's CRD may have any shape. Its pass then fails and says why, but it must not end the process.
import type { Sample } from '../telemetry/series.ts';
import { hasFinalizer } from './finalizer.ts';
import type { Reconciler } from './reconciler.ts';
import type { Settings } from '../settings/settings.ts';
import type { ManagedObject } from '../status/status.ts';

export interface SafeHooks<T> {
  /** Whether the object has our finalizer, or is to get it. */
  needsFinalizer: (object: T) => boolean;
  deletionSeconds: (object: T, settings: Settings) => number;
  /** Errors from `record`, which throws at a value that is no number, are caught too. */
  measure: (object: T, record: (sample: Sample) => void) => void;
}

function orElse<A>(fallback: A, ask: () => A | undefined): A {
  try {
    return ask() ?? fallback;
  } catch {
    return fallback;
  }
}

export function safeHooks<T extends ManagedObject>(reconciler: Reconciler<T>): SafeHooks<T> {
  return {
    needsFinalizer: (object) =>
      orElse(false, () => hasFinalizer(object) || reconciler.needsFinalizer(object)),
    deletionSeconds(object, settings) {
      const seconds = orElse(NaN, () => reconciler.deletionSeconds?.(object, settings));
      return Number.isFinite(seconds) ? seconds : settings.deletionSeconds;
    },
    measure: (object, record) => orElse(undefined, () => reconciler.measure?.(object).forEach(record)),
  };
}
