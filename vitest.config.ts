import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { SlowFirstSequencer } from './test/support/slow-first.ts';

const env = { AWS_EC2_METADATA_DISABLED: 'true', NO_GCE_CHECK: 'true' };

// The suite is bound by CPU, and an API server spends a third of its own on collecting garbage. These are set here,
// and not in `env`, so that they also reach the shared server, which the global set-up starts.
process.env.GOGC ??= '400';
process.env.GOMEMLIMIT ??= '1GiB';

/** One more than the cores, since some files mostly wait. Each api file can hold a gigabyte, hence the limit. */
const workers = Math.min(availableParallelism() + 1, 6);

/** A machine has room for one sandbox. */
const onPods = { env, fileParallelism: false, testTimeout: 900_000, hookTimeout: 1_800_000 };

/** The unit tier runs their first seeds, and the e2e tier all of them. */
const SIMULATIONS = ['src/guard/fencing.test.ts', 'src/engines/flink/lifecycle/simulation.test.ts'];

const FAULTS = 'test/api/faults.test.ts';
const onApiServer = { env, testTimeout: 180_000, hookTimeout: 600_000 };

// Timeouts only bound a hang: tests wait for conditions, never for a length of time.
export default defineConfig({
  test: {
    reporters: ['default', './test/support/file-times.ts'],
    sequence: { sequencer: SlowFirstSequencer },
    projects: [
      {
        test: {
          name: 'unit',
          env: { ...env, SPILLWAY_TEST_SEEDS: process.env.SPILLWAY_TEST_SEEDS ?? '80' },
          include: ['{src,sandbox,bench,scripts}/**/*.test.ts', 'test/golden/**/*.test.ts'],
          // A worker loads each module once, so a test must undo its fake timers, spies and variables.
          isolate: false,
          execArgv: ['--max-semi-space-size=64'],
          maxWorkers: workers,
          sequence: { groupOrder: 1 },
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'cli',
          env,
          include: ['test/cli/*.test.ts'],
          fileParallelism: false,
          sequence: { groupOrder: 2 },
          testTimeout: 180_000,
        },
      },
      {
        test: {
          name: 'api',
          include: ['test/api/*.test.ts'],
          exclude: [FAULTS],
          globalSetup: 'test/support/shared-api-server.ts',
          maxWorkers: workers,
          sequence: { groupOrder: 3 },
          ...onApiServer,
        },
      },
      // The fault suite counts every write, so it runs alone: on a starved machine, a deadline would add one.
      { test: { name: 'faults', include: [FAULTS], sequence: { groupOrder: 4 }, ...onApiServer } },
      { test: { name: 'pods', include: ['test/pods/*.test.ts'], sequence: { groupOrder: 5 }, ...onPods } },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/*.test.ts', ...SIMULATIONS],
          sequence: { groupOrder: 6 },
          ...onPods,
        },
      },
    ],
  },
});
