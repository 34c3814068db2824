// One runner for each kind of fault. A runner repeats the scenarios under its fault, and requires that every step
// ends in the same snapshot as in the undisturbed run.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../src/schema/object.ts';
import { EVENTS } from '../../src/kube/resources.ts';
import { isWrite, type Fault, type FaultProxy } from '../fault-proxy.ts';
import { waitFor } from '../wait.ts';
import { Gate, inBatches } from './batches.ts';
import type { SeededRandom } from './seeded-random.ts';
import { inRound } from './round.ts';
import type { Testbed } from './testbed.ts';
import type { TrialSpec, Scenario, Trial } from './trial.ts';

interface FaultContext {
  testbed: Testbed;
  undisturbed: Trial[];
  random: SeededRandom;
  /** How many of each scenario's writes to try. */
  points: number;
  /** How often to run each scenario under a fault that is not tied to one write. */
  repeats: number;
}

/** Resolves to the number of trials that met their fault. */
type FaultRunner = (context: FaultContext) => Promise<number>;

const LEASE_SECONDS = 20;

export function runBaseline(testbed: Testbed, scenarios: Scenario[]): Promise<Trial[]> {
  return inRound(testbed, {}, (round) => round.run(scenarios.map((scenario) => ({ scenario }))));
}

const again = ({ trialSpec, snapshots }: Trial, variation: string): TrialSpec => ({
  scenario: trialSpec.scenario,
  expected: snapshots,
  variation,
});

function atEachWrite(
  { undisturbed, random, points }: FaultContext,
  fault: string,
  vary: (write: number) => Partial<TrialSpec>,
): TrialSpec[] {
  return undisturbed.flatMap((trial) => {
    const writes = trial.writes.map((_, index) => index + 1);
    // A sample keeps to the earlier writes, which every run makes.
    const candidates = points < Infinity ? writes.slice(0, Math.ceil((2 * writes.length) / 3)) : writes;
    const chosen = random.for(trial.trialSpec.scenario.name).some(candidates, points);
    return chosen.map((atWrite) => ({
      ...again(trial, `${fault} write ${atWrite}`),
      atWrite,
      ...vary(atWrite),
    }));
  });
}

function repeatedly(
  { undisturbed, random, repeats }: FaultContext,
  fault: string,
  vary: (random: SeededRandom) => Partial<TrialSpec> = () => ({}),
): TrialSpec[] {
  return undisturbed.flatMap((trial) =>
    Array.from({ length: repeats }, (_, run) => ({
      ...again(trial, `${fault}, run ${run + 1}`),
      ...vary(random.for(`${trial.trialSpec.scenario.name} ${run}`)),
    })),
  );
}

const crashes: FaultRunner = (context) => {
  const gate = new Gate();
  const trialSpecs = atEachWrite(context, 'killed after', (write) => gate.holdingReplyTo(write));
  return inBatches(context.testbed, trialSpecs, [], (round, batch) =>
    gate.run(round, batch, async () => {
      await round.operator.stop('SIGKILL');
      round.operator = round.startOperator();
    }),
  );
};

/** The write had left the leader, and arrives only once its successor has finished the step. */
function arrivingLate(gate: Gate, write: number): Partial<TrialSpec> {
  let deliver: (() => void) | undefined;
  return {
    ...gate.holdingAt(write, () => new Promise((resolve) => (deliver = () => resolve(undefined)))),
    afterStep({ isHeld }) {
      const late = isHeld ? undefined : deliver;
      if (late) deliver = undefined;
      late?.();
      return late !== undefined;
    },
    // A create may make something that is no longer wanted, which the successor then removes.
    normalize: ({ creations, ...rest }, { writes }) =>
      writes[write - 1]?.method === 'POST' ? rest : { creations, ...rest },
  };
}

const frozenLeader: FaultRunner = (context) => {
  const gate = new Gate();
  const trialSpecs = [
    ...atEachWrite(context, 'frozen after', (write) => gate.holdingReplyTo(write)),
    ...atEachWrite({ ...context, random: context.random.for('late') }, 'frozen during', (write) =>
      arrivingLate(gate, write),
    ),
  ];
  const flags = ['--leader-elect', '--lease-namespace', 'default', '--lease-seconds', String(LEASE_SECONDS)];
  return inBatches(context.testbed, trialSpecs, flags, async (round, batch) => {
    const leader = round.operator;
    const trials = await gate.run(round, batch, async () => {
      process.kill(leader.pid, 'SIGSTOP');
      const { log } = (round.operator = round.startOperator());
      await waitFor('a new leader', () => log.some(({ msg }) => msg === 'started'), { timeoutMs: 180_000 });
    });
    const writesOf = (): number => trials.reduce((sum, { writes }) => sum + writes.length, 0);
    const before = writesOf();
    process.kill(leader.pid, 'SIGCONT');
    const code = await leader.exited;
    if (code !== 1 || writesOf() > before)
      throw new Error(
        `On waking, the old leader made ${writesOf() - before} writes, and exited with ${code}`,
      );
  });
};

async function eventsOf({ testbed, namespace }: Trial): Promise<string[]> {
  type Event = KubeObject & { reason: string; source?: { component?: string } };
  const { items } = await testbed.primary.client.list<Event>(EVENTS, namespace, {});
  return items.filter(({ source }) => source?.component === 'spillway').map(({ reason }) => reason);
}

async function expectSameEvents(trial: Trial, undisturbed: Trial[]): Promise<void> {
  const { scenario, variation } = trial.trialSpec;
  const wanted = await eventsOf(
    undisturbed.find(({ trialSpec }) => trialSpec.scenario === scenario) ?? trial,
  );
  await waitFor(`the Events of ${scenario.name} (${variation})`, async () => {
    const found = await eventsOf(trial);
    const missing = wanted.filter((reason) => !found.includes(reason));
    if (missing.length > 0) throw new Error(`there is no ${missing.join(', ')}`);
    return true;
  });
}

const [STORM, CALM] = [18, 12];

/**
 * Returns a function that says whether the next request is hit: one in `odds` during a storm, and none in the calm
 * that follows. With no calms, retries would back off for good.
 */
function inStorms(random: SeededRandom, odds: number): () => boolean {
  let turn = random.below(STORM + CALM);
  return () => turn++ % (STORM + CALM) < STORM && random.below(odds) === 0;
}

const losing = (isLost: (write: number) => boolean): Partial<TrialSpec> => ({
  rule: (request, { writes }) =>
    isWrite(request) && isLost(writes.length) ? { type: 'lose-reply' } : undefined,
});

const lostReplies: FaultRunner = (context) =>
  inBatches(
    context.testbed,
    [
      ...atEachWrite(context, 'no reply to', (write) => losing((each) => each === write)),
      ...repeatedly(context, 'storms of lost replies', (random) => losing(inStorms(random, 2))),
    ],
    [],
    async (round, batch) => {
      for (const trial of await round.run(batch)) await expectSameEvents(trial, context.undisturbed);
    },
  );

const REFUSALS: Fault[] = [
  { type: 'answer', code: 409 },
  { type: 'answer', code: 429, retryAfterSeconds: 1 },
  { type: 'answer', code: 500 },
  { type: 'drop' },
];

/** Refuses a third of a storm's writes, and of the reads that follow one. Polls are spared, or nothing could settle. */
function refusing(random: SeededRandom, faults = REFUSALS): Partial<TrialSpec> {
  let followsWrite = false;
  const isHit = inStorms(random, 3);
  return {
    rule(request) {
      const isAtRisk = isWrite(request) || followsWrite;
      followsWrite = isWrite(request);
      return isAtRisk && isHit() ? random.pick(faults) : undefined;
    },
  };
}

const refusals: FaultRunner = (context) =>
  inBatches(context.testbed, repeatedly(context, 'refusals', refusing), [], (round, batch) =>
    round.run(batch),
  );

const watchedKinds = ({ watches }: FaultProxy): string[] =>
  [...new Set(watches.open().flatMap((path) => /\/\w+\?/.exec(path) ?? []))].sort();

/** A runner that calls `inject` once a second, until the trials are over. */
function everySecond(
  fault: string,
  flags: string[],
  inject: (proxy: FaultProxy, random: SeededRandom) => void,
  vary?: (random: SeededRandom) => Partial<TrialSpec>,
): FaultRunner {
  return (context) =>
    inBatches(context.testbed, repeatedly(context, fault, vary), flags, (round, batch) =>
      round.run(batch, async (trials) => {
        for (; trials.some(({ isOver }) => !isOver); await sleep(1000))
          for (const proxy of round.proxies) inject(proxy, context.random);
        for (const proxy of round.proxies)
          for (const kind of watchedKinds(proxy)) proxy.watches.delay(0, kind);
      }),
    );
}

function lag(proxy: FaultProxy, random: SeededRandom): void {
  for (const kind of watchedKinds(proxy)) proxy.watches.delay(random.pick([0, 0, 100, 500, 2000]), kind);
}

const laggingCache = everySecond('a lagging cache', [], lag);

const EXPIRED = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } };

export function breakWatch(
  proxy: FaultProxy,
  random: SeededRandom,
  faults = ['cut', 'silent', 'expired'],
): void {
  const { watches } = proxy;
  const kind = random.pick(watchedKinds(proxy));
  const fault = random.pick(faults);
  if (fault === 'cut') return watches.cut(kind);
  watches.silence(kind);
  // The events in between are lost, and only the next list shows their effect.
  if (fault === 'expired') setTimeout(() => watches.inject(EXPIRED, kind), 500).unref();
}

const brokenWatches = everySecond('broken watches', ['--watch-seconds', '8'], breakWatch);

export const REQUEST_FAULTS: Fault[] = [...REFUSALS, { type: 'lose-reply' }];

const mixture = everySecond(
  'a mixture',
  [],
  (proxy, random) => (random.below(2) ? lag(proxy, random) : breakWatch(proxy, random, ['cut', 'expired'])),
  (random) => refusing(random, REQUEST_FAULTS),
);

/** Trials are held at a write each, so that the server dies with all of those unanswered. */
const serverRestart: FaultRunner = (context) => {
  const gate = new Gate();
  const trialSpecs = atEachWrite({ ...context, points: context.repeats }, 'a restart at', (write) =>
    gate.holdingReplyTo(write),
  );
  return inBatches(context.testbed, trialSpecs, [], (round, batch) =>
    gate.run(round, batch, async () => {
      const { primary, members } = round.testbed;
      for (const { server } of [primary, ...Object.values(members)]) await server.restart();
      for (const proxy of round.proxies) proxy.disconnect();
    }),
  );
};

export const FAULT_RUNNERS = {
  'a crash after each write': crashes,
  'a lost reply to each write': lostReplies,
  '409, 429, 500 and dropped connections': refusals,
  'a lagging cache': laggingCache,
  'cut, silent and expired watches': brokenWatches,
  'a mixture of faults': mixture,
  'a leader frozen past its lease': frozenLeader,
  'an API server restart': serverRestart,
};
