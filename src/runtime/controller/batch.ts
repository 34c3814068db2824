interface Waiter<Q, A> {
  request: Q;
  resolve(answer: A): void;
  reject(error: unknown): void;
}

/**
 * Turns single requests into batches: those that come while one batch is under way make up the next. So a lone
 * request waits for nothing, and no answer is older than its request.
 */
export function batched<Q, A>(
  most: number,
  answer: (requests: Q[]) => Promise<A[]>,
): (request: Q) => Promise<A> {
  const waiting: Waiter<Q, A>[] = [];
  let isRunning = false;
  async function run(): Promise<void> {
    isRunning = true;
    while (waiting.length > 0) {
      const batch = waiting.splice(0, most);
      try {
        const answers = await answer(batch.map(({ request }) => request));
        batch.forEach((waiter, i) => waiter.resolve(answers[i] as A));
      } catch (error) {
        for (const waiter of batch) waiter.reject(error);
      }
    }
    isRunning = false;
  }
  return (request) =>
    new Promise((resolve, reject) => {
      waiting.push({ request, resolve, reject });
      if (!isRunning) void run();
    });
}
