import type { ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { forEachLine } from '../src/kube/lines.ts';

/** Each control acts on the watches whose path contains `part`, or on all of them. */
export interface WatchControls {
  /** The paths of the open watches. */
  open(part?: string): string[];
  /** The watches that are open now deliver nothing more, not even their end. New ones work. */
  silence(part?: string): void;
  /** Closes the connections of the watches that are open now. */
  cut(part?: string): void;
  /** Sends a made-up event down the watches that are open now. */
  inject(event: object, part?: string): void;
  /** From now on events arrive this much late, in order. Zero, for the same part, ends that. */
  delay(ms: number, part?: string): void;
  /** Keeps events back, on new watches too, until the returned function is called. */
  hold(part?: string): () => void;
}

interface Watch {
  path: string;
  response: ServerResponse;
  isSilent: boolean;
}

/** The fault proxy's open watches. */
export class WatchRelay implements WatchControls {
  readonly #watches = new Set<Watch>();
  readonly #holds = new Set<{ part: string; released: Promise<void> }>();
  readonly #lags = new Map<string, number>();

  open(part = ''): string[] {
    return this.#matching(part).map(({ path }) => path);
  }

  silence(part = ''): void {
    for (const watch of this.#matching(part)) watch.isSilent = true;
  }

  cut(part = ''): void {
    for (const { response } of this.#matching(part)) response.destroy();
  }

  inject(event: object, part = ''): void {
    for (const { response } of this.#matching(part)) response.write(`${JSON.stringify(event)}\n`);
  }

  delay(ms: number, part = ''): void {
    this.#lags.set(part, ms);
  }

  hold(part = ''): () => void {
    let release!: () => void;
    const hold = { part, released: new Promise<void>((resolve) => (release = resolve)) };
    this.#holds.add(hold);
    return () => {
      this.#holds.delete(hold);
      release();
    };
  }

  /** Passes events on, whole and in order, until the upstream ends. */
  async relay(path: string, events: Readable, response: ServerResponse): Promise<void> {
    const watch = { path, response, isSilent: false };
    this.#watches.add(watch);
    response.once('close', () => this.#watches.delete(watch)).flushHeaders();
    let delivered = Promise.resolve();
    const deliver = (step: () => void): void => {
      const due = [...this.#holds].filter(({ part }) => path.includes(part)).map(({ released }) => released);
      for (const [part, ms] of this.#lags) if (ms > 0 && path.includes(part)) due.push(sleep(ms));
      delivered = Promise.all([delivered, ...due]).then(() => {
        if (!watch.isSilent && !response.destroyed) step();
      });
    };
    try {
      await forEachLine(events, Infinity, (line) => deliver(() => response.write(`${line}\n`)));
      deliver(() => {
        this.#watches.delete(watch);
        response.end();
      });
    } catch {
      deliver(() => response.destroy());
    }
  }

  #matching(part: string): Watch[] {
    return [...this.#watches].filter(({ path }) => path.includes(part));
  }
}
