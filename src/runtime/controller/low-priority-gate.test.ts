import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { LowPriorityGate, GATE_MAX_WAIT_MS } from './low-priority-gate.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function crowd(size: number) {
  const state = { isBusy: true, through: [] as number[] };
  const gate = new LowPriorityGate(() => state.isBusy);
  for (let i = 0; i < size; i++) void gate.wait().then(() => state.through.push(i));
  return { state, gate };
}

it('holds nothing back while all is calm', async () => {
  await new LowPriorityGate(() => false).wait();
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

it('lets a write through in the end, though the burst never ends', async () => {
  const { state } = crowd(40);
  await vi.advanceTimersByTimeAsync(GATE_MAX_WAIT_MS + 100);
  expect(state.through).toHaveLength(40);
});

it('lets all through on request', async () => {
  const { state, gate } = crowd(40);
  gate.release();
  await vi.advanceTimersByTimeAsync(0);
  expect([state.through.length, vi.getTimerCount()]).toEqual([40, 0]);
});
