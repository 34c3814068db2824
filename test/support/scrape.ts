import type { AddressInfo } from 'node:net';
import type { Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';

/** Each series, written as it is served, with its value. */
function parseMetrics(text: string): Record<string, number> {
  const lines = text.split('\n').filter((line) => line && !line.startsWith('#'));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(' ')), Number(line.slice(line.lastIndexOf(' ')))]),
  );
}

/** The series that match, of an operator that was given `--http-port`. */
export async function scrape(
  { log }: Pick<Operator, 'log'>,
  pattern: RegExp,
): Promise<Record<string, number>> {
  const listening = await waitFor('the operator to listen', () => log.find(({ msg }) => msg === 'listening'));
  const { port } = listening.address as AddressInfo;
  const response = await fetch(`http://127.0.0.1:${port}/metrics`, { signal: AbortSignal.timeout(30_000) });
  const all = Object.entries(parseMetrics(await response.text()));
  return Object.fromEntries(all.filter(([series]) => pattern.test(series)));
}
