export type Progress = (line: string) => void;

export const silent: Progress = () => undefined;

const heartbeatMs = 10_000;

/** Announces a piece of work, and repeats itself while the work lasts so that it never looks hung. */
export async function step<T>(progress: Progress, what: string, work: () => Promise<T>): Promise<T> {
  const startedAt = Date.now();
  progress(what);
  const heartbeat = setInterval(
    () => progress(`${what} (${Math.round((Date.now() - startedAt) / 1000)} s so far)`),
    heartbeatMs,
  );
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
  }
}
