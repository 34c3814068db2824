import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratchFile } from '../../../../test/support/jars.ts';
import { rendered } from '../../../../test/support/rendering.ts';
import { JAR_START_FILE } from './application-jar.ts';

/** A zip entry as the JDK writes it: deflated, with its sizes after the data. */
function entry(name: string, content: string): Buffer {
  const header = Buffer.alloc(30);
  header.writeUInt32LE(0x04034b50);
  [20, 8, 8].forEach((value, i) => header.writeUInt16LE(value, 4 + 2 * i));
  header.writeUInt16LE(name.length, 26);
  return Buffer.concat([header, Buffer.from(name), deflateRawSync(content), Buffer.alloc(16)]);
}

const MANIFEST = 'Manifest-Version: 1.0\r\nMain-Class: example.with.a.long.pack\r\n age.Main\r\n\r\n';

/** Runs a JobManager's rendered command line, and returns what its Flink is told about the jar. */
function start({ takesJars = true, manifest = MANIFEST as string | null, job = {}, flinkProperties = {} }) {
  const { directory } = scratchFile();
  const write = (path: string, content: string | Buffer) => {
    mkdirSync(join(directory, path, '..'), { recursive: true });
    writeFileSync(join(directory, path), content, { mode: 0o755 });
  };
  const { files, main } = rendered({
    flinkProperties: { 'high-availability.type': 'zookeeper', ...flinkProperties },
    job: { mode: 'Application', jarFile: `${directory}/my job,1.jar`, args: ['--jars', 'x'], ...job },
  });
  write(JAR_START_FILE, files[JAR_START_FILE]);
  write('bin/standalone-job.sh', '#!/bin/bash\nprintf "%s\\n" "$@"\n');
  write('lib/flink-dist-1.jar', takesJars ? 'client/program/artifact/ArtifactFetchManager.class' : '');
  if (manifest !== null)
    write('my job,1.jar', Buffer.concat([entry('a', 'b'), entry('META-INF/MANIFEST.MF', manifest)]));
  const [, , ...args] = main('StatefulSet', 'jobmanager').args;
  const env = { PATH: process.env.PATH, FLINK_HOME: directory };
  const { stdout, stderr } = spawnSync('bash', [join(directory, JAR_START_FILE), ...args], { env });
  const line = String(stdout).replaceAll(directory, '').trim().replaceAll('\n', ' ');
  expect(line).toMatch(/^start-foreground .* -- --jars x$/);
  const options = line.replace(/.*parallelism.default=\d+ | -- .*| ?--job-id \w+/g, '').trim();
  return { options, log: String(stderr).replaceAll(directory, '') };
}

const PATH = '/my%20job%2C1.jar';

test.each([
  ['from Flink 1.19', {}, `--jars local://${PATH}`],
  ['with a class', { job: { className: 'Own' } }, `--jars local://${PATH} --job-classname Own`],
  [
    'before Flink 1.19',
    { takesJars: false },
    `-Dpipeline.classpaths=file://${PATH} --job-classname example.with.a.long.package.Main`,
  ],
  [
    "with Flink's own attribute, and a configured class path",
    {
      takesJars: false,
      manifest: 'Main-Class: A\nprogram-class: B\n',
      flinkProperties: { 'pipeline.classpaths': 'file:///c.jar' },
    },
    `-Dpipeline.classpaths=file:///c.jar -Dpipeline.classpaths=file:///c.jar;file://${PATH} --job-classname B`,
  ],
  ['when it names no class', { manifest: 'Manifest-Version: 1.0\n' }, `-Dpipeline.classpaths=file://${PATH}`],
  [
    'for Python',
    { job: { className: 'org.apache.flink.client.python.PythonDriver' } },
    `-Dpipeline.classpaths=file://${PATH} --job-classname org.apache.flink.client.python.PythonDriver`,
  ],
])("a jar in the pod reaches a standalone application's Flink %s", (_, given, options) => {
  expect(start(given)).toEqual({ options, log: '' });
});

test('with no jar at that path, the job is looked for on the class path', () => {
  expect(start({ manifest: null, job: { className: 'Own' } })).toEqual({
    options: '--job-classname Own',
    log: 'There is no jar at /my job,1.jar, so Flink looks for the job in /usrlib and /lib\n',
  });
});
