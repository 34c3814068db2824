import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import type { JobManagerReport, ListedJob } from '../lifecycle/report.ts';
import type { JobState } from '../model/job-state.ts';
import { JobMetrics } from './metrics.ts';
import { FlinkRest } from './rest.ts';

const POLL_MS = 10_000;
const object = { apiVersion: 'v1', kind: 'FlinkJob', metadata: { namespace: 'jobs', name: 'wc', uid: '1' } };
const RUNNING: JobState = { state: 'Running', restartCount: 2 };
const STORED = { state: 'Running', job_restarts_total: 2 };

beforeEach(() => void vi.useFakeTimers({ now: 1_000_000 }));
afterEach(() => void vi.useRealTimers());

function viewOf(job: Partial<ListedJob> = {}): JobManagerReport & { type: 'answered' } {
  const listed = { id: 'a', name: '', state: 'RUNNING', startMs: 400_000, steadyMs: 0, tasksRunning: true };
  return { type: 'answered', job: { ...listed, ...job }, others: [], isSteady: true };
}

function scene() {
  const metrics = { isScraped: true };
  const jobMetrics = new JobMetrics({ metrics, settings: { pollSeconds: POLL_MS / 1000 } });
  const flink = {
    interval: 5000,
    completed: { id: 7, trigger_timestamp: 996_000, end_to_end_duration: 1500 } as object | null,
    isHung: false,
  };
  const asked: string[] = [];
  const rest = new FlinkRest(
    (_, { path }) => {
      asked.push(path.split('/').at(-1)!);
      const { interval, completed, isHung } = flink;
      const reply = path.endsWith('/config')
        ? { interval }
        : { counts: { restored: 3 }, latest: { completed } };
      return isHung
        ? Promise.reject(new Error('timed out'))
        : Promise.resolve({ statusCode: 200, text: JSON.stringify(reply) });
    },
    { namespace: 'jobs', name: 'wc', port: 8081 },
    { major: 1, minor: 20, source: 'stated' },
    String,
  );
  const served = (status = RUNNING, of = object) =>
    Object.fromEntries(
      jobMetrics
        .measure(of, status)
        .map(([{ name }, { state }, value]) =>
          state ? ['state', state] : [name.replace('spillway_flink_', ''), value],
        ),
    );
  const pass = (report: JobManagerReport = viewOf()) => jobMetrics.read(object, report, rest);
  return { jobMetrics, metrics, flink, asked, rest, served, pass };
}

test('a running job costs one request in each poll, however many passes there are', async () => {
  const { asked, served, pass } = scene();
  await pass();
  await pass();
  expect(served()).toEqual({
    ...STORED,
    job_restores_total: 3,
    checkpoint_age_seconds: 4,
    checkpoint_duration_seconds: 1.5,
    checkpoint_interval_seconds: 5,
  });
  vi.advanceTimersByTime(POLL_MS - 1);
  await pass();
  expect(served().checkpoint_age_seconds).toBe(13.999);
  expect(asked).toEqual(['config', 'checkpoints', 'checkpoints']);
});

test('while nobody scrapes, it asks only once checkpoints could be overdue, and while they are', async () => {
  const { jobMetrics, metrics, asked, rest, pass } = scene();
  metrics.isScraped = false;
  expect(await pass()).toMatchObject({ checkpoints: { intervalMs: 5000, stats: { newestMs: 996_000 } } });
  vi.advanceTimersByTime(4 * POLL_MS);
  expect(await pass()).toMatchObject({ checkpoints: undefined });
  expect(asked).toEqual(['config', 'checkpoints']);
  await jobMetrics.read(object, viewOf(), rest, { isLagging: true });
  expect(asked).toHaveLength(3);
  vi.advanceTimersByTime(4 * POLL_MS);
  await pass();
  expect(asked).toHaveLength(4);
});

test.each([
  ['10 min', { intervalMs: 600_000, mayPause: false }],
  ['0', { intervalMs: 5000, mayPause: true }],
])('an interval of %s during a backlog counts', async (interval, checkpoints) => {
  const { jobMetrics, rest } = scene();
  const cluster = modelOf({
    flinkProperties: { 'execution.checkpointing.interval-during-backlog': interval },
  });
  expect(await jobMetrics.read(object, viewOf(), rest, { cluster })).toMatchObject({ checkpoints });
});

test('it costs none when the pass has read the checkpoints itself', async () => {
  const { asked, rest, served, pass } = scene();
  const snapshots = await rest.snapshots('a');
  asked.length = 0;
  await pass({ ...viewOf(), snapshots });
  await pass();
  expect([asked, served().checkpoint_age_seconds]).toEqual([[], 4]);
});

test('a job that takes no checkpoints has no age, and is asked once in each run', async () => {
  const { flink, asked, served, pass } = scene();
  flink.interval = 2 ** 63;
  await pass(viewOf({ state: 'INITIALIZING' }));
  expect(asked).toEqual([]);
  await pass();
  vi.advanceTimersByTime(POLL_MS);
  await pass();
  expect([asked, served()]).toEqual([['config'], STORED]);
  flink.interval = 1000;
  await pass(viewOf({ startMs: 900_000 }));
  expect(served().checkpoint_interval_seconds).toBe(1);
});

test('a job that has never completed a checkpoint ages from its start', async () => {
  const { flink, served, pass } = scene();
  flink.completed = null;
  await pass(viewOf({ state: 'RUNNING', tasksRunning: false }));
  expect(served()).toMatchObject({ state: 'Recovering', checkpoint_age_seconds: 600 });
});

test('what could not be read is not served', async () => {
  const { flink, asked, served, pass } = scene();
  await pass();
  flink.isHung = true;
  vi.advanceTimersByTime(POLL_MS);
  await pass();
  await pass();
  expect([served(), asked.length]).toEqual([STORED, 3]);
  await pass({ type: 'unreachable', cause: 'ECONNREFUSED' });
  expect(served()).toEqual({ ...STORED, state: 'Unknown' });
});

test('a reading ends with time, with its object, and with its job', async () => {
  const { jobMetrics, served, pass } = scene();
  const unknown = { ...STORED, state: 'Unknown' };
  await pass();
  expect(served({ state: 'Failed' })).toEqual({ state: 'Failed', job_restarts_total: 0 });
  expect(served(RUNNING, { ...object, metadata: { ...object.metadata, uid: '2' } })).toEqual(unknown);
  vi.advanceTimersByTime(4 * POLL_MS);
  expect(served().state).toBe('Running');
  vi.advanceTimersByTime(POLL_MS);
  expect(served()).toEqual(unknown);
  await pass();
  jobMetrics.forget('jobs/wc');
  expect(served()).toEqual(unknown);
});

test('a session cluster has no series, and makes no request', async () => {
  const { jobMetrics, asked, pass } = scene();
  await pass({ type: 'down' });
  expect([jobMetrics.measure(object, undefined), asked]).toEqual([[], []]);
});
