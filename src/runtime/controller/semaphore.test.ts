import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Semaphore } from './semaphore.ts';

test('work that is already waiting follows a new limit, up or down', async () => {
  let limit = 1;
  const semaphore = new Semaphore();
  const inside: (() => void)[] = [];
  const work = () => new Promise<void>((resolve) => inside.push(resolve));
  for (let i = 0; i < 10; i++) void semaphore.run(() => limit, work);
  async function finishOne() {
    await setImmediate();
    inside.shift()?.();
    await setImmediate();
    return inside.length;
  }

  expect(await finishOne()).toBe(1);
  limit = 3;
  expect(await finishOne()).toBe(3);
  limit = 1;
  expect([await finishOne(), await finishOne(), await finishOne()]).toEqual([2, 1, 1]);
});
