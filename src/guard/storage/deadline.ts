import { setMaxListeners } from 'node:events';

/** Gives up on time even if the work ignores its signal, as a system call on a hung mount does. */
export async function withDeadline<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  // Many requests at once may share the signal.
  setMaxListeners(0, stop.signal);
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new Error(`there was no answer within ${ms / 1000} s`));
      stop.abort();
    }, ms);
  });
  try {
    return await Promise.race([expiry, work(stop.signal)]);
  } finally {
    clearTimeout(timer);
  }
}
