// The faults. Each plays stories again, and requires of every step the picture of their undisturbed run.
//
// A fault at each write in turn takes one trial for each write. They all run under one operator: a trial that
// has come to its write is held there, and once all are held, a single kill is the crash of every one of them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../src/api/object.ts';
import { EVENTS } from '../../src/kube/resources.ts';
import { isWrite, type Fault, type FaultProxy } from '../fault-proxy.ts';
import { waitFor } from '../wait.ts';
import type { Dice } from './dice.ts';
import { inRound, type Round } from './round.ts';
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

/** Resolves to the number of trials. */
type Disturbance = (occasion: Occasion) => Promise<number>;

const TRIALS_AT_ONCE = 60;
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
    const chosen = dice.for(trial.script.story.name).some(writes, points);
    return chosen.map((write) => ({ ...again(trial, `${fault} write ${write}`), ...vary(write) }));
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

async function inBatches(
  { stage }: Occasion,
  scripts: Script[],
  flags: string[],
  play: (round: Round, batch: Script[]) => Promise<unknown>,
): Promise<number> {
  const count = Math.ceil(scripts.length / TRIALS_AT_ONCE);
  const failures: string[] = [];
  for (let batch = 0; batch < count; batch++) {
    await inRound(stage, { flags }, async (round) => {
      await play(
        round,
        scripts.filter((_, index) => index % count === batch),
      );
      await round.expectNothingLeft();
    }).catch((error: Error) => failures.push(error.message));
  }
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  return scripts.length;
}

/** Holds trials at a write each. Until they are let go, none of their later writes is carried out. */
class Gate {
  readonly #released = new WeakSet<Trial>();
  readonly #replies: (() => void)[] = [];

  holdingAt(write: number, fault: () => Fault | Promise<undefined>): Partial<Script> {
    const rule: Script['rule'] = (request, trial) => {
      if (this.#released.has(trial) || !isWrite(request) || trial.writes.length < write) return undefined;
      if (trial.isHeld) return { type: 'hang' };
      trial.isHeld = true;
      return fault();
    };
    return { rule };
  }

  /** The write is carried out, but the operator does not hear of it. */
  holdingReplyTo(write: number): Partial<Script> {
    return this.holdingAt(write, () => {
      const released = new Promise<void>((resolve) => this.#replies.push(resolve));
      return { type: 'before-reply', run: () => released };
    });
  }

  /** `meanwhile` runs once every trial is held or over. */
  play(round: Round, batch: Script[], meanwhile: () => Promise<void>): Promise<Trial[]> {
    return round.play(batch, async (trials) => {
      try {
        while (!trials.every(({ isHeld, isOver }) => isHeld || isOver)) await sleep(100);
        if (!trials.some(({ isHeld }) => isHeld)) throw new Error('No trial came to its write');
        await meanwhile();
      } finally {
        for (const trial of trials) {
          this.#released.add(trial);
          trial.isHeld = false;
        }
        for (const reply of this.#replies.splice(0)) reply();
      }
    });
  }
}

const crashes: Disturbance = (occasion) => {
  const gate = new Gate();
  const scripts = atEachWrite(occasion, 'killed after', (write) => gate.holdingReplyTo(write));
  return inBatches(occasion, scripts, [], (round, batch) =>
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
    // It may make something that is no longer wanted, which the successor then removes.
    lens: ({ creations, ...rest }) => rest,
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
  return inBatches(occasion, scripts, flags, async (round, batch) => {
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
    occasion,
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
  inBatches(occasion, repeatedly(occasion, 'refusals', refusing), [], (round, batch) => round.play(batch));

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
    inBatches(occasion, repeatedly(occasion, fault, vary), flags, (round, batch) =>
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
  return inBatches(occasion, scripts, [], (round, batch) =>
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
