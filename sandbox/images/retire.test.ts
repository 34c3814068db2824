import { existsSync } from 'node:fs';
import { lutimes, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cached } from '../cache.ts';
import { retireOthers } from './retire.ts';

test('only long-unused builds of the same name are removed', async () => {
  const cache = await mkdtemp(join(tmpdir(), 'spillway-cache-'));
  vi.stubEnv('SPILLWAY_CACHE', cache);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(cache, { recursive: true });
  });
  const entry = async (name: string, content: string, usedAt: Date) => {
    const path = await cached(name, content, () => Promise.resolve());
    await lutimes(path, usedAt, usedAt);
    return path;
  };
  const longAgo = new Date(0);
  const wanted = await entry('bundle', 'wanted', longAgo);
  const stale = await entry('bundle', 'stale', longAgo);
  const recent = await entry('bundle', 'recent', new Date());
  const unrelated = await entry('bundle-base', 'stale', longAgo);

  await retireOthers(wanted);
  expect([wanted, stale, recent, unrelated].map((path) => existsSync(path))).toEqual([
    true,
    false,
    true,
    true,
  ]);
  expect(await readdir(join(cache, 'store'))).toHaveLength(3);
});
