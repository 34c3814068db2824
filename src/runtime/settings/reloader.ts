// Keeps the settings in step with the live sources. Each reload reads every source whole, lays it over the start-up
// values, and compares the result with what was last applied, never with what was last read. So a change that
// failed is tried again though its source is unchanged, and a removed key returns to its start-up value. A reload's
// errors are logged, and never thrown.
import type { Logger } from 'pino';
import { sameJson } from '../../schema/json.ts';
import { childStop, pause } from '../../kube/backoff.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Watchdog } from '../../kube/watchdog.ts';
import type { ForeignKeys } from './foreign-keys.ts';
import type { LiveSource } from './live-sources.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { readEntries } from './setting-entries.ts';
import { SETTINGS, type Settings } from './settings.ts';

export interface ReloaderOptions {
  sources: LiveSource[];
  atStart: Settings;
  foreignKeys: ForeignKeys[];
  /** Puts the settings in force, or throws and leaves the earlier ones. */
  apply(next: Settings, isFirst: boolean): Promise<void>;
  log: Logger;
  metrics: Metrics;
  watchdog?: Watchdog;
}

/** How soon to ask again when a source cannot say yet, or nothing has been loaded. */
const SOON_MS = 1000;
/** A reload makes requests, each under its own deadline. A reload that outlasts this many deadlines has hung. */
const HUNG_AFTER_REQUESTS = 10;

export class Reloader {
  /** Resolves once a configuration has been applied. */
  readonly firstLoad: Promise<void>;
  readonly #options: ReloaderOptions;
  #onLoaded = (): void => undefined;
  #applied: Settings | undefined;
  #rejection: string | undefined;
  #warnings: string[] = [];

  constructor(options: ReloaderOptions) {
    this.#options = options;
    this.firstLoad = new Promise((resolve) => (this.#onLoaded = resolve));
    for (const result of ['applied', 'rejected']) options.metrics.reloads.inc({ result }, 0);
  }

  /**
   * Why the operator cannot start yet. A later rejection is no such problem, since the last good values stay in
   * force.
   */
  get problem(): string | undefined {
    return this.#applied ? undefined : `live configuration: ${this.#rejection ?? 'not loaded yet'}`;
  }

  /** Runs until aborted, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    const { sources, atStart, watchdog } = this.#options;
    const intervalMs = atStart.dynamicConfigInterval * 1000;
    const hungSeconds = HUNG_AFTER_REQUESTS * atStart.requestSeconds;
    let wakeUp = childStop(signal);
    for (const source of sources) void source.watch?.(signal, () => wakeUp.abort());
    while (!signal.aborted) {
      watchdog?.expect(
        this,
        hungSeconds * 1000,
        `a reload of the configuration has hung for ${hungSeconds} s`,
      );
      const isPending = await this.#reload().catch((error: unknown) => signal.aborted || this.#reject(error));
      const waitMs = isPending || !this.#applied ? Math.min(SOON_MS, intervalMs) : intervalMs;
      watchdog?.expect(this, waitMs + hungSeconds * 1000, 'the configuration is no longer being reloaded');
      // If a source changed during the reload, `wakeUp` is aborted already, and there is no wait.
      await pause(waitMs, wakeUp.signal);
      wakeUp.abort();
      wakeUp = childStop(signal);
    }
    watchdog?.dismiss(this);
  }

  /** Resolves to true if a source could not say yet what it holds. */
  async #reload(): Promise<boolean> {
    const { sources, atStart, foreignKeys, log, metrics } = this.#options;
    const read = await Promise.all(sources.map((source) => source.read()));
    if (!read.every((entries) => entries !== undefined)) return true;
    const { values, warnings } = readEntries(read.flat(), foreignKeys, atStart);
    for (const warning of warnings) if (!this.#warnings.includes(warning)) log.warn(warning);
    this.#warnings = warnings;

    const next = { ...atStart, ...values };
    const before = this.#applied ?? atStart;
    // A file that was emptied, or a ConfigMap that was deleted, must not put every namespace under management.
    if (before.namespaces.length > 0 && next.namespaces.length === 0 && !values.namespaces)
      throw new Error('the live overrides no longer set namespaces; list them again, or set it to * for all');
    const changed = SETTINGS.filter(({ key }) => !sameJson(next[key], before[key]));
    if (changed.length > 0 || !this.#applied) {
      await this.#options.apply(next, !this.#applied);
      this.#applied = next;
      metrics.reloads.inc({ result: 'applied' });
      const changes = Object.fromEntries(changed.map(({ key, name }) => [name, next[key]]));
      log.info({ changes }, 'configuration applied');
      this.#onLoaded();
    } else if (this.#rejection !== undefined) log.info('configuration is good again, and unchanged');
    this.#rejection = undefined;
    metrics.isReloadRejected.set(0);
    return false;
  }

  #reject(failure: unknown): void {
    const { log, metrics } = this.#options;
    const error = messageOf(failure);
    metrics.reloads.inc({ result: 'rejected' });
    metrics.isReloadRejected.set(1);
    const meanwhile = this.#applied ? 'keeping the last good one' : 'nothing starts until one is good';
    if (error !== this.#rejection) log.error({ error }, `configuration rejected; ${meanwhile}`);
    this.#rejection = error;
  }
}
