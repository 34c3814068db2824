// The scripts that run in pods, under real bash, with stand-ins that record what they are given.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { SCRIPTS } from '../../src/engines/flink/render/scripts.ts';
import { EXCHANGE_DIRECTORY, FACTS_PROPERTY } from '../../src/guard/protocol.ts';
import { kafkaCluster } from '../support/kafka-manifests.ts';
import { clusterAdapter } from '../../src/apis/koperator/cluster/adapter.ts';

const TEXT = `-n a  b\n"c' \\ $(touch ran) \`touch ran\` \${HOME} * ; touch ran # é日本😀\r\n`;

/** A pod's file system, below a temporary directory. */
function pod() {
  const root = mkdtempSync(join(tmpdir(), 'spillway-script-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  function write(path: string, content: string) {
    mkdirSync(dirname(root + path), { recursive: true });
    writeFileSync(root + path, content, { mode: 0o755 });
    return root + path;
  }
  return {
    root,
    write,
    standIn: (path: string, more = '') =>
      write(path, `#!/bin/bash\nprintf '%s\\0' "$@" >${root}/given\n${more}\n`),
    /** Returns the arguments of the last stand-in that ran. */
    bash: async (script: string, args: string[], env: Record<string, string> = {}) => {
      const rooted = script.replace(/\/(opt\/|config\/|var\/run\/|dev\/termination-log)/g, `${root}$&`);
      const path = `${root}/bin:${process.env.PATH}`;
      await run('bash', ['-c', rooted, 'script', ...args], {
        cwd: root,
        env: { ...env, FLINK_HOME: '', PATH: path },
      });
      expect(existsSync(`${root}/ran`)).toBe(false);
      return readFileSync(`${root}/given`, 'utf8').split('\0').slice(0, -1);
    },
  };
}

const CHECKPOINTS = ['execution.checkpointing', 'state.checkpoints'].map((key) => `-D${key}.dir=${TEXT}`);

test("Flink's submitter passes on its arguments and what its guard chose", async () => {
  const { standIn, bash } = pod();
  // In place of the wait for a JobManager.
  standIn('/bin/timeout');
  standIn('/opt/flink/bin/flink');
  const env = { SPILLWAY_CHECKPOINTS: TEXT, SPILLWAY_RESTORE_FROM: TEXT };
  expect(await bash(SCRIPTS['submit-job.sh'], [TEXT, ''], env)).toEqual([
    'run',
    '--fromSavepoint',
    TEXT,
    ...CHECKPOINTS,
    TEXT,
    '',
  ]);
});

async function guardedStart(
  { root, write, bash }: ReturnType<typeof pod>,
  args: string[],
  env?: Record<string, string>,
) {
  const exchange = dirname(write(`${EXCHANGE_DIRECTORY}/other`, ''));
  const given = bash(SCRIPTS['guarded-start.sh'], args, env);
  const ask = await waitFor('the question', () =>
    readdirSync(exchange).find((name) => name.startsWith('ask-')),
  );
  await run(
    'mv',
    [write('/answer', `cleared\0${TEXT}\0${TEXT}\0${TEXT}\0`), join(exchange, ask.replace('ask', 'answer'))],
    { cwd: root },
  );
  return given;
}

test("a guarded JobManager gets its arguments and the guard's answer", async () => {
  const place = pod();
  place.standIn('/opt/flink/bin/standalone-job.sh');
  expect(await guardedStart(place, ['standalone-job', TEXT])).toEqual([
    'start-foreground',
    ...CHECKPOINTS,
    `-D${FACTS_PROPERTY}=${TEXT}`,
    '--fromSavepoint',
    TEXT,
    TEXT,
  ]);
});

test('so does a native one, whose command goes through a second shell', async () => {
  const place = pod();
  place.standIn('/bin/kubernetes-jobmanager.sh');
  const env = { SPILLWAY_ENTRY_PATH: place.write('/an entry $(touch ran)', '#!/bin/bash\nexec "$@"\n') };
  expect(
    await guardedStart(place, ['bash', '-c', 'kubernetes-jobmanager.sh kubernetes-application'], env),
  ).toEqual([
    'kubernetes-application',
    ...CHECKPOINTS,
    `-D${FACTS_PROPERTY}=${TEXT}`,
    ...['state-recovery', 'savepoint'].map((key) => `-Dexecution.${key}.path=${TEXT}`),
  ]);
});

test("Flink's download gets the jar's address, and the jar may have any name", async () => {
  const { root, write, standIn, bash } = pod();
  for (const path of ['/opt/spillway/jar/log', '/dev/termination-log']) write(path, '');
  const download = `${root}/opt/spillway/jar/download`;
  standIn(
    '/opt/flink/bin/standalone-job.sh',
    `mkdir ${download}; echo jar >"${download}/$SPILLWAY_JAR"; echo "spillway.FetchOnly' was not found"`,
  );
  expect(await bash(SCRIPTS['fetch-jar.sh'], [], { SPILLWAY_JAR: TEXT })).toContain(TEXT);
  expect(readFileSync(`${root}/opt/spillway/jar/job.jar`, 'utf8')).toBe('jar\n');
});

test("a broker's start copies its settings and passes on its cluster id and options", async () => {
  const { root, write, standIn, bash } = pod();
  const broker: any = clusterAdapter.definition.render(kafkaCluster()).find(({ kind }) => kind === 'Pod');
  const script = broker.spec.containers[0].command[2].replaceAll('$$', '$');
  const file = write('/var/run/spillway/scratch/server.properties', '');
  write('/config/broker-config', TEXT);
  write('/var/run/spillway/secret/config', TEXT);
  standIn('/opt/kafka/bin/kafka-storage.sh');
  write('/opt/kafka/bin/kafka-server-start.sh', '#!/bin/bash\nprintf %s "$KAFKA_OPTS" >options\n');
  expect(await bash(script, [TEXT, `${root}/disk`], { KAFKA_OPTS: TEXT })).toContain(`--cluster-id=${TEXT}`);
  expect(readFileSync(file, 'utf8')).toBe(TEXT + TEXT);
  expect(readFileSync(`${root}/options`, 'utf8').slice(-TEXT.length)).toBe(TEXT);
});
