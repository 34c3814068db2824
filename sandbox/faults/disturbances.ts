// The faults. Each plays stories again, and requires of every step the picture of their undisturbed run.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../src/schema/object.ts';
import { EVENTS } from '../../src/kube/resources.ts';
import { isWrite, type Fault, type FaultProxy } from '../fault-proxy.ts';
import { waitFor } from '../wait.ts';
import { Gate, inBatches } from './batches.ts';
import type { Dice } from './dice.ts';
import { inRound } from './round.ts';
import type { Stage } from './stage.ts';
import type { Script, Story, Trial } from './trial.ts';

interface Occasion {
  stage: Stage;
  undisturbed: Trial[];
  dice: Dice;
  /** How many of each story's writes to try. */
  points: number;
  /** How often to play each story under a fault that is not tied to one write. */
  repeats: number;
}

/** Resolves to the number of trials that met their fault. */
type Disturbance = (occasion: Occasion) => Promise<number>;

const LEASE_SECONDS = 20;

export function playUndisturbed(stage: Stage, stories: Story[]): Promise<Trial[]> {
  return inRound(stage, {}, (round) => round.play(stories.map((story) => ({ story }))));
}

const again = ({ script, pictures }: Trial, variation: string): Script => ({
  story: script.story,
  expected: pictures,
  variation,
});

function atEachWrite(
  { undisturbed, dice, points }: Occasion,
  fault: string,
  vary: (write: number) => Partial<Script>,
): Script[] {
  return undisturbed.flatMap((trial) => {
    const writes = trial.writes.map((_, index) => index + 1);
    // A sample keeps to writes that every run comes to.
    const candidates = points < Infinity ? writes.slice(0, Math.ceil((2 * writes.length) / 3)) : writes;
    const chosen = dice.for(trial.script.story.name).some(candidates, points);
    return chosen.map((atWrite) => ({
      ...again(trial, `${fault} write ${atWrite}`),
      atWrite,
      ...vary(atWrite),
    }));
  });
}

function repeatedly(
  { undisturbed, dice, repeats }: Occasion,
  fault: string,
  vary: (dice: Dice) => Partial<Script> = () => ({}),
): Script[] {
  return undisturbed.flatMap((trial) =>
    Array.from({ length: repeats }, (_, run) => ({
      ...again(trial, `${fault}, run ${run + 1}`),
      ...vary(dice.for(`${trial.script.story.name} ${run}`)),
    })),
  );
}

const crashes: Disturbance = (occasion) => {
  const gate = new Gate();
  const scripts = atEachWrite(occasion, 'killed after', (write) => gate.holdingReplyTo(write));
  return inBatches(occasion.stage, scripts, [], (round, batch) =>
    gate.play(round, batch, async () => {
      await round.operator.stop('SIGKILL');
      round.operator = round.startOperator();
    }),
  );
};

/** The write had left the leader, and arrives only once its successor has finished the step. */
function arrivingLate(gate: Gate, write: number): Partial<Script> {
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
    lens: ({ creations, ...rest }, { writes }) =>
      writes[write - 1]?.method === 'POST' ? rest : { creations, ...rest },
  };
}

const frozenLeader: Disturbance = (occasion) => {
  const gate = new Gate();
  const scripts = [
    ...atEachWrite(occasion, 'frozen after', (write) => gate.holdingReplyTo(write)),
    ...atEachWrite({ ...occasion, dice: occasion.dice.for('late') }, 'frozen during', (write) =>
      arrivingLate(gate, write),
    ),
  ];
  const flags = ['--leader-elect', '--lease-namespace', 'default', '--lease-seconds', String(LEASE_SECONDS)];
  return inBatches(occasion.stage, scripts, flags, async (round, batch) => {
    const leader = round.operator;
    const trials = await gate.play(round, batch, async () => {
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

async function eventsOf({ stage, namespace }: Trial): Promise<string[]> {
  type Event = KubeObject & { reason: string; source?: { component?: string } };
  const { items } = await stage.home.client.list<Event>(EVENTS, namespace, {});
  return items.filter(({ source }) => source?.component === 'spillway').map(({ reason }) => reason);
}

async function expectSameEvents(trial: Trial, undisturbed: Trial[]): Promise<void> {
  const { story, variation } = trial.script;
  const wanted = await eventsOf(undisturbed.find(({ script }) => script.story === story) ?? trial);
  await waitFor(`the Events of ${story.name} (${variation})`, async () => {
    const found = await eventsOf(trial);
    const missing = wanted.filter((reason) => !found.includes(reason));
    if (missing.length > 0) throw new Error(`there is no ${missing.join(', ')}`);
    return true;
  });
}

const [STORM, CALM] = [18, 12];

/** Whether the next request is hit, as one in `odds` is in a storm. With no calms, retries would back off for good. */
function inStorms(dice: Dice, odds: number): () => boolean {
  let turn = dice.below(STORM + CALM);
  return () => turn++ % (STORM + CALM) < STORM && dice.below(odds) === 0;
}

const losing = (isLost: (write: number) => boolean): Partial<Script> => ({
  rule: (request, { writes }) =>
    isWrite(request) && isLost(writes.length) ? { type: 'lose-reply' } : undefined,
});

const lostReplies: Disturbance = (occasion) =>
  inBatches(
    occasion.stage,
    [
      ...atEachWrite(occasion, 'no reply to', (write) => losing((each) => each === write)),
      ...repeatedly(occasion, 'storms of lost replies', (dice) => losing(inStorms(dice, 2))),
    ],
    [],
    async (round, batch) => {
      for (const trial of await round.play(batch)) await expectSameEvents(trial, occasion.undisturbed);
    },
  );

const REFUSALS: Fault[] = [
  { type: 'answer', code: 409 },
  { type: 'answer', code: 429, retryAfterSeconds: 1 },
  { type: 'answer', code: 500 },
  { type: 'drop' },
];

/** In a storm, a third of the writes, and of the reads that follow one. Polls are spared, or nothing could settle. */
function refusing(dice: Dice, faults = REFUSALS): Partial<Script> {
  let followsWrite = false;
  const isHit = inStorms(dice, 3);
  return {
    rule(request) {
      const isAtRisk = isWrite(request) || followsWrite;
      followsWrite = isWrite(request);
      return isAtRisk && isHit() ? dice.pick(faults) : undefined;
    },
  };
}

const refusals: Disturbance = (occasion) =>
  inBatches(occasion.stage, repeatedly(occasion, 'refusals', refusing), [], (round, batch) =>
    round.play(batch),
  );

const watchedKinds = ({ watches }: FaultProxy): string[] =>
  [...new Set(watches.open().flatMap((path) => /\/\w+\?/.exec(path) ?? []))].sort();

/** Once a second, until the trials are over. */
function meddling(
  fault: string,
  flags: string[],
  meddle: (proxy: FaultProxy, dice: Dice) => void,
  vary?: (dice: Dice) => Partial<Script>,
): Disturbance {
  return (occasion) =>
    inBatches(occasion.stage, repeatedly(occasion, fault, vary), flags, (round, batch) =>
      round.play(batch, async (trials) => {
        for (; trials.some(({ isOver }) => !isOver); await sleep(1000))
          for (const proxy of round.proxies) meddle(proxy, occasion.dice);
        for (const proxy of round.proxies)
          for (const kind of watchedKinds(proxy)) proxy.watches.delay(0, kind);
      }),
    );
}

function lag(proxy: FaultProxy, dice: Dice): void {
  for (const kind of watchedKinds(proxy)) proxy.watches.delay(dice.pick([0, 0, 100, 500, 2000]), kind);
}

const laggingCache = meddling('a lagging cache', [], lag);

const EXPIRED = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } };

export function breakWatch(proxy: FaultProxy, dice: Dice, faults = ['cut', 'silent', 'expired']): void {
  const { watches } = proxy;
  const kind = dice.pick(watchedKinds(proxy));
  const fault = dice.pick(faults);
  if (fault === 'cut') return watches.cut(kind);
  watches.silence(kind);
  // What happens in between is never told, and only the new list shows it.
  if (fault === 'expired') setTimeout(() => watches.inject(EXPIRED, kind), 500).unref();
}

const brokenWatches = meddling('broken watches', ['--watch-seconds', '8'], breakWatch);

export const REQUEST_FAULTS: Fault[] = [...REFUSALS, { type: 'lose-reply' }];

const mixture = meddling(
  'a mixture',
  [],
  (proxy, dice) => (dice.below(2) ? lag(proxy, dice) : breakWatch(proxy, dice, ['cut', 'expired'])),
  (dice) => refusing(dice, REQUEST_FAULTS),
);

/** Trials are held at a write each, so that the server dies with all of those unanswered. */
const serverRestart: Disturbance = (occasion) => {
  const gate = new Gate();
  const scripts = atEachWrite({ ...occasion, points: occasion.repeats }, 'a restart at', (write) =>
    gate.holdingReplyTo(write),
  );
  return inBatches(occasion.stage, scripts, [], (round, batch) =>
    gate.play(round, batch, async () => {
      const { home, members } = round.stage;
      for (const { server } of [home, ...Object.values(members)]) await server.restart();
      for (const proxy of round.proxies) proxy.disconnect();
    }),
  );
};

export const DISTURBANCES = {
  'a crash after each write': crashes,
  'a lost reply to each write': lostReplies,
  '409, 429, 500 and dropped connections': refusals,
  'a lagging cache': laggingCache,
  'cut, silent and expired watches': brokenWatches,
  'a mixture of faults': mixture,
  'a leader frozen past its lease': frozenLeader,
  'an API server restart': serverRestart,
};
