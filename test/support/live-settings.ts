// For tests of the settings that the operator reloads while it runs.
import { mkdir, mkdtemp, readlink, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import type { operatorForTest } from './operators.ts';

/** A folder laid out, and updated, as the kubelet does for a mounted ConfigMap. */
export async function mountForTest() {
  const directory = await mkdtemp(join(tmpdir(), 'spillway-live-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const at = (...names: string[]) => join(directory, ...names);
  const file = at('live.properties');
  await symlink('..data/live.properties', file);
  let version = 0;
  return {
    at,
    file,
    flags: ['--dynamic-config-file', file, '--dynamic-config-interval', '0.2', '--http-port', '0'],
    /** With no text, the entry is removed. */
    async swap(text?: string) {
      const [old, next] = [await readlink(at('..data')).catch(() => undefined), `..${++version}`];
      await mkdir(at(next));
      if (text !== undefined) await writeFile(at(next, 'live.properties'), text);
      await symlink(next, at('..data_tmp'));
      await rename(at('..data_tmp'), at('..data'));
      if (old) await rm(at(old), { recursive: true });
    },
  };
}

/** Waits on the metrics of reloads. */
export function reloadsOf({ metric }: Awaited<ReturnType<typeof operatorForTest>>) {
  const count = (result: string) => metric(`spillway_config_reloads_total{result="${result}"}`);
  async function after(result: string, times: number, change?: () => Promise<unknown>) {
    const before = await count(result);
    await change?.();
    await waitFor(`a reload to be ${result}`, async () => (await count(result)) >= before + times, {
      intervalMs: 50,
    });
  }
  return {
    applied: (change: () => Promise<unknown>) => after('applied', 1, change),
    /** Waits for two rejections, which shows that the reload is tried again. */
    rejected: (change?: () => Promise<unknown>) => after('rejected', 2, change),
    isRejected: async () => (await metric('spillway_config_rejected')) === 1,
  };
}
