// Compiles examples/flink/counter-job into the last document of examples/flink/counter.yaml.
// With --check, it only fails if that document is stale.
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { run } from '../command.ts';
import { installConda } from '../conda.ts';
import { flinkPackages } from '../images/flink.ts';
import { installTools } from '../tools.ts';

const examples = fileURLToPath(new URL('../../examples/flink/', import.meta.url));
const manifestPath = join(examples, 'counter.yaml');
const separator = '\n---\n';

async function filesUnder(directory: string, extension: string): Promise<string[]> {
  const names = await readdir(directory, { recursive: true });
  return names.filter((name) => name.endsWith(extension)).sort();
}

/** The same bytes on every machine: a pinned compiler, fixed order and dates, and no compression. */
async function buildJar(): Promise<Buffer> {
  const [{ javac, jar }, flink] = await Promise.all([
    installTools(['javac', 'jar'], console.log),
    installConda(flinkPackages('1.20.0'), console.log),
  ]);
  const sources = join(examples, 'counter-job/src/main/java');
  const work = await mkdtemp(join(tmpdir(), 'spillway-counter-'));
  try {
    const options = ['--release', '11', '-proc:none', '-d', work, '-cp', join(flink, 'pyflink/lib/*')];
    await run(javac, [...options, ...(await filesUnder(sources, '.java'))], { cwd: sources });
    await writeFile(
      join(work, 'manifest'),
      'Created-By: Spillway\nMain-Class: dev.spillway.examples.Counter\n',
    );
    const packing = ['--create', '--file=counter.jar', '--manifest=manifest', '--no-compress'];
    await run(jar, [...packing, '--date=2025-01-01T00:00:00Z', ...(await filesUnder(work, '.class'))], {
      cwd: work,
    });
    return await readFile(join(work, 'counter.jar'));
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

function configMap(jar: Buffer): string {
  return `# Built from counter-job/ by \`npx tsx sandbox/counter/build.ts\`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: counter-job
binaryData:
  counter.jar: ${jar.toString('base64')}
`;
}

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const committed = await readFile(manifestPath, 'utf8');
const fresh = committed.slice(0, committed.lastIndexOf(separator)) + separator + configMap(await buildJar());
if (fresh === committed) {
  console.log('The jar in examples/flink/counter.yaml is up to date.');
} else if (values.check) {
  console.error('The jar in examples/flink/counter.yaml is stale. Run `npx tsx sandbox/counter/build.ts`.');
  process.exitCode = 1;
} else {
  await writeFile(manifestPath, fresh);
  console.log('Wrote the jar into examples/flink/counter.yaml.');
}
