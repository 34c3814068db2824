// The pipeline's input and output, through kcat.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkOutput } from '../../sandbox/counter/checker.ts';
import { consume, kcat } from './kafka-testbed.ts';

/** As many as the checker has keys. */
const CUSTOMERS = 8;

/** Keyed, so that each customer's orders stay in order. An empty value is a tombstone. */
export const placeOrders = (client: string[], lines: string[]) =>
  kcat(
    [...client, '-P', '-t', 'orders', '-K:', '-Z', '-X', 'enable.idempotence=true'],
    `${lines.join('\n')}\n`,
  );

/** Places orders until it is stopped. Order N is for N cents, so the counter job's checker can judge the totals. */
export function startOrdering(client: string[]) {
  let placed = 0;
  const stopping = new AbortController();
  const finished = (async () => {
    while (!stopping.signal.aborted) {
      const numbers = Array.from({ length: 25 }, (_, index) => placed + index + 1);
      await placeOrders(
        client,
        numbers.map((n) => `c${n % CUSTOMERS}:${n},c${n % CUSTOMERS},${n}`),
      );
      placed += numbers.length;
      await sleep(250);
    }
  })();
  // A failure is reported by `stop`.
  finished.catch(() => undefined);
  return {
    /** Returns how many there were. */
    async stop() {
      stopping.abort();
      await finished;
      return placed;
    },
  };
}

/** What a consumer with this isolation level makes of the whole output. */
export async function judgeTotals(client: string[], level: 'read_committed' | 'read_uncommitted') {
  const lines = await consume([...client, '-X', `isolation.level=${level}`], 'totals');
  return checkOutput(lines.map((line) => line.replace(/^(\d+),(c\d),\1,(\d+)$/, '$1,$3,$2')));
}
