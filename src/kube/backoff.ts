// Retry delays, and sleeps that an AbortSignal ends.
import { once, setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Doubles from `firstMs` up to `maxMs`, less a jitter that keeps retries from moving in step. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}

/** Sleeps. An abort ends the sleep early, with no error. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await setTimeout(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
}

/** A controller that stops one part early, and also aborts with `whole`. `AbortSignal.any` leaks on Node 20. */
export function childStop(whole: AbortSignal): AbortController {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  if (whole.aborted) stop.abort();
  else whole.addEventListener('abort', () => stop.abort(), { signal: stop.signal });
  return stop;
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
