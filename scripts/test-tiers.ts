// Runs tiers of tests. Given `unit,api pods`, it runs unit and then api, with pods beside them.
// A tier that cannot run here is skipped by name, except under CI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { whyNoSandbox } from '../sandbox/cluster.ts';
import { installTools, promtoolPath } from '../sandbox/tools.ts';

async function whyNoTools(): Promise<string | undefined> {
  try {
    await installTools(['etcd', 'kube-apiserver', 'kubectl'], console.log);
    await promtoolPath(console.log);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

const WHY_CANNOT_RUN: Record<string, () => Promise<string | undefined>> = {
  api: whyNoTools,
  faults: whyNoTools,
  pods: async () => (process.env.SPILLWAY_KUBECONFIG ? undefined : (whyNoSandbox() ?? whyNoTools())),
  e2e: async () => whyNoSandbox() ?? whyNoTools(),
};

const lanes = process.argv.slice(2).map((lane) => lane.split(','));
const skipped: string[] = [];
for (const tier of lanes.flat()) {
  const problem = await WHY_CANNOT_RUN[tier]?.();
  if (!problem) continue;
  console.log(`\nCannot run the ${tier} tests. ${problem}`);
  if (process.env.CI) process.exit(1);
  skipped.push(tier);
}

async function runTier(tier: string): Promise<string> {
  console.log(`\nRunning the ${tier} tests`);
  const startedAt = performance.now();
  const reporters = [['unit', 'cli'].includes(tier) ? 'default' : 'verbose', './test/support/file-times.ts'];
  const args = ['vitest', 'run', '--project', tier, ...reporters.map((name) => `--reporter=${name}`)];
  // Through pipes, since two runs that each redraw the terminal would overwrite each other.
  const vitest = spawn('npx', args, { stdio: ['ignore', 'pipe', 'pipe'] });
  vitest.stdout.pipe(process.stdout);
  vitest.stderr.pipe(process.stderr);
  const [code] = (await once(vitest, 'close')) as [number | null];
  if (code !== 0) process.exitCode = 1;
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  return `The ${tier} tests ${code === 0 ? 'passed' : 'FAILED'} in ${seconds} s`;
}

const summaries: string[] = [];
await Promise.all(
  lanes.map(async (tiers) => {
    for (const tier of tiers) if (!skipped.includes(tier)) summaries.push(await runTier(tier));
  }),
);
console.log(summaries.join('\n'));
if (skipped.length > 0) console.log(`Skipped tiers: ${skipped.join(', ')}`);
