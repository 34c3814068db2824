import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Lull, LULL_PATIENCE_MS } from './lull.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function crowd(size: number) {
  const state = { isBusy: true, through: [] as number[] };
  const lull = new Lull(() => state.isBusy);
  for (let i = 0; i < size; i++) void lull.wait().then(() => state.through.push(i));
  return { state, lull };
}

it('holds nothing back while all is calm', async () => {
  await new Lull(() => false).wait();
  expect(vi.getTimerCount()).toBe(0);
});

it('lets a few through at a time, in order, and only while it is calm', async () => {
  const { state } = crowd(40);
  await vi.advanceTimersByTimeAsync(1000);
  expect(state.through).toEqual([]);
  state.isBusy = false;
  await vi.advanceTimersToNextTimerAsync();
  state.isBusy = true;
  await vi.advanceTimersByTimeAsync(1000);
  expect(state.through).toHaveLength(16);
  state.isBusy = false;
  await vi.advanceTimersByTimeAsync(1000);
  expect([state.through, vi.getTimerCount()]).toEqual([[...Array(40).keys()], 0]);
});

it('gives up on a lull that never comes', async () => {
  const { state } = crowd(40);
  await vi.advanceTimersByTimeAsync(LULL_PATIENCE_MS + 100);
  expect(state.through).toHaveLength(40);
});

it('lets all through on request', async () => {
  const { state, lull } = crowd(40);
  lull.release();
  await vi.advanceTimersByTimeAsync(0);
  expect([state.through.length, vi.getTimerCount()]).toEqual([40, 0]);
});
