import { setTimeout as sleep } from 'node:timers/promises';

type NotYet = undefined | false;

/** Thrown by a probe to end the wait at once, when what it waits for can no longer happen. */
export class StopWaiting extends Error {}

/** Repeats a probe until it returns something. A probe that throws counts as "not yet". */
export async function waitFor<T>(
  what: string,
  probe: () => Promise<T | NotYet> | T | NotYet,
  options: { timeoutMs?: number; intervalMs?: number } = {},
): Promise<T> {
  const { timeoutMs = 60_000, intervalMs = 200 } = options;
  // The deadline also cuts short a probe that hangs.
  let timer: NodeJS.Timeout | undefined;
  let expired = false;
  const deadline = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => {
      expired = true;
      resolve(undefined);
    }, timeoutMs);
  });
  let lastError: unknown;
  try {
    while (!expired) {
      try {
        const result = await Promise.race([probe(), deadline]);
        if (result !== undefined && result !== false) return result;
      } catch (error) {
        if (error instanceof StopWaiting) throw error;
        lastError = error;
      }
      if (!expired) await sleep(intervalMs);
    }
  } finally {
    clearTimeout(timer);
  }
  const detail = lastError instanceof Error ? `; last error: ${lastError.message}` : '';
  throw new Error(`Gave up after ${timeoutMs} ms waiting for ${what}${detail}`, { cause: lastError });
}
