import type { Logger } from 'pino';
import { backoffMs } from '../../kube/backoff.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { WorkQueue, type YieldWorker } from './queue.ts';

/** Resolves to the milliseconds after which to look again, if nothing changes before. */
type KeyedPass = (key: string, failures: number, yieldWorker: YieldWorker) => Promise<number | undefined>;

const MAX_RETRY_MS = 10_000;
const MAX_TIMER_MS = 3_600_000;

/** Passes over keys, with retries and metrics, for work that has no one primary kind as a `Controller` has. */
export class KeyedController {
  readonly queue: WorkQueue;
  readonly #failures = new Map<string, number>();

  constructor(
    kind: string,
    concurrency: number,
    { metrics, log }: { metrics: Metrics; log: Logger },
    pass: KeyedPass,
  ) {
    for (const result of ['ok', 'error']) metrics.passes.inc({ kind, result }, 0);
    this.queue = new WorkQueue(concurrency, async (key, yieldWorker) => {
      const failures = this.#failures.get(key) ?? 0;
      const stopTimer = metrics.passSeconds.startTimer({ kind });
      try {
        const requeueAfterMs = (await pass(key, failures, yieldWorker)) ?? Infinity;
        this.#failures.delete(key);
        if (requeueAfterMs < Infinity)
          this.queue.addAfter(key, Math.max(0, Math.min(requeueAfterMs, MAX_TIMER_MS)));
        metrics.passes.inc({ kind, result: 'ok' });
      } catch (error) {
        this.#failures.set(key, failures + 1);
        this.queue.addAfter(key, backoffMs(failures + 1, 50, MAX_RETRY_MS));
        metrics.passes.inc({ kind, result: 'error' });
        // A conflict only means that a cache was behind.
        log[hasCode(error, 409) ? 'debug' : 'warn'](
          { kind, key, failures: failures + 1, error: messageOf(error) },
          'pass failed; retrying',
        );
      }
      stopTimer();
    });
  }
}
