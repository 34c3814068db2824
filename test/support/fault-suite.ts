// Declares the fault tests of sandbox/faults, at the depth that the api or the e2e tier asks for.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { SeededRandom, SEED_VARIABLE } from '../../sandbox/faults/seeded-random.ts';
import { FAULT_RUNNERS, runBaseline } from '../../sandbox/faults/fault-runners.ts';
import { HUB_EDITABLES, MEMBER_EDITABLES, runEdits } from '../../sandbox/faults/edits.ts';
import { startHubTestbed, startMemberTestbed, type Testbed } from '../../sandbox/faults/testbed.ts';
import { HUB_SCENARIOS, MEMBER_SCENARIOS } from '../../sandbox/faults/scenarios.ts';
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
  { side: 'engines', start: startMemberTestbed, scenarios: MEMBER_SCENARIOS, editables: MEMBER_EDITABLES },
  { side: 'hub', start: startHubTestbed, scenarios: HUB_SCENARIOS, editables: HUB_EDITABLES },
] as const;

export function faultSuite({ seed: fallback, points, repeats, only }: Depth) {
  const isQuick = only !== undefined;
  const seed = process.env[SEED_VARIABLE] || fallback;
  const timeout = (isQuick ? 30 : 180) * 60_000;
  const wanted = ({ name }: { name: string }) => name.includes(process.env.SPILLWAY_FAULT_SCENARIO ?? '');

  async function seeded(name: string, run: (random: SeededRandom) => Promise<number>) {
    try {
      console.log(`${name}: ${await run(new SeededRandom(seed).for(name))} trials, seed ${seed}`);
    } catch (error) {
      throw new Error(`Replay with ${SEED_VARIABLE}=${seed}\n${(error as Error).message}`);
    }
  }

  for (const { side, start, scenarios, editables } of SIDES) {
    describe(side, { concurrent: isQuick, timeout }, () => {
      let testbed: Testbed;
      let baseline: Promise<Trial[]> | undefined;
      const undisturbed = () => (baseline ??= runBaseline(testbed, scenarios.filter(wanted)));
      // A hub takes one operator at a time.
      const concurrent = isQuick && side === 'engines';
      const isChosen = (part: string) => only?.[side].includes(part) ?? true;
      beforeAll(async () => void (testbed = await start()));
      afterAll(() => testbed?.stop());

      for (const [name, runFault] of Object.entries(FAULT_RUNNERS)) {
        if (!isChosen(name)) continue;
        test.runIf(scenarios.some(wanted))(
          `ends as an undisturbed run does after ${name}`,
          { concurrent },
          () =>
            seeded(`${side}, ${name}`, async (random) =>
              runFault({ testbed, undisturbed: await undisturbed(), random, points, repeats }),
            ),
        );
      }
      test.runIf(isChosen('edits') && editables.some(wanted))(
        'edits end as the last spec does alone',
        { concurrent },
        () =>
          seeded(`${side}, edits`, (random) => runEdits(testbed, editables.filter(wanted), random, repeats)),
      );
      if (isQuick || side !== 'engines') return;
      controls(() => testbed);
      hostileEndpoints(() => testbed);
    });
  }
}
