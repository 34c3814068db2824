import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { WorkQueue, type YieldWorker } from './queue.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });
afterEach(() => void vi.useRealTimers());

/** The queue moves only in microtasks, and they all run before this. */
const settle = () => new Promise((resolve) => setImmediate(resolve));

function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

/** A queue whose runs last until the test ends them. */
function heldQueue(concurrency: number) {
  const started: string[] = [];
  const ends = new Map<string, () => void>();
  const queue = new WorkQueue(concurrency, (key) => {
    started.push(key);
    return new Promise((resolve) => ends.set(key, resolve));
  });
  const add = (...keys: string[]) => (keys.forEach((key) => queue.add(key)), settle());
  const finish = (key: string) => (ends.get(key)!(), settle());
  return { queue, started, add, finish };
}

it('runs keys in arrival order, and merges those that are waiting', async () => {
  const { queue, started, add, finish } = heldQueue(2);
  await add('a', 'b', 'c', 'a', 'd', 'c');
  expect([started, queue.depth]).toEqual([['a', 'b'], 4]);
  for (const key of ['b', 'a', 'c', 'd']) await finish(key);
  expect([started, queue.depth]).toEqual([['a', 'b', 'c', 'd'], 0]);
});

it('runs a key once more, behind the others, if it was added while it ran', async () => {
  const { started, add, finish } = heldQueue(1);
  await add('a');
  await add('a', 'a', 'b');
  for (const key of ['a', 'b', 'a']) await finish(key);
  expect(started).toEqual(['a', 'b', 'a']);
});

it('keeps one timer for a key, which a run cancels', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { queue, started, add, finish } = heldQueue(4);
  queue.addAfter('late', 100);
  queue.addAfter('late', 300);
  queue.addAfter('early', 200);
  await add('early');
  await finish('early');
  await vi.advanceTimersByTimeAsync(299);
  expect(started).toEqual(['early']);
  await vi.advanceTimersByTimeAsync(1);
  await settle();
  expect(started).toEqual(['early', 'late']);
});

it('stops once the running keys have finished, and starts no others', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { queue, started, add, finish } = heldQueue(1);
  await add('a', 'b');
  await add('a');
  queue.addAfter('c', 10);
  const stopped = vi.fn();
  void queue.stop().then(stopped);
  queue.addAfter('d', 10);
  await add('e');
  expect(stopped).not.toHaveBeenCalled();
  await finish('a');
  expect(stopped).toHaveBeenCalled();
  expect([started, vi.getTimerCount()]).toEqual([['a'], 0]);
});

it('lends out the slot of a key that yields its worker, and gives it back before any new key', async () => {
  const [slow, other] = [gate(), gate()];
  const steps: string[] = [];
  const queue = new WorkQueue(1, async (key, yieldWorker) => {
    steps.push(key);
    if (key === 'b') await other.opened;
    if (key !== 'a') return;
    const failing = slow.opened.then(() => Promise.reject(new Error('a failed')));
    await yieldWorker(failing).catch((error: Error) => steps.push(error.message));
  });
  for (const key of ['a', 'b', 'c']) queue.add(key);
  await settle();
  slow.open();
  await settle();
  expect(steps).toEqual(['a', 'b']);
  other.open();
  await settle();
  expect(steps).toEqual(['a', 'b', 'a failed', 'c']);
});

it('in any interleaving, loses no add, never runs a key twice at once, and keeps to its limit', async () => {
  const step = fc.oneof(fc.constantFrom('a', 'b', 'c', 'd', 'e'), fc.nat());
  const script = fc.array(step, { maxLength: 60, size: 'max' });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 3 }), script, async (limit, steps) => {
    const unserved = new Set<string>();
    const running = new Set<string>();
    const blocked: (() => void)[] = [];
    const block = () => new Promise<void>((resolve) => blocked.push(resolve));
    let [active, mostActive, overlaps] = [0, 0, 0];
    const occupy = async () => {
      mostActive = Math.max(mostActive, ++active);
      await block();
      active--;
    };
    const queue = new WorkQueue(limit, async (key: string, yieldWorker: YieldWorker) => {
      if (running.has(key)) overlaps++;
      running.add(key);
      unserved.delete(key);
      await occupy();
      if (key < 'c') await yieldWorker(block()).then(occupy);
      running.delete(key);
    });

    for (const next of steps) {
      if (typeof next === 'number') blocked.splice(next % blocked.length, 1)[0]?.();
      else {
        unserved.add(next);
        queue.add(next);
      }
      await settle();
    }
    for (; blocked.length > 0; await settle()) blocked.shift()!();
    expect([[...unserved], overlaps, queue.depth]).toEqual([[], 0, 0]);
    expect(mostActive).toBeLessThanOrEqual(limit);
  });
  await fc.assert(property);
});

it('starts waiting keys at once when resized up, and lets running ones finish when resized down', async () => {
  const finish = new Map<string, () => void>();
  const queue = new WorkQueue(1, (key) => new Promise((resolve) => finish.set(key, resolve)));
  const started = async () => {
    for (let tick = 0; tick < 20; tick++) await Promise.resolve();
    return [...finish.keys()].join('');
  };
  for (const key of 'abcd') queue.add(key);
  expect(await started()).toBe('a');
  queue.resize(3);
  expect(await started()).toBe('abc');
  queue.resize(1);
  for (const key of 'ab') finish.get(key)?.();
  expect(await started()).toBe('abc');
  finish.get('c')?.();
  expect(await started()).toBe('abcd');
});
