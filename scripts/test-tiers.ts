// Runs the named tiers of tests in order. A tier that cannot run here is skipped by name, except under CI.
import { spawnSync } from 'node:child_process';
import { sandboxObstacle } from '../sandbox/cluster.ts';
import { installTools, promtoolPath } from '../sandbox/tools.ts';

async function toolsObstacle(): Promise<string | undefined> {
  try {
    await installTools(['etcd', 'kube-apiserver', 'kubectl'], console.log);
    await promtoolPath(console.log);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

const OBSTACLES: Record<string, () => Promise<string | undefined>> = {
  unit: () => Promise.resolve(undefined),
  api: toolsObstacle,
  pods: async () => (process.env.SPILLWAY_KUBECONFIG ? undefined : (sandboxObstacle() ?? toolsObstacle())),
  e2e: async () => sandboxObstacle() ?? toolsObstacle(),
};

const skipped: string[] = [];
for (const tier of process.argv.slice(2)) {
  const obstacle = await OBSTACLES[tier]?.();
  if (obstacle) {
    console.log(`\nCannot run the ${tier} tests. ${obstacle}`);
    if (process.env.CI) process.exit(1);
    skipped.push(tier);
    continue;
  }
  console.log(`\nRunning the ${tier} tests`);
  const { status } = spawnSync(
    'npx',
    ['vitest', 'run', '--project', tier, ...(tier === 'unit' ? [] : ['--reporter=verbose'])],
    { stdio: 'inherit' },
  );
  if (status !== 0) process.exit(1);
}
if (skipped.length > 0) console.log(`\nSkipped tiers: ${skipped.join(', ')}`);
