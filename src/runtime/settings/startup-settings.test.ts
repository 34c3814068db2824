import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { FOREIGN_KEYS } from '../../operator/api-selection.ts';
import { readStartupSettings } from './startup-settings.ts';

async function read(content: string | Buffer, flags = {}, env = {}) {
  const directory = await mkdtemp(join(tmpdir(), 'spillway-settings-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const configFile = join(directory, 'f');
  await writeFile(configFile, content);
  return readStartupSettings({ configFile, ...flags }, env, FOREIGN_KEYS);
}

const spark = (...lines: string[]) => lines.map((line) => `spark.kubernetes.operator.${line}\n`).join('');

it('prefers a flag to a variable, a variable to the file, and the file to the default', async () => {
  const { settings, warnings } = await read(
    '\uFEFFconcurrency=3\r\npoll-seconds=3\r\nwatchSeconds = 3 \r\nprobe-seconds=\r\n',
    { concurrency: '1' },
    { SPILLWAY_CONCURRENCY: '2', SPILLWAY_POLL_SECONDS: '2' },
  );
  expect(settings).toMatchObject({ concurrency: 1, pollSeconds: 2, watchSeconds: 3, probeSeconds: 2 });
  expect(warnings).toEqual([expect.stringContaining('f:4: probe-seconds has no value')]);
});

it("takes the Spark operator's keys, and names those that it skips, but not their values", async () => {
  const { settings, warnings } = await read(
    spark(
      'watchedNamespaces=a, b',
      'namespace=ops',
      'reconciler.parallelism=-1',
      'reconciler.intervalSeconds=120',
      'leaderElection.enabled=True',
      'metrics.path=hunter2',
      'dynamicConfig.filePath=/x',
    ),
  );
  expect(settings).toMatchObject({
    namespaces: ['a', 'b'],
    leaseNamespace: 'ops',
    dynamicConfigNamespace: 'ops',
    concurrency: 1024,
    pollSeconds: 120,
    leaderElect: true,
  });
  expect(warnings).toEqual([
    expect.stringMatching(/f:7: .*enabled is not true/),
    expect.stringContaining('f:6: spark.kubernetes.operator.metrics.path is no setting'),
  ]);
  expect(warnings.join()).not.toContain('hunter2');
});

it.each([
  [['enabled=false', 'source=file', 'filePath=/x'], undefined, undefined],
  [['enabled=true', 'source=FILE', 'filePath=/x', 'selector=a=b'], '/x', undefined],
  [['enabled=true', 'filePath=/x', 'selector=a=b'], undefined, 'a=b'],
  [['enabled=true'], undefined, expect.stringContaining('name=spark-kubernetes-operator,')],
])("chooses the live source as the Spark operator's %j does", async (lines, file, selector) => {
  const { settings } = await read(spark(...lines.map((line) => `dynamicConfig.${line}`)));
  expect([settings.dynamicConfigFile, settings.dynamicConfigSelector]).toEqual([file, selector]);
});

it.each([
  ['\nconcurrency=many', 'f:2: concurrency is "many", but must be a whole number'],
  ['namespaces=a,*', 'or * alone'],
  ['namespace=a', 'did you mean namespaces?'],
  ['watchedNamespaces=a', 'did you mean spark.kubernetes.operator.watchedNamespaces?'],
  [`namespaces=a\n${spark('watchedNamespaces=b')}`, 'disagrees with namespaces in'],
  [spark('dynamicConfig.enabled=yes'), 'must be false or true'],
  [Buffer.from('\uFEFFnamespaces=a', 'utf16le'), 'save it as UTF-8'],
])('refuses %j', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

it.each([
  ['namespaces:\n  - team-a\n  - team-b\n', 'f:1: namespaces is empty; list the namespaces with commas'],
  ['# ours\n- namespaces=a', 'f:2: not .properties syntax: this is a YAML list'],
  ['---\nnamespaces: a', 'f:1: not .properties syntax: this is YAML'],
  ['settings:\n  namespaces: a', 'f:1: this is no setting'],
  ['namespaces: [a, b]', 'f:1: namespaces is "[a, b]"'],
  ['namespaces = "a"', 'f:1: namespaces is ""a""'],
  ['namespaces=a\n  b', 'f:2: this is no setting'],
  ['{"namespaces": ["a"]}', 'f:1: not .properties syntax: this is JSON'],
  ['{\n  "namespaces": "a"\n}', 'f:1: not .properties syntax: this is JSON'],
  ['log-level=info\nexport SPILLWAY_NAMESPACES=a', 'f:2: not .properties syntax: this is a shell command'],
  ['[spillway]\nnamespaces=a', 'f:1: not .properties syntax: this is an INI or TOML section'],
  ['<entry key="namespaces">a</entry>', 'f:1: not .properties syntax: this is XML'],
  ['watch-namespaces=a', 'f:1: there is no setting watch-namespaces'],
  ['WATCH_NAMESPACE=a', 'f:1: there is no setting WATCH_NAMESPACE'],
  [spark('workloadNamespaces=a'), 'f:1: there is no setting spark.kubernetes.operator.workloadNamespaces'],
  [spark('dynamicConfig.enable=true'), 'did you mean spark.kubernetes.operator.dynamicConfig.enabled?'],
  ['namespaces=a\nnamespaces= ', 'f:2: namespaces is empty'],
  [spark('watchedNamespaces='), 'f:1: spark.kubernetes.operator.watchedNamespaces is empty'],
  ['namespaces=,', 'f:1: namespaces is ","'],
  ['\n', 'f:1: the file is empty'],
  ['selector=', 'f:1: selector is empty'],
  ['engines', 'f:1: engines is empty'],
  ['jar-hosts=', 'f:1: jar-hosts is empty'],
  ['jar-hosts= , ', 'f:1: jar-hosts is ","'],
  ['lease-name=ours namespaces=a', 'f:1: the value of lease-name runs on into namespaces'],
  [spark('metrics.path=/a\\', 'watchedNamespaces=a'), 'runs on into namespaces'],
  [Buffer.from('namespaces=a', 'utf16le').swap16(), 'f:1: the file is UTF-16'],
])('does not widen its scope for %j', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

it.each(['hunter2', 'hunter2==', 'password=hunter2', 'export A=hunter2', '{"a":"hunter2"}'])(
  'refuses %j without showing the secret',
  async (content) => {
    await expect(read(content)).rejects.toThrow(/^(?!.*hunter2).*f:1: /);
  },
);

it.each(['NAMESPACES', 'SELECTOR', 'ENGINES', 'JAR_HOSTS'])(
  'refuses an empty or misspelt SPILLWAY_%s',
  async (name) => {
    const variable = `SPILLWAY_${name}`;
    for (const empty of ['', ' ', ','])
      await expect(read('', {}, { [variable]: empty })).rejects.toThrow(`${variable} is`);
    await expect(read('', {}, { [variable.slice(0, -1)]: 'a' })).rejects.toThrow(`did you mean ${variable}?`);
  },
);

it.each(['namespaces', 'selector', 'engines', 'jarHosts'])('refuses an empty flag for %s', async (key) => {
  for (const empty of ['', ' ', ',']) await expect(read('', { [key]: empty })).rejects.toThrow('but must be');
});

it.each([{ namespaces: '*' }, { namespaces: 'a' }, { role: 'hub' }])(
  'takes an empty file with %j',
  async (flags) => {
    expect((await read('', flags)).warnings).toEqual([]);
  },
);

it('lets a variable pass that confines nothing less', async () => {
  const env = {
    SPILLWAY_NAMESPACE: 'own',
    SPILLWAY_SELECTOR: '',
    SPILLWAY_SERVICE_HOST: 'a',
    SPILLWAY_CONTEXT: '',
  };
  const { settings } = await read('namespaces: a', { selector: 'namespaces=b' }, env);
  expect(settings).toMatchObject({ namespaces: ['a'], selector: 'namespaces=b' });
});

it("only warns of the Spark operator's other keys, and of its empty selector", async () => {
  const { settings, warnings } = await read(
    spark(
      'reconciler.labelSelector=',
      'reconciler.appStatusListenerClassNames=',
      'api.retryMaxAttempts=3',
      'name=a',
    ) + 'spark.logConf=true\nspark.metrics.conf.operator.sink.a.class=b\ndynamic-config-selector=engines=all',
  );
  expect(settings).toMatchObject({ selector: undefined, dynamicConfigSelector: 'engines=all' });
  expect(warnings).toHaveLength(6);
});

it.each(['0', '-5', '0.0', 'soon'])('warns of the interval %j, and uses the default', async (given) => {
  const { settings, warnings } = await readStartupSettings({ dynamicConfigInterval: given }, {}, []);
  expect(settings.dynamicConfigInterval).toBe(10);
  expect(warnings).toEqual([
    `--dynamic-config-interval is "${given}", but must be a positive number of seconds, at most 86400; using 10`,
  ]);
});
