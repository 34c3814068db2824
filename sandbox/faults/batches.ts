// Many trials under one operator.
//
// A fault at each write in turn takes one trial for each write. A trial that has come to its write is held
// there, and once all are held, a single kill is the crash of every one of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { isWrite, type Fault } from '../fault-proxy.ts';
import { inRound, type Round } from './round.ts';
import type { Testbed } from './testbed.ts';
import type { TrialSpec, Trial } from './trial.ts';

const TRIALS_AT_ONCE = 60;

/** Trials that have met their fault wait before their deletion, while a new operator must find nothing to write. */
async function withRestartBeforeDeletion(
  round: Round,
  batch: TrialSpec[],
  run: (batch: TrialSpec[]) => Promise<unknown>,
): Promise<void> {
  const waiting = new Set<Trial>();
  let resume!: () => void;
  const resumed = new Promise<void>((resolve) => (resume = resolve));
  const beforeDeletion = async (trial: Trial): Promise<void> => {
    if (!trial.hasMetItsFault) return;
    waiting.add(trial);
    await resumed;
  };
  const inspect = async (): Promise<void> => {
    do await sleep(100);
    while (!round.trials.every((trial) => trial.isOver || waiting.has(trial)));
    try {
      await round.expectNothingLeft();
    } finally {
      await round.operator.stop();
      round.operator = round.startOperator();
      resume();
    }
  };
  const outcomes = await Promise.allSettled([
    run(batch.map((trialSpec) => ({ ...trialSpec, beforeDeletion }))),
    inspect(),
  ]);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

/** Resolves to the number of trials that met their fault. */
export async function inBatches(
  testbed: Testbed,
  trialSpecs: TrialSpec[],
  flags: string[],
  run: (round: Round, batch: TrialSpec[]) => Promise<unknown>,
): Promise<number> {
  const count = Math.ceil(trialSpecs.length / TRIALS_AT_ONCE);
  const failures: string[] = [];
  let disturbed = 0;
  for (let batch = 0; batch < count; batch++) {
    await inRound(testbed, { flags }, async (round) => {
      const share = trialSpecs.filter((_, index) => index % count === batch);
      await withRestartBeforeDeletion(round, share, (each) => run(round, each));
      disturbed += round.trials.filter(({ hasMetItsFault }) => hasMetItsFault).length;
    }).catch((error: Error) => failures.push(error.message));
  }
  if (failures.length > 0) throw new Error(failures.join('\n\n'));
  return disturbed;
}

/** Holds trials at a write each. Until they are let go, none of their later writes is carried out. */
export class Gate {
  readonly #released = new WeakSet<Trial>();
  readonly #replies: (() => void)[] = [];

  holdingAt(write: number, fault: () => Fault | Promise<undefined>): Partial<TrialSpec> {
    const rule: TrialSpec['rule'] = (request, trial) => {
      if (this.#released.has(trial) || !isWrite(request) || trial.writes.length < write) return undefined;
      if (trial.isHeld) return { type: 'hang' };
      trial.isHeld = true;
      return fault();
    };
    return { rule };
  }

  /** The write is carried out, but the operator does not hear of it. */
  holdingReplyTo(write: number): Partial<TrialSpec> {
    return this.holdingAt(write, () => {
      const released = new Promise<void>((resolve) => this.#replies.push(resolve));
      return { type: 'before-reply', run: () => released };
    });
  }

  /** `meanwhile` runs once every trial is held or over. */
  run(round: Round, batch: TrialSpec[], meanwhile: () => Promise<void>): Promise<Trial[]> {
    return round.run(batch, async (trials) => {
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
