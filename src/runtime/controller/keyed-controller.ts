import type { Logger } from 'pino';
import { backoffMs } from '../../kube/backoff.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { WorkQueue, type YieldWorker } from './queue.ts';

export type PassResult =
  /** A skipped key had nothing to reconcile, and is left out of the metrics. */
  | { type: 'ok' | 'skipped'; requeueAfterMs?: number }
  /** `isLag` means that a cache was behind, which is logged only for debugging. */
  | { type: 'error'; logFields: object; isLag: boolean; maxRetryMs: number };

/** A number is the milliseconds after which to look again. `failures` counts the passes that just failed in a row. */
type KeyedPass = (
  key: string,
  failures: number,
  yieldWorker: YieldWorker,
) => Promise<PassResult | number | undefined>;

const MAX_RETRY_MS = 10_000;
const MAX_TIMER_MS = 3_600_000;

/** Runs a pass for each key in its queue, with retries, logs and metrics. It watches nothing: its owner adds the keys. */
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
      let result: PassResult;
      try {
        const answer = await pass(key, failures, yieldWorker);
        result = typeof answer === 'object' ? answer : { type: 'ok', requeueAfterMs: answer };
      } catch (error) {
        const logFields = { key, error: messageOf(error) };
        result = { type: 'error', logFields, isLag: hasCode(error, 409), maxRetryMs: MAX_RETRY_MS };
      }
      if (result.type !== 'skipped') {
        stopTimer();
        metrics.passes.inc({ kind, result: result.type });
      }
      if (result.type === 'error') {
        this.#failures.set(key, failures + 1);
        this.queue.addAfter(key, backoffMs(failures + 1, 50, result.maxRetryMs));
        const fields = { kind, ...result.logFields, failures: failures + 1 };
        return log[result.isLag ? 'debug' : 'warn'](fields, 'pass failed; retrying');
      }
      this.#failures.delete(key);
      const { requeueAfterMs = Infinity } = result;
      if (requeueAfterMs < Infinity)
        this.queue.addAfter(key, Math.max(0, Math.min(requeueAfterMs, MAX_TIMER_MS)));
    });
  }
}
