import { keyOf, type KubeObject } from '../../schema/object.ts';
import type { Settings } from '../settings/settings.ts';

/** A value outlives two missed polls and a slow answer, and no more. */
const POLLS = 3;
const SLACK_MS = 15_000;

/** The values that passes last read from each object's engine, kept for metrics. They change too fast for status. */
export class SampleCache<R> {
  readonly #entries = new Map<string, { uid: string | undefined; at: number; value: R }>();
  readonly #settings: Pick<Settings, 'pollSeconds'>;

  constructor(settings: Pick<Settings, 'pollSeconds'>) {
    this.#settings = settings;
  }

  /** Stores a value. A pass that could read nothing passes undefined, which drops the last value. */
  note({ metadata }: KubeObject, value: R | undefined): void {
    if (value === undefined) this.forget(keyOf(metadata));
    else this.#entries.set(keyOf(metadata), { uid: metadata.uid, at: performance.now(), value });
  }

  /**
   * The last value, or undefined once it is stale, as it gets while passes hang or fail before they reach the
   * engine.
   */
  of({ metadata }: KubeObject): R | undefined {
    const entry = this.#entries.get(keyOf(metadata));
    if (!entry || entry.uid !== metadata.uid) return undefined;
    const lifeMs = POLLS * this.#settings.pollSeconds * 1000 + SLACK_MS;
    return performance.now() - entry.at <= lifeMs ? entry.value : undefined;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }
}
