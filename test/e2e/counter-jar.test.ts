// In this tier because a fresh machine must first download a JDK and Flink.
import { expect, it } from 'vitest';
import { run } from '../../sandbox/command.ts';

it('the jar in the counter example is what its sources compile to', async () => {
  const args = ['--import', 'tsx', 'sandbox/counter/build.ts', '--check'];
  expect(await run(process.execPath, args, { timeoutMs: 840_000 })).toContain('is up to date');
});
