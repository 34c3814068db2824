// Runs the counter example, upgrades it while it runs, and checks that every record came out once.
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { openCluster } from './cluster.ts';
import { formatVerdict } from './counter/checker.ts';
import { settledVerdict } from './counter/output.ts';
import { spillwayImage } from './images/spillway.ts';
import { kubectl } from './kubectl.ts';
import { installCrds, startOperator } from './operator.ts';
import { step } from './progress.ts';

const EXAMPLE = new URL('../examples/flink/counter.yaml', import.meta.url);
const ENOUGH_RECORDS = 200;

const startedAt = Date.now();
const progress = (line: string): void =>
  console.log(`[${String(Math.round((Date.now() - startedAt) / 1000)).padStart(3)} s] ${line}`);

const cleanups: (() => Promise<unknown>)[] = [];
let cleaning: Promise<void> | undefined;

function cleanUp(): Promise<void> {
  cleaning ??= (async () => {
    if (cleanups.length > 0) progress('Cleaning up');
    for (const cleanup of cleanups.toReversed())
      await cleanup().catch((error: Error) => console.error(error.message));
  })();
  return cleaning;
}

async function demo(): Promise<boolean> {
  const cluster = await openCluster({ images: ['flink:1.20.0', spillwayImage.name], progress });
  const { kubeconfig } = cluster;
  cleanups.push(() => cluster.stop());

  const namespace = `spillway-demo-${randomBytes(3).toString('hex')}`;
  const call = (args: string[], input?: string): Promise<string> =>
    kubectl(kubeconfig, ['-n', namespace, ...args], { input, timeoutMs: 660_000 });
  await step(progress, 'Installing the CRDs', () => installCrds(kubeconfig));
  await call(['create', 'namespace', namespace]);
  cleanups.push(() => call(['delete', 'namespace', namespace, '--wait=false']));

  progress('Starting the operator');
  // Only the sandbox is sure to have Spillway's image, and an upgrade needs no guard.
  const lacksImage = process.env.SPILLWAY_KUBECONFIG && !process.env.SPILLWAY_GUARD_IMAGE;
  const operator = startOperator(kubeconfig, {
    flags: ['--namespaces', namespace, ...(lacksImage ? ['--guard-image', 'none'] : [])],
    onLog: ({ level, reason, msg, error }) => {
      if (reason || level !== 'info')
        progress(`  operator: ${[reason, msg, error].filter(Boolean).map(String).join(': ')}`);
    },
  });
  cleanups.push(() => operator.stop());

  const manifest = await readFile(EXAMPLE, 'utf8');
  const runAs = async (label: string): ReturnType<typeof settledVerdict> => {
    await call(['apply', '-f', '-'], manifest.replace('--label, v1', `--label, ${label}`));
    await step(progress, 'Waiting for the job to be Ready', () =>
      call(['wait', '--for=condition=Ready', 'flinkcluster/counter', '--timeout=600s']),
    );
    return step(progress, `Waiting for output labelled ${label}`, () =>
      settledVerdict({ kubeconfig, namespace }, ({ byLabel }) => (byLabel[label] ?? 0) >= ENOUGH_RECORDS),
    );
  };

  progress('Applying examples/flink/counter.yaml');
  progress(`The job has committed ${(await runAs('v1')).records} records`);
  progress('Upgrading the running job: --label v1 becomes --label v2');
  const verdict = await runAs('v2');
  console.log(`\n${await call(['get', 'flinkclusters'])}`);
  progress(`${verdict.byLabel.v1} records came before the upgrade, and ${verdict.byLabel.v2} after it`);
  console.log(`\n${formatVerdict(verdict)}\n`);
  return verdict.lost + verdict.duplicated + verdict.wrongTotals === 0;
}

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => void cleanUp().then(() => process.exit(130)));
try {
  process.exitCode = (await demo()) ? 0 : 1;
} catch (error) {
  if (!cleaning) console.error((error as Error).message);
  process.exitCode = 1;
}
await cleanUp();
