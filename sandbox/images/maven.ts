import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../cache.ts';
import { findProgram, run } from '../command.ts';
import { step, type Progress } from '../progress.ts';
import { toolPath } from '../tools.ts';
import type { Source } from './image.ts';

const PLUGIN = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1';

/** Runs the user's Maven if there is one, and otherwise the pinned one. */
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

function pomOf(artifacts: string[]): string {
  const coordinates = (artifact: string): string => {
    const [group, name, version] = artifact.split(':');
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  };
  const dependencies = artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`);
  return `<project><modelVersion>4.0.0</modelVersion>${coordinates('dev.spillway:libraries:0')}
    <dependencies>${dependencies.join('')}</dependencies></project>`;
}

/** A directory whose `libs/` holds these artifacts, with all that they need to run. */
export function mavenLibraries(name: string, artifacts: string[]): Source {
  return {
    pin: artifacts,
    fetch: (progress) =>
      cached(`maven-${name}`, artifacts, async (directory) => {
        await writeFile(join(directory, 'pom.xml'), pomOf(artifacts));
        const goal = ['copy-dependencies', '-DincludeScope=runtime', '-DoutputDirectory=libs'];
        await fetchWithMaven(name, goal, directory, progress);
      }),
  };
}
