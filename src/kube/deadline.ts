// Puts a time limit on a network or storage call.
import { setMaxListeners } from 'node:events';

interface Deadline {
  timeoutMs: number;
  signal?: AbortSignal;
  /** The start of the error's message, which goes on "within 5 s". */
  timeoutMessage?: string;
}

/** Gives up when the time is over or the signal aborts. A plain timer, as `AbortSignal.any` leaks on Node 20. */
export function untilDeadline<T>(
  { timeoutMs, signal, timeoutMessage = 'no complete answer' }: Deadline,
  exchange: () => Promise<T>,
  abort: (reason: Error) => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // An abort alone does not interrupt a TLS handshake, a credential plugin or a system call on a hung mount.
    const giveUp = (reason: Error): void => {
      end();
      abort(reason);
      reject(reason);
    };
    const timer = setTimeout(
      () => giveUp(new Error(`${timeoutMessage} within ${timeoutMs / 1000} s`)),
      timeoutMs,
    );
    const cancel = (): void => giveUp(signal?.reason as Error);
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    };
    signal?.addEventListener('abort', cancel);
    exchange().finally(end).then(resolve, reject);
  });
}

/** Gives up on time, even if the exchange ignores its signal. */
export function withDeadline<T>(
  deadline: Deadline,
  exchange: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  // Many requests at once may share the signal.
  setMaxListeners(0, controller.signal);
  return untilDeadline(
    deadline,
    async () => exchange(controller.signal),
    (reason) => controller.abort(reason),
  );
}
