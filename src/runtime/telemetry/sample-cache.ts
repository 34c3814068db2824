import { keyOf, type KubeObject } from '../../schema/object.ts';
import type { Settings } from '../settings/settings.ts';

/** A reading outlives two missed polls and a slow answer, and no more. */
const POLLS = 3;
const SLACK_MS = 15_000;

/** What passes last read from each object's engine. It moves too fast for status, so only metrics have it. */
export class SampleCache<R> {
  readonly #entries = new Map<string, { uid: string | undefined; at: number; value: R }>();
  readonly #settings: Pick<Settings, 'pollSeconds'>;

  constructor(settings: Pick<Settings, 'pollSeconds'>) {
    this.#settings = settings;
  }

  /** A pass that could read nothing says so too, and the last reading goes. */
  note({ metadata }: KubeObject, value: R | undefined): void {
    if (value === undefined) this.forget(keyOf(metadata));
    else this.#entries.set(keyOf(metadata), { uid: metadata.uid, at: performance.now(), value });
  }

  /** Undefined once it is stale, as it gets while passes hang or fail before they reach the engine. */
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
