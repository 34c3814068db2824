// The test job and the images, proved with hand-written pods so that no operator is involved.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { openCluster } from '../../sandbox/cluster.ts';
import { checkOutput } from '../../sandbox/counter/checker.ts';
import { readOutput, settledVerdict } from '../../sandbox/counter/output.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';

const images = ['flink:1.20.0', 'flink:2.1.0'] as const;
const namespace = `counter-${Date.now()}`;
const jobId = 'c0ffee'.padEnd(32, '0');
const slowly = { timeoutMs: 240_000, intervalMs: 1000 };
let cluster: Awaited<ReturnType<typeof openCluster>>;

const call = (args: string[], input?: string) =>
  kubectl(cluster.kubeconfig, ['-n', namespace, ...args], { input });
const outputIn = (directory: string) => ({ kubeconfig: cluster.kubeconfig, namespace, directory });

beforeAll(async () => {
  cluster = await openCluster({ images: [...images] });
  await call(['create', 'namespace', namespace]);
  const example = readFileSync(new URL('../../examples/flink/counter.yaml', import.meta.url), 'utf8');
  await call(['apply', '-f', '-'], example.slice(example.indexOf('\n---\n')));
  await waitFor('the service account', () => call(['get', 'serviceaccount', 'default']));
});

afterAll(async () => {
  await call(['delete', 'namespace', namespace, '--wait=false']).finally(() => cluster.stop());
});

/** Replaces the running Flink, if any, with a JobManager and a TaskManager that are called `name`. */
async function launch(name: string, image: string, args: string[]) {
  await call(['delete', 'pods', '--selector=run']);
  const properties = [
    'jobmanager.memory.process.size: 800m',
    'taskmanager.memory.process.size: 1200m',
    'execution.checkpointing.interval: 2s',
    `execution.checkpointing.dir: file://$DATA/checkpoints/${name}`,
    'execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION',
    'restart-strategy.type: none',
    // Not `env.java.opts.all`, where the stock configuration opens the modules that Java 17 needs.
    'env.java.opts.jobmanager: -XX:TieredStopAtLevel=1',
    'env.java.opts.taskmanager: -XX:TieredStopAtLevel=1',
  ];
  const pod = (component: string, podArgs: string[]) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: `${name}-${component}`, labels: { run: name, component } },
    spec: {
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      containers: [
        {
          name: component,
          image,
          args: podArgs,
          env: [
            { name: 'DATA', value: '/data' },
            { name: 'JOB_MANAGER_RPC_ADDRESS', value: name },
            { name: 'TASK_MANAGER_NUMBER_OF_TASK_SLOTS', value: '3' },
            { name: 'FLINK_PROPERTIES', value: properties.join('\n') },
          ],
          volumeMounts: [
            { name: 'job', mountPath: '/opt/flink/usrlib' },
            { name: 'data', mountPath: '/data' },
          ],
        },
      ],
      volumes: [
        { name: 'job', configMap: { name: 'counter-job' } },
        { name: 'data', persistentVolumeClaim: { claimName: 'counter-data' } },
      ],
    },
  });
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: {
      selector: { run: name, component: 'jobmanager' },
      ports: [6123, 6124, 8081].map((port) => ({ name: `p${port}`, port })),
    },
  };
  const job = [
    'standalone-job',
    '--job-id',
    jobId,
    '--job-classname',
    'dev.spillway.examples.Counter',
    ...args,
  ];
  const items = [service, pod('jobmanager', job), pod('taskmanager', ['taskmanager'])];
  await call(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}

/** Fails early, and with Flink's own words, if the job cannot start. */
async function untilCheckpointing(name: string) {
  const probe = async () => {
    const log = await call(['logs', `${name}-jobmanager`]);
    const errors = log.match(/^(Caused by: |[\w.]+(Exception|Error): ).*/gm);
    if (errors && /Fatal error|to FAILED/.test(log)) throw new StopWaiting(errors.join('\n'));
    return log.includes('Completed checkpoint');
  };
  await waitFor(`a checkpoint of ${name}`, probe, slowly);
}

async function takeSavepoint(name: string, [verb, ...args]: [string, ...string[]]): Promise<string> {
  const command = ['flink', verb, '-m', `${name}:8081`, ...args];
  const said = await call(['exec', `${name}-taskmanager`, '--', ...command]);
  const [path] = /file:\/data\/savepoints\/savepoint-\S+/.exec(said) ?? [];
  if (!path) throw new Error(`flink ${verb} named no savepoint: ${said}`);
  return path;
}

async function ending(name: string) {
  const pod = `${name}-jobmanager`;
  const phase = await waitFor(
    `${pod} to end`,
    async () =>
      /Succeeded|Failed/.exec(await call(['get', 'pod', pod, '-o', 'jsonpath={.status.phase}']))?.[0],
    slowly,
  );
  return { phase, log: await call(['logs', pod]) };
}

it('restores a 1.20 savepoint on 2.1 at another parallelism, and the checker notices a skipped restore', async () => {
  const output = outputIn('/data/output');
  expect(await readOutput(output)).toEqual([]);

  await launch('first', 'flink:1.20.0', ['-Dparallelism.default=2', '--label', 'old']);
  await untilCheckpointing('first');
  await settledVerdict(output, ({ records }) => records > 100);
  expect(await call(['exec', 'first-taskmanager', '--', 'stat', '-c', '%u:%g', '/proc/1'])).toBe(
    '9999:9999\n',
  );
  const savepoint = await takeSavepoint('first', [
    'stop',
    '--savepointPath',
    'file:///data/savepoints',
    jobId,
  ]);

  await launch('second', 'flink:2.1.0', [
    '-Dparallelism.default=3',
    '--fromSavepoint',
    savepoint,
    '--label',
    'new',
  ]);
  await untilCheckpointing('second');
  const restored = await settledVerdict(output, ({ byLabel }) => (byLabel.new ?? 0) > 100);
  expect(restored).toMatchObject({ lost: 0, duplicated: 0, wrongTotals: 0 });
  expect(restored.byLabel.old).toBeGreaterThan(100);

  await launch('third', 'flink:2.1.0', ['--label', 'empty']);
  await untilCheckpointing('third');
  const skipped = await settledVerdict(output, ({ byLabel }) => (byLabel.empty ?? 0) > 100);
  expect(skipped.duplicated).toBeGreaterThan(100);
});

it('resumes from the last checkpoint of a job that was killed', async () => {
  const output = outputIn('/data/killed');
  const args = ['-Dparallelism.default=2', '--output', output.directory];
  await launch('killed', 'flink:2.1.0', [...args, '--label', 'old']);
  await untilCheckpointing('killed');
  await settledVerdict(output, ({ records }) => records > 100);
  await call(['delete', 'pods', '--selector=run']);

  const shell = (script: string) => call(['exec', 'counter-data-reader', '--', 'sh', '-ec', script]);
  const checkpoint = (await shell('ls -v /data/checkpoints/killed/*/chk-*/_metadata | tail -n 1')).trim();
  // Flink takes everything from the first option it does not know for the job's own arguments.
  await launch('revived', 'flink:2.1.0', ['--fromSavepoint', checkpoint, ...args, '--label', 'new']);
  await untilCheckpointing('revived');
  const verdict = await settledVerdict(output, ({ byLabel }) => (byLabel.new ?? 0) > 100);
  expect(verdict).toMatchObject({ lost: 0, duplicated: 0, wrongTotals: 0 });
});

it('commits on restore what a savepoint left uncommitted', async () => {
  const output = outputIn('/data/pending');
  // With no checkpoint to complete, only the restore can make the first run's lines visible.
  const never = '-Dexecution.checkpointing.interval=365d';
  await launch('pending', 'flink:1.20.0', [never, '--output', output.directory, '--label', 'old']);
  const hidden = ['exec', 'pending-taskmanager', '--', 'ls', '-A', output.directory];
  await waitFor('an open file', async () => (await call(hidden)) !== '', slowly);
  const savepoint = await takeSavepoint('pending', ['savepoint', jobId, 'file:///data/savepoints']);
  expect(await readOutput(output)).toEqual([]);

  await launch('committed', 'flink:2.1.0', [
    '--fromSavepoint',
    savepoint,
    '--output',
    output.directory,
    '--label',
    'new',
  ]);
  await untilCheckpointing('committed');
  const verdict = await settledVerdict(output, ({ byLabel }) => (byLabel.new ?? 0) > 100);
  expect(verdict).toMatchObject({ lost: 0, duplicated: 0, wrongTotals: 0 });
  expect(verdict.byLabel.old).toBeGreaterThan(0);
});

it.each(images)('ends at --limit with every record committed, on %s', async (image) => {
  const name = `bounded-${images.indexOf(image)}`;
  await launch(name, image, [
    '--output',
    `/data/${name}`,
    '--limit',
    '500',
    '--rate',
    '1000',
    '--odd',
    'two words',
  ]);
  const { phase, log } = await ending(name);
  expect(phase).toBe('Succeeded');
  expect(log).toContain('\n--odd\ntwo words\n');
  const verdict = checkOutput(await readOutput(outputIn(`/data/${name}`)));
  expect(verdict).toMatchObject({ records: 500, lost: 0, duplicated: 0, wrongTotals: 0 });
});

it.each([
  ['in-main', ['--fail-in-main'], 'Failing in main'],
  ['in-task', ['--fail-at', '20'], 'Failing at record 20'],
])('fails %s when asked', async (name, args, message) => {
  await launch(name, 'flink:1.20.0', ['--output', `/data/${name}`, ...args]);
  const { phase, log } = await ending(name);
  expect(phase).toBe('Failed');
  expect(log).toContain(message);
});
