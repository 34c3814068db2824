// Runs the counter example, upgrades it while it runs, cuts its cluster off, and checks after each that
// every record came out once.
import { randomBytes } from 'node:crypto';
import { openCluster } from './cluster.ts';
import { formatVerdict, type Verdict } from './counter/checker.ts';
import { asList, counterWithFailover, counterWithLabel } from './counter/manifests.ts';
import { readOutput, settledVerdict, type OutputLocation } from './counter/output.ts';
import { MEMBER_NAMES, startRealFleet } from './fleet.ts';
import { spillwayImage } from './images/spillway.ts';
import { kubectl } from './kubectl.ts';
import { installCrds, startOperator } from './operator.ts';
import { step } from './progress.ts';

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

const namespace = `spillway-demo-${randomBytes(3).toString('hex')}`;

const call = (kubeconfig: string, args: string[], input?: string): Promise<string> =>
  kubectl(kubeconfig, ['-n', namespace, ...args], { input, timeoutMs: 660_000 });

function operate(name: string, kubeconfig: string, flags: string[]): void {
  const seen = new Set<string>();
  const operator = startOperator(kubeconfig, {
    flags,
    onLog: ({ level, reason, msg, error }) => {
      const line = `  ${name}: ${[reason, msg, error].filter(Boolean).map(String).join(': ')}`;
      // A hub records each Event on both the template and its binding, so print it once.
      if ((reason || level !== 'info') && !seen.has(line)) progress(line);
      seen.add(line);
    },
  });
  cleanups.push(() => operator.stop());
}

function isExact(verdict: Verdict): boolean {
  console.log(`\n${formatVerdict(verdict)}\n`);
  return verdict.lost + verdict.duplicated + verdict.wrongTotals === 0;
}

async function upgrade(
  kubeconfig: string,
  manifests: (label: string) => object[],
  output: OutputLocation | string,
): Promise<boolean> {
  const runAs = async (label: string): Promise<Verdict> => {
    await call(kubeconfig, ['apply', '-f', '-'], asList(manifests(label)));
    await step(progress, 'Waiting for the job to be Ready', () =>
      call(kubeconfig, ['wait', '--for=condition=Ready', 'flinkcluster/counter', '--timeout=600s']),
    );
    return step(progress, `Waiting for output labelled ${label}`, () =>
      settledVerdict(output, ({ byLabel }) => (byLabel[label] ?? 0) >= ENOUGH_RECORDS),
    );
  };
  progress('Applying examples/flink/counter.yaml');
  progress(`The job has committed ${(await runAs('v1')).records} records`);
  progress('Upgrading the running job: --label v1 becomes --label v2');
  const verdict = await runAs('v2');
  console.log(`\n${await call(kubeconfig, ['get', 'flinkclusters'])}`);
  progress(`${verdict.byLabel.v1} records came before the upgrade, and ${verdict.byLabel.v2} after it`);
  return isExact(verdict);
}

/** A failover needs a second cluster, which only the sandbox has. */
async function inExistingCluster(): Promise<boolean> {
  const { kubeconfig } = await openCluster({ progress });
  await step(progress, 'Installing the CRDs', () => installCrds(kubeconfig));
  await call(kubeconfig, ['create', 'namespace', namespace]);
  cleanups.push(() => call(kubeconfig, ['delete', 'namespace', namespace, '--wait=false']));
  // An existing cluster may not have Spillway's image, and an upgrade needs no guard.
  const guard = process.env.SPILLWAY_GUARD_IMAGE ? [] : ['--guard-image', 'none'];
  operate('operator', kubeconfig, ['--namespaces', namespace, ...guard]);
  return upgrade(kubeconfig, counterWithLabel, { kubeconfig, namespace });
}

async function inSandbox(): Promise<boolean> {
  const fleet = await startRealFleet(['flink:1.20.0', spillwayImage.name], progress);
  cleanups.push(() => fleet.stop());
  const { hub, members } = fleet;
  operate('hub', hub.kubeconfig, ['--role', 'hub']);
  for (const name of MEMBER_NAMES) operate(name, members[name].kubeconfig, []);
  await call(hub.kubeconfig, ['create', 'namespace', namespace]);
  const output = `${members.east.sharedDirectory}/${namespace}/counter-data/output`;
  if (!(await upgrade(hub.kubeconfig, counterWithFailover, output))) return false;

  progress('Cutting east off from the hub. Its job runs on, and still reaches the checkpoints');
  members.east.link.set('silent');
  await step(progress, 'Waiting for the failover to west', () =>
    call(hub.kubeconfig, [
      'wait',
      '--for=jsonpath={.status.move.stage}=Done',
      'flinkcluster/counter',
      '--timeout=600s',
    ]),
  );
  const wanted = (await readOutput(output)).length + ENOUGH_RECORDS;
  return isExact(
    await step(progress, 'Waiting for output from west', () =>
      settledVerdict(output, ({ records }) => records >= wanted),
    ),
  );
}

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => void cleanUp().then(() => process.exit(130)));
try {
  process.exitCode = (await (process.env.SPILLWAY_KUBECONFIG ? inExistingCluster() : inSandbox())) ? 0 : 1;
} catch (error) {
  if (!cleaning) console.error((error as Error).message);
  process.exitCode = 1;
}
await cleanUp();
