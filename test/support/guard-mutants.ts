// The guard's source, bundled for the fencing simulation, and edits that each take one rule out of it.
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { simulateFencing, type Guard } from './fencing-simulation.ts';
import { storeForTest } from './store.ts';

const SEEDS = Number(process.env.SPILLWAY_TEST_SEEDS ?? 300);

export const GUARD_DIRECTORY = fileURLToPath(new URL('../../src/guard', import.meta.url));

type Edit = [file: string, from: string | RegExp, to: string];

/** The guard's own source, with its random suffixes drawn from the seed, and with one edit. */
export async function bundleGuard(edit?: Edit): Promise<Guard> {
  const [file, from = '', to = ''] = edit ?? [];
  const crypto = `let random;
    export const useRandom = (source) => (random = source);
    export const randomBytes = (length) => Buffer.from(Array.from({ length }, () => random() * 256));`;
  const { outputFiles } = await build({
    stdin: {
      contents:
        "export * from './start-run.ts'; export * from './runs.ts'; export { useRandom } from 'node:crypto';",
      resolveDir: GUARD_DIRECTORY,
    },
    bundle: true,
    write: false,
    platform: 'node',
    plugins: [
      {
        name: 'edit',
        setup(bundler) {
          bundler.onResolve({ filter: /^node:crypto$/ }, ({ path }) => ({ path, namespace: 'seeded' }));
          bundler.onLoad({ filter: /./, namespace: 'seeded' }, () => ({ contents: crypto }));
          bundler.onLoad({ filter: new RegExp(`/guard/${file}$`) }, async ({ path }) => {
            const source = await readFile(path, 'utf8');
            expect(source).toMatch(from);
            return { contents: source.replace(from, to), loader: 'ts' };
          });
        },
      },
    ],
  });
  const bundle = `${storeForTest().root}/guard.cjs`;
  writeFileSync(bundle, outputFiles[0]!.contents);
  return createRequire(import.meta.url)(bundle);
}

export async function firstFailure(guard: Guard) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const problem = await simulateFencing(guard, seed);
    if (problem) return `seed ${seed}: ${problem}`;
  }
  return undefined;
}

const UNSAFE = /committed/;
const STUCK = /no run commits steadily/;

export const MUTANTS: [rule: string, symptom: RegExp, ...Edit][] = [
  [
    'each run has a claim of its own',
    UNSAFE,
    'runs.ts',
    '${digits(counter, 9)}-${suffix}',
    '000000001-00000000',
  ],
  [
    'a lease counts from when its listing began',
    UNSAFE,
    'lease.ts',
    'askedAt + leaseMs',
    'clock.now() + leaseMs',
  ],
  ["a listing must show the run's own claim", UNSAFE, 'lease.ts', 'if (highest < run)', 'if (false)'],
  ['a higher claim ends the lease', UNSAFE, 'lease.ts', 'if (highest > run)', 'if (false)'],
  [
    'a run launches only under a lease',
    UNSAFE,
    'start-run.ts',
    'await awaitLease(storage, request, lease, sidecar)',
    'undefined',
  ],
  ['a run waits for those before it', UNSAFE, 'fence.ts', 'clock.now() < safeAt', 'false'],
  ['the wait has a margin', UNSAFE, 'fence.ts', 'MARGIN_MS = 2000', 'MARGIN_MS = 0'],
  ['the wait allows for drift', UNSAFE, 'fence.ts', 'DRIFT = 1.05', 'DRIFT = 1'],
  [
    "the wait is for the earlier run's lease",
    UNSAFE,
    'fence.ts',
    'const { leaseMs } = claim',
    'const { leaseMs } = request',
  ],
  [
    "the wait counts from the claim's acknowledgement",
    UNSAFE,
    'claim.ts',
    /(await recordClaim\(.*?\);)\s*(const claimedAt.*?;)/s,
    '$2 $1',
  ],
  [
    'the wait reaches back to the predecessor',
    UNSAFE,
    'fence.ts',
    "if (await hasRecord(storage, directory, 'restore')) break",
    'break',
  ],
  [
    'the wait covers the claims in between',
    UNSAFE,
    'fence.ts',
    'leaseMs && !isOver',
    "(await hasRecord(storage, directory, 'restore'))",
  ],
  [
    'the restore point is chosen after the wait',
    UNSAFE,
    'start-run.ts',
    /(const \{ earlier, fencingMs, lease \} = .*?)const \{ choice, last \} = .*?;/s,
    'const { choice, last } = await planRestore(storage, request, await listRuns(storage, store)); $1',
  ],
  [
    'the choice is recorded before the launch',
    STUCK,
    'start-run.ts',
    'await recordRestore(storage, run, choice.path)',
    '',
  ],
  ['a superseded pod never claims again', STUCK, 'start-run.ts', 'previous && highest > previous', 'false'],
];
