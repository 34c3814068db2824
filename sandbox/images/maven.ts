import { join } from 'node:path';
import { cached } from '../cache.ts';
import { findProgram, run } from '../command.ts';
import { step, type Progress } from '../progress.ts';
import { toolPath } from '../tools.ts';
import type { Source } from './image.ts';

const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1';

/** With the user's Maven if there is one. */
export async function runMaven(args: string[], cwd: string, progress: Progress): Promise<void> {
  const own = findProgram('mvn');
  const maven = own ?? (await toolPath('mvn', progress));
  const env = own ? undefined : { JAVA_HOME: join(maven, '../../lib/jvm') };
  await run(maven, ['--batch-mode', '--quiet', '--strict-checksums', ...args], {
    cwd,
    env,
    timeoutMs: 20 * 60_000,
  });
}

/** Runs a goal of the dependency plugin. */
export function fetchWithMaven(
  what: string,
  [goal, ...flags]: string[],
  cwd: string,
  progress: Progress,
): Promise<void> {
  return step(progress, `Fetching ${what} with Maven`, () =>
    runMaven([`${PLUGIN}:${goal}`, ...flags], cwd, progress),
  );
}

/** A directory with one jar, named `group:artifact:version`. Maven fetches it, so the user's settings apply. */
export function mavenSource(artifact: string): Source {
  return {
    pin: artifact,
    fetch: (progress) =>
      cached(`maven-${artifact}`, artifact, (directory) =>
        fetchWithMaven(
          artifact,
          ['copy', `-Dartifact=${artifact}`, `-DoutputDirectory=${directory}`],
          directory,
          progress,
        ),
      ),
  };
}
