import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { RejectedWriteBackoff } from './rejected-write-backoff.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

/** The seconds at which it was sent, of one try in each. */
async function sendings(seconds: number, code: number, changesAt = Infinity) {
  const rejections = new RejectedWriteBackoff();
  const sent: number[] = [];
  for (let second = 0; second < seconds; second++, vi.advanceTimersByTime(1000)) {
    const send = () => (sent.push(second), Promise.reject(new ApiError(code, {})));
    await expect(rejections.send('owner', 'Pod a', second < changesAt, send)).rejects.toMatchObject({ code });
  }
  return sent;
}

test('a rejected request is sent ever more rarely, and at least once a minute', async () => {
  expect(await sendings(200, 422)).toEqual([0, 1, 2, 3, 5, 8, 12, 18, 27, 41, 62, 93, 133, 173]);
});

test('a changed request goes at once', async () => {
  expect(await sendings(21, 422, 20)).toEqual([0, 1, 2, 3, 5, 8, 12, 18, 20]);
});

test('other failures hold nothing back', async () => {
  expect(await sendings(10, 500)).toHaveLength(10);
});
