import { existsSync, readdirSync } from 'node:fs';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { asList, counterWithFailover } from '../../sandbox/counter/manifests.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { MEMBER_NAMES, startRealFleet, type MemberName, type RealFleet } from '../../sandbox/fleet.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import type { MoveStatus } from '../../src/contracts/handover.ts';
import { median, type Figure, type Row } from '../row.ts';

const NAMESPACE = 'bench';
const PATIENCE = { timeoutMs: 300_000, intervalMs: 50 };

interface Outage {
  seconds: number;
  stages: NonNullable<MoveStatus['stages']>;
}

interface Sample {
  coldSeconds: number;
  cutOff: Outage;
  killed: Outage;
}

async function measure({ hub, members }: RealFleet): Promise<Sample> {
  const call = (args: string[], input?: string): Promise<string> =>
    kubectl(hub.kubeconfig, ['-n', NAMESPACE, ...args], { input, timeoutMs: 330_000 });
  const volume = `${members.east.sharedDirectory}/${NAMESPACE}/counter-data`;
  const runs = `${volume}/checkpoints/spillway/${NAMESPACE}/flinkcluster/counter/runs`;
  const files = (): string[] =>
    readdirSync(`${volume}/output`).map((name) => /part-[-0-9a-f]+/.exec(name)?.[0] ?? '');

  /** Until a file is committed that no earlier run had begun. */
  async function secondsToOutput(epoch: number, cause: () => unknown): Promise<number> {
    const startedAt = performance.now();
    await cause();
    const hasChosen = (run: string): boolean =>
      Number.parseInt(run) === epoch && existsSync(`${runs}/${run}/restore.json`);
    await waitFor('a restore point', () => readdirSync(runs).some(hasChosen), PATIENCE);
    const earlier = new Set(epoch > 1 ? files() : []);
    const isNew = (name: string): boolean => name.startsWith('part-') && !earlier.has(name);
    await waitFor('output', () => readdirSync(`${volume}/output`).some(isNew), PATIENCE);
    const seconds = (performance.now() - startedAt) / 1000;
    await call(['wait', '--for=condition=Ready', 'flinkcluster/counter', '--timeout=300s']);
    return seconds;
  }

  async function lose(name: MemberName, epoch: number, cause: () => unknown): Promise<Outage> {
    const seconds = await secondsToOutput(epoch, cause);
    const { from, stages = [] } = JSON.parse(
      await call(['get', 'flinkcluster/counter', '-o', 'jsonpath={.status.move}']),
    ) as MoveStatus;
    const verdict = await settledVerdict(`${volume}/output`, () => true);
    if (from !== name || verdict.lost + verdict.duplicated + verdict.wrongTotals > 0)
      throw new Error(`The failover from ${from} ended with ${formatVerdict(verdict)}`);
    return { seconds, stages };
  }

  await call(['wait', '--for=condition=Ready', 'clusters', '--all', '--timeout=120s']);
  await call(['create', 'namespace', NAMESPACE]);
  const coldSeconds = await secondsToOutput(1, () =>
    call(['apply', '-f', '-'], asList(counterWithFailover())),
  );
  const cutOff = await lose('east', 2, () => members.east.link.set('silent'));
  members.east.link.set('up');
  const left = (): Promise<string> =>
    kubectl(members.east.kubeconfig, ['-n', NAMESPACE, 'get', 'flinkclusters,pods', '-o', 'name']);
  await waitFor('east to be empty', async () => (await left()) === '', { timeoutMs: 300_000 });
  return { coldSeconds, cutOff, killed: await lose('west', 3, () => members.west.inflict('crash')) };
}

function figuresOf(samples: Sample[], outage: 'cutOff' | 'killed', title: string): Figure[] {
  const stages = samples[0]?.[outage].stages ?? [];
  return [
    {
      name: `${title}, to first output`,
      value: median(samples, (sample) => sample[outage].seconds),
      unit: 's',
    },
    {
      name: `${title}, over a cold start`,
      value: median(samples, (sample) => sample[outage].seconds - sample.coldSeconds),
      unit: 's',
      atMost: 20,
    },
    ...stages.map(({ name }, index) => ({
      name: `${title}: ${name}`,
      value: median(samples, (sample) => sample[outage].stages[index]?.seconds ?? NaN),
      unit: 's',
    })),
  ];
}

/** The counter job on real pods, with a 5 s toleration and a 10 s lease. */
export const failover: Row<Sample> = {
  name: 'Failover',
  async measure() {
    const fleet = await startRealFleet(['flink:1.20.0', spillwayImage.name]);
    const operators = [
      startOperator(fleet.hub.kubeconfig, { flags: ['--role', 'hub'] }),
      ...MEMBER_NAMES.map((name) => startOperator(fleet.members[name].kubeconfig)),
    ];
    try {
      return await measure(fleet);
    } finally {
      await Promise.all(operators.map((operator) => operator.stop('SIGKILL')));
      await fleet.stop();
    }
  },
  summarize: (samples) => [
    {
      name: 'cold start, to first output',
      value: median(samples, (sample) => sample.coldSeconds),
      unit: 's',
    },
    ...figuresOf(samples, 'cutOff', 'cut off'),
    ...figuresOf(samples, 'killed', 'killed'),
  ],
};
