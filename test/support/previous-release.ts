// The release that users upgrade from, built from this repository's history.
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { cached } from '../../sandbox/cache.ts';
import { run } from '../../sandbox/command.ts';

export const PREVIOUS_RELEASE = '490f128';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const BUILD_TIMEOUT_MS = 600_000;

/** A checkout of the release with its `dist/`, built with its own lockfile. A shallow clone lacks the commit. */
export function buildPreviousRelease(): Promise<string> {
  return cached(`release-${PREVIOUS_RELEASE}`, PREVIOUS_RELEASE, async (cwd) => {
    await run('git', ['archive', '--output', `${cwd}/source.tar`, PREVIOUS_RELEASE], { cwd: REPOSITORY });
    await run('tar', ['-xf', 'source.tar'], { cwd });
    await run('npm', ['ci', '--ignore-scripts'], { cwd, timeoutMs: BUILD_TIMEOUT_MS });
    await run('npm', ['run', 'build'], { cwd, timeoutMs: BUILD_TIMEOUT_MS });
    for (const name of ['source.tar', 'node_modules']) await rm(`${cwd}/${name}`, { recursive: true });
  });
}
