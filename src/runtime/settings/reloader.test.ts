// The faults that no real file or API server gives on demand.
import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Watchdog } from '../../kube/watchdog.ts';
import type { LiveSource } from './live-sources.ts';
import { Metrics } from '../telemetry/metrics.ts';
import { Reloader, type ReloaderOptions } from './reloader.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

const ENTRIES = [{ key: 'concurrency', value: '3', place: 'f:1' }];
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

function start(source: LiveSource, apply: ReloaderOptions['apply'], dynamicConfigInterval = 0.001) {
  const [watchdog, metrics, stop] = [new Watchdog(), new Metrics(), new AbortController()];
  const atStart = { ...DEFAULT_SETTINGS, dynamicConfigInterval, requestSeconds: 0.01 };
  const reloader = new Reloader({
    sources: [source],
    atStart,
    foreignKeys: [],
    apply,
    log: pino({ enabled: false }),
    metrics,
    watchdog,
  });
  const running = reloader.run(stop.signal);
  onTestFinished(() => (stop.abort(), running));
  return { reloader, watchdog, metrics };
}

it('tries an unchanged source until it applies, whatever is thrown, and then no more', async () => {
  const thrown: unknown[] = [new TypeError('a bug'), 'text', undefined];
  const read = vi.fn(async () => ENTRIES);
  const apply = vi.fn(async () => (thrown.length > 0 ? Promise.reject(thrown.shift()) : undefined));
  const { reloader, metrics } = start({ read }, apply);
  await reloader.firstLoad;
  await eventually(() => expect(read.mock.calls.length).toBeGreaterThan(10));
  expect(apply).toHaveBeenCalledTimes(4);
  expect(await metrics.scrape()).toMatch(/"applied"} 1\n.*"rejected"} 3\n/);
});

it('does not miss a change that comes while another is being applied', async () => {
  let [entries, changed] = [ENTRIES, () => {}];
  const applied: number[] = [];
  const source: LiveSource = {
    read: async () => entries,
    watch: async (_, onChange) => void (changed = onChange),
  };
  const apply: ReloaderOptions['apply'] = async ({ concurrency }) => {
    applied.push(concurrency);
    entries = [];
    changed();
  };
  start(source, apply, 86_400);
  await eventually(() => expect(applied).toEqual([3, DEFAULT_SETTINGS.concurrency]));
});

it('fails liveness while a read hangs, and not after', async () => {
  let finish = () => {};
  const hung = new Promise<void>((resolve) => (finish = resolve));
  const { watchdog } = start({ read: () => hung.then(() => ENTRIES) }, async () => {});
  await eventually(() => expect(watchdog.problems).toEqual([expect.stringContaining('has hung')]));
  finish();
  await eventually(() => expect(watchdog.problems).toEqual([]));
});
