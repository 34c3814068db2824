// Runs the fault tests' scenarios over and over, under new names and with some faults, against one operator with
// every engine, or against a hub. Between laps it deletes everything, and measures what the process still holds.
import { readdirSync, readlinkSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { isWrite } from '../sandbox/fault-proxy.ts';
import { SeededRandom } from '../sandbox/faults/seeded-random.ts';
import { breakWatch, REQUEST_FAULTS } from '../sandbox/faults/fault-runners.ts';
import { inRound, served, type Round } from '../sandbox/faults/round.ts';
import { startHubTestbed, startMemberTestbed } from '../sandbox/faults/testbed.ts';
import { HUB_SCENARIOS, MEMBER_SCENARIOS } from '../sandbox/faults/scenarios.ts';
import type { TrialSpec, Scenario } from '../sandbox/faults/trial.ts';
import type { Operator } from '../sandbox/operator.ts';
import { waitFor } from '../sandbox/wait.ts';
import { leaksIn, type ResourceUse } from './leaks.ts';
import { processUsage } from './usage.ts';

const LAPS = 4;
/** On a slow machine, scenarios would otherwise pile up. */
const MOST_AT_ONCE = 9;
const WRITES_PER_FAULT = 30;

/** Loaded into the operator, so that its heap can be weighed without garbage. */
const WEIGH_ON_SIGNAL = `process.on('SIGUSR2', () => {
  gc();
  console.log(JSON.stringify({ level: 'info', msg: 'weighed', bytes: process.memoryUsage().heapUsed }));
})`;
const nodeFlags = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(WEIGH_ON_SIGNAL)}`];

function socketsOf(pid: number): number {
  const targetOf = (fd: string): string => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return 'closed meanwhile';
    }
  };
  return readdirSync(`/proc/${pid}/fd`).filter((fd) => targetOf(fd).startsWith('socket:')).length;
}

async function weigh(operator: Operator): Promise<ResourceUse> {
  const { pid, log } = operator;
  const { residentMib, cpuSeconds } = processUsage(pid);
  const from = log.length;
  process.kill(pid, 'SIGUSR2');
  const { bytes } = await waitFor('the heap', () => log.slice(from).find(({ msg }) => msg === 'weighed'));
  const lines = (await served(operator, '/metrics')).split('\n');
  const series = lines
    .filter((line) => line.startsWith('spillway_'))
    .map((line) => line.replace(/ \S+$/, ''));
  return { residentMib, heapMib: Number(bytes) / 2 ** 20, sockets: socketsOf(pid), series, cpuSeconds };
}

interface Plan {
  name: string;
  scenarios: Scenario[];
  /** A hub keeps a record of every namespace, so its scenarios share one. */
  namespace?: string;
  everySeconds: number;
}

interface Outcome {
  name: string;
  scenarios: number;
  writes: number;
  faults: number;
  failures: string[];
  laps: ResourceUse[];
}

async function churn(round: Round, plan: Plan, minutes: number): Promise<Outcome> {
  const { name, scenarios, namespace, everySeconds } = plan;
  const random = new SeededRandom(name);
  const outcome: Outcome = { name, scenarios: 0, writes: 0, faults: 0, failures: [], laps: [] };
  const rule: TrialSpec['rule'] = (request) => {
    if (!isWrite(request) || random.below(WRITES_PER_FAULT) > 0) return undefined;
    outcome.faults++;
    return random.pick(REQUEST_FAULTS);
  };
  async function run(scenario: Scenario): Promise<void> {
    const trial = round.addTrial({ scenario, rule, namespace });
    try {
      await trial.run();
      // The paused cluster that topics and users were given.
      for (const { kind, metadata } of trial.objects)
        if (/^(KafkaCluster|Pod)$/.test(kind)) await trial.remove(kind, metadata.name);
    } catch (error) {
      outcome.failures.push((error as Error).message);
    }
    outcome.writes += trial.writes.length;
    round.removeTrial(trial);
  }

  const startedAt = performance.now();
  for (let lap = 1; lap <= LAPS; lap++) {
    const playing = new Set<Promise<unknown>>();
    while (performance.now() < startedAt + (lap * minutes * 60_000) / LAPS) {
      if (playing.size < MOST_AT_ONCE) {
        const played = run(scenarios[outcome.scenarios++ % scenarios.length] as Scenario);
        playing.add(played);
        void played.then(() => playing.delete(played));
      }
      if (random.below(3) === 0) breakWatch(random.pick(round.proxies), random, ['cut', 'expired']);
      for (const { requests } of round.proxies) requests.length = 0;
      await sleep(everySeconds * 1000);
    }
    await Promise.all(playing);
    await round.idle();
    const holdings = await weigh(round.operator);
    outcome.laps.push(holdings);
    console.error(
      `${name}, lap ${lap} of ${LAPS}: ${JSON.stringify({ ...holdings, series: holdings.series.length, scenarios: outcome.scenarios, writes: outcome.writes, faults: outcome.faults, failures: outcome.failures.length })}`,
    );
  }
  return outcome;
}

const program = new Command('make churn ARGS=')
  .option('--minutes <N>', 'For how long scenarios are started', Number, 20)
  .option('--every <SECONDS>', 'The pause between two scenarios', Number, 4)
  .option('--hub', 'Churn a hub, in place of the engines')
  .parse();
const { minutes, every, hub } = program.opts<{ minutes: number; every: number; hub?: true }>();
if (!(minutes > 0 && every > 0)) program.error('--minutes and --every must be numbers above 0.');
if (process.platform !== 'linux') program.error('The churn needs Linux: it reads /proc.');

const plan: Plan = hub
  ? { name: 'hub', scenarios: HUB_SCENARIOS, namespace: 'default', everySeconds: every }
  : { name: 'engines', scenarios: MEMBER_SCENARIOS, everySeconds: every };
const testbed = await (hub ? startHubTestbed() : startMemberTestbed());
const { failures, laps, ...totals } = await inRound(testbed, { nodeFlags }, (round) =>
  churn(round, plan, minutes),
).finally(() => testbed.stop());

const problems = [...failures, ...leaksIn(laps)];
const machine = {
  cpu: cpus()[0]?.model,
  cores: availableParallelism(),
  load: loadavg()[2],
  node: process.version,
};
const figures = laps.map((lap) => ({ ...lap, series: lap.series.length }));
console.table(figures);
console.log(JSON.stringify({ minutes, every, machine, ...totals, failures: failures.length, laps: figures }));
console.error(problems.join('\n') || 'Nothing leaked.');
process.exitCode = problems.length > 0 ? 1 : 0;
