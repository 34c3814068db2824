import { afterAll, beforeAll, describe, test } from 'vitest';
import { Dice, SEED_VARIABLE } from '../../sandbox/faults/dice.ts';
import { DISTURBANCES, playUndisturbed } from '../../sandbox/faults/disturbances.ts';
import { HUB_EDITABLES, MEMBER_EDITABLES, playEdits } from '../../sandbox/faults/edits.ts';
import { startHubStage, startMemberStage, type Stage } from '../../sandbox/faults/stage.ts';
import { HUB_STORIES, MEMBER_STORIES } from '../../sandbox/faults/stories.ts';
import type { Trial } from '../../sandbox/faults/trial.ts';
import { controls } from './fault-controls.ts';
import { hostileEndpoints } from './hostile-endpoints.ts';

interface Depth {
  /** Used unless the environment names one. */
  seed: string;
  points: number;
  repeats: number;
  /** Only these parts, side by side: faults by name, and `edits`. */
  only?: Record<'engines' | 'hub', string[]>;
}

const SIDES = [
  { side: 'engines', start: startMemberStage, stories: MEMBER_STORIES, editables: MEMBER_EDITABLES },
  { side: 'hub', start: startHubStage, stories: HUB_STORIES, editables: HUB_EDITABLES },
] as const;

export function faultSuite({ seed: fallback, points, repeats, only }: Depth) {
  const isQuick = only !== undefined;
  const seed = process.env[SEED_VARIABLE] || fallback;
  const timeout = (isQuick ? 30 : 180) * 60_000;
  const wanted = ({ name }: { name: string }) => name.includes(process.env.SPILLWAY_FAULT_STORY ?? '');

  async function seeded(name: string, play: (dice: Dice) => Promise<number>) {
    try {
      console.log(`${name}: ${await play(new Dice(seed).for(name))} trials, seed ${seed}`);
    } catch (error) {
      throw new Error(`Replay with ${SEED_VARIABLE}=${seed}\n${(error as Error).message}`);
    }
  }

  for (const { side, start, stories, editables } of SIDES) {
    describe(side, { concurrent: isQuick, timeout }, () => {
      let stage: Stage;
      let baseline: Promise<Trial[]> | undefined;
      const undisturbed = () => (baseline ??= playUndisturbed(stage, stories.filter(wanted)));
      // A hub takes one operator at a time.
      const concurrent = isQuick && side === 'engines';
      const isChosen = (part: string) => only?.[side].includes(part) ?? true;
      beforeAll(async () => void (stage = await start()));
      afterAll(() => stage?.stop());

      for (const [name, disturb] of Object.entries(DISTURBANCES)) {
        if (!isChosen(name)) continue;
        test.runIf(stories.some(wanted))(
          `ends as an undisturbed run does after ${name}`,
          { concurrent },
          () =>
            seeded(`${side}, ${name}`, async (dice) =>
              disturb({ stage, undisturbed: await undisturbed(), dice, points, repeats }),
            ),
        );
      }
      test.runIf(isChosen('edits') && editables.some(wanted))(
        'edits end as the last spec does alone',
        { concurrent },
        () => seeded(`${side}, edits`, (dice) => playEdits(stage, editables.filter(wanted), dice, repeats)),
      );
      if (isQuick || side !== 'engines') return;
      controls(() => stage);
      hostileEndpoints(() => stage);
    });
  }
}
