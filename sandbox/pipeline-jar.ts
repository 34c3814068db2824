import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cached } from './cache.ts';
import { runMaven } from './images/maven.ts';
import { silent } from './progress.ts';

const project = fileURLToPath(new URL('../examples/pipeline/job/', import.meta.url));
const JAR = 'order-totals.jar';

/** The path of the jar that `mvn package` makes of the pipeline's job. It is built again when a source changes. */
export async function buildPipelineJar(): Promise<string> {
  const names = (await readdir(project, { recursive: true })).filter((name) =>
    /^(pom\.xml|src.*\.java)$/.test(name),
  );
  const sources = await Promise.all(
    names.sort().map(async (name) => ({ name, text: await readFile(join(project, name), 'utf8') })),
  );
  const entry = await cached('pipeline-job', sources, async (directory) => {
    const copy = join(directory, 'job');
    for (const { name, text } of sources) {
      await mkdir(dirname(join(copy, name)), { recursive: true });
      await writeFile(join(copy, name), text);
    }
    await runMaven(['package'], copy, silent);
    await rename(join(copy, 'target', JAR), join(directory, JAR));
    await rm(copy, { recursive: true });
  });
  return join(entry, JAR);
}
