// The script runs in a real bash, and the guard's reader must arrive at the same properties.
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { rendered } from '../../../../test/support/rendering.ts';
import { flinkClusterDefinition } from '../../../apis/flinkoperator/definition.ts';
import { readFlinkProperties } from '../../../guard/flink-config.ts';

const STORE = { 'state.checkpoints.dir': 's3://b/c' };
const fromSecret = (name: string) => ({ name, valueFrom: { secretKeyRef: { name: 'keys', key: name } } });
const envFrom = [{ secretRef: { name: 'keys' } }];
const findingsOf = (spec: object) =>
  flinkClusterDefinition
    .check(storedCluster(spec))
    .map(({ severity, path }) => `${severity} ${path.slice(1).join(' ')}`);

/** As the kubelet would, with `hidden` for what Secrets hold. */
function environmentOf({ env }: any, hidden: Record<string, string>) {
  const variables = { ...hidden };
  for (const { name, value = '', valueFrom } of env)
    if (!valueFrom)
      variables[name] = value.replace(/\$\$|\$\((\w+)\)/g, (all: string, other?: string) =>
        other ? (variables[other] ?? all) : '$',
      );
  return variables;
}

/** Starts the JobManager's first shell. */
async function start(spec: any, hidden: Record<string, string>) {
  const flinkProperties = { ...STORE, ...spec.flinkProperties };
  const { files, child } = rendered({ job: { mode: 'Application' }, ...spec, flinkProperties });
  const home = await mkdtemp(join(tmpdir(), 'spillway-home-'));
  onTestFinished(() => rm(home, { recursive: true }));
  const conf = join(home, 'conf');
  await mkdir(conf);
  for (const [name, text] of Object.entries<string>(files)) await writeFile(join(conf, name), text);
  const [main, guard] = child('StatefulSet', 'jobmanager').spec.template.spec.containers;
  const variables = environmentOf(main, hidden);
  const env = {
    ...variables,
    PATH: process.env.PATH,
    FLINK_HOME: home,
    BASH_ENV: variables.BASH_ENV?.replace('/opt/flink', home),
    SPILLWAY_CONF_COPY: join(home, 'copy'),
  };
  // With a socket for its input, bash would read .bashrc instead.
  const command = ['--norc', '-euc', 'echo "${FLINK_CONF_DIR:-$FLINK_HOME/conf}${FLINK_PROPERTIES-}"'];
  const { stdout, stderr } = await promisify(execFile)('bash', command, { env });
  const properties = await readFlinkProperties(stdout.trim(), {});
  expect(await readFlinkProperties(conf, environmentOf(guard, hidden))).toEqual(properties);
  return { properties, stderr, files, directory: stdout.trim() };
}

test.each(['1.18', '2.1'])('Flink %s gets plain variables in its file, with no script', (flinkVersion) => {
  const { properties, files, main } = rendered({
    flinkVersion,
    job: { mode: 'Application' },
    flinkProperties: { mine: '${BUCKET} $BUCKET $${BUCKET} ${other}', both: 'spec' },
    envVars: [
      { name: 'BUCKET', value: 'b' },
      { name: 'TASK_MANAGER_NUMBER_OF_TASK_SLOTS', value: '3' },
      {
        name: 'FLINK_PROPERTIES',
        value: `# a: b\n  state.checkpoints.dir: s3://$BUCKET/$(BUCKET)\nparallelism.default: 7 # why
          env.java.opts.jobmanager: -Da -Db=$HOME\nboth: variable\njobmanager.rpc.address: x`,
      },
    ],
  });
  expect(properties).toMatchObject({
    mine: 'b $BUCKET ${BUCKET} ${other}',
    both: 'spec',
    'state.checkpoints.dir': 's3://b/b',
    'taskmanager.numberOfTaskSlots': '3',
    'env.java.opts.jobmanager': '-Da -Db=$HOME',
    'jobmanager.rpc.address': 'wc-jobmanager',
    'jobmanager.archive.fs.dir': 's3://b/b/spillway/jobs/flinkcluster/wc/ends',
  });
  expect(Object.keys(files)).not.toContain('expand-config.sh');
  expect(main('StatefulSet', 'jobmanager').args).toContain('-Dparallelism.default=7');
  expect(main('StatefulSet', 'jobmanager').env).toContainEqual({ name: 'FLINK_PROPERTIES' });
});

test.each([
  ['1.18', `a "b" \\n 'c': & \${KEY} $(touch x) \`y\` * состояние`],
  ['2.1', `a "b" \\n 'c': & #d\nrest.port: 1\t\${KEY} $(touch x) \`y\` * состояние`],
])('Flink %s gets the text of a Secret whole', async (flinkVersion, text) => {
  const { properties, files, directory } = await start(
    {
      flinkVersion,
      flinkProperties: {
        braced: '<${KEY}> $KEY $${KEY} ${unset} $$',
        'cluster.registration.error-delay': '${value}',
      },
      envFrom,
      envVars: [
        fromSecret('KEY'),
        { name: 'FLINK_PROPERTIES', value: 'a: 1\nlisted: <$KEY${unset}>\nb: $(value)' },
      ],
    },
    { KEY: `${text}\n`, value: '5' },
  );
  expect(properties).toMatchObject({
    braced: `<${text}> $KEY \${KEY} \${unset} $$`,
    listed: `<${text}>`,
    a: '1',
    b: '5',
    'cluster.registration.error-delay': '5',
    'rest.port': '8081',
  });
  expect(await readFile(join(directory, 'log4j-console.properties'), 'utf8')).toContain('RegexFilter');
  expect(JSON.stringify(files)).not.toContain('braced: ');
});

test("FLINK_PROPERTIES from a Secret sets no key of Spillway's or the spec's, and says which", async () => {
  const refused = [
    'execution.checkpointing.dir',
    'high-availability',
    'taskmanager.memory.task.heap.size',
    'own',
  ];
  const lines = [
    ...refused.map((key) => `${key}: hush`),
    'a: 1',
    ' a :  b  c # d\r',
    'empty:',
    'noise',
    '#e: 1',
  ];
  const { properties, stderr } = await start(
    { envFrom, flinkProperties: { own: 'spec' } },
    { FLINK_PROPERTIES: `\uFEFF${lines.join('\n')}`, TASK_MANAGER_NUMBER_OF_TASK_SLOTS: '9' },
  );
  expect(properties).toMatchObject({ a: 'b  c', own: 'spec', 'taskmanager.numberOfTaskSlots': '1' });
  expect(JSON.stringify(properties) + stderr).not.toContain('hush');
  expect(stderr.match(/(?<=ignores )[^ ;]+/g)).toEqual([...refused, 'TASK_MANAGER_NUMBER_OF_TASK_SLOTS']);
});

test('with envFrom that holds no properties, Flink reads the file as it is mounted', async () => {
  const { directory, stderr } = await start({ envFrom }, { OTHER: '1' });
  expect([directory, stderr]).toEqual([expect.stringMatching(/\/conf$/), '']);
});

test('a value that the older file cannot hold stops the start, and is not shown', async () => {
  const spec = { flinkVersion: '1.18', flinkProperties: { a: '${KEY}' }, envVars: [fromSecret('KEY')] };
  await expect(start(spec, { KEY: 'x\nrest.port: 1' })).rejects.toMatchObject({
    stderr: expect.stringMatching(/^The value of a holds # or a line break, [^:]*$/),
  });
});

test('a password in a plain variable reaches no ConfigMap, and a native launcher fills in nothing', () => {
  const { files, main } = rendered({
    nativeSessionClusterJob: {},
    flinkProperties: { login: '${DB_PASSWORD}' },
    envVars: [
      { name: 'DB_PASSWORD', value: 'hush-1' },
      { name: 'FLINK_PROPERTIES', value: 's3.secret-key: hush-2' },
    ],
  });
  expect(JSON.stringify(files)).not.toContain('hush');
  expect(files['taskmanager-pod-template.yaml']).toContain('/opt/spillway/conf/expand-config.sh');
  expect(JSON.stringify(main('Job'))).not.toContain('BASH_ENV');
});

test.each([
  [{ envVars: [{ name: 'FLINK_PROPERTIES', value: 'parallelism.default: 7' }] }, []],
  [{ envVars: [{ name: 'FLINK_PROPERTIES', value: 'rest.port: 1' }] }, ['ignored envVars 0 value']],
  [
    { envVars: [{ name: 'FLINK_PROPERTIES', value: 'state.checkpoints.dir: $A' }] },
    ['ignored envVars 0 value'],
  ],
  [
    { envVars: [{ name: 'FLINK_PROPERTIES', value: 'a: 1' }], flinkProperties: { a: '2' } },
    ['ignored envVars 0 value'],
  ],
  [{ envVars: [fromSecret('FLINK_PROPERTIES')] }, ['warning envVars 0']],
  [{ envVars: [fromSecret('TASK_MANAGER_NUMBER_OF_TASK_SLOTS')] }, ['ignored envVars 0']],
  [
    { envFrom, flinkProperties: { 'state.checkpoints.dir': 's3://${A}' } },
    ['invalid flinkProperties state.checkpoints.dir'],
  ],
  [
    { flinkProperties: { a: '${TYPO}', b: '$${MEANT} ${sys:x}', 'env.java.opts': '${HOME}' } },
    ['warning flinkProperties a'],
  ],
])('%j is reported as %j', (spec, findings) => {
  expect(findingsOf(spec)).toEqual(findings);
});
