import { cached } from '../cache.ts';
import { findProgram, run } from '../command.ts';
import { step } from '../progress.ts';
import type { Source } from './image.ts';

const copyGoal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy';

/** A directory with one jar, named `group:artifact:version`. Maven fetches it, so the user's settings apply. */
export function mavenSource(artifact: string): Source {
  return {
    pin: artifact,
    fetch: (progress) =>
      cached(`maven-${artifact}`, artifact, async (directory) => {
        const maven = findProgram('mvn');
        if (!maven) throw new Error(`Maven is needed to fetch ${artifact}, and mvn is not on the PATH.`);
        const args = ['--batch-mode', '--quiet', '--strict-checksums', copyGoal];
        args.push(`-Dartifact=${artifact}`, `-DoutputDirectory=${directory}`);
        await step(progress, `Fetching ${artifact} with Maven`, () =>
          run(maven, args, { cwd: directory, timeoutMs: 20 * 60_000 }),
        );
      }),
  };
}
