import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { flinkApplication, on, policyFor } from '../support/fleet-manifests.ts';
import { flinkCluster } from '../support/manifests.ts';
import { flinkJob } from '../support/session-job.ts';

const CLI = resolve('dist/spillway.js');
const folder = mkdtempSync(join(tmpdir(), 'spillway-cli-'));

const cluster = (name: string) => `apiVersion: flinkoperator.k8s.io/v1beta1
kind: FlinkCluster
metadata:
  name: ${name}
spec:
  flinkVersion: "1.20"
  image:
    name: flink:1.20
  job:
    jarFile: /jobs/zähler.jar
`;
const GOOD = cluster('counter');
const TYPO = `${GOOD}    autoSavePointSeconds: 60\n`;
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\n';

function spillway(args: string, input: string | Uint8Array = '') {
  return spawnSync(process.execPath, [CLI, ...args.split(' ')], {
    cwd: folder,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 24,
  });
}

/** `spillway` is a shell function here, and a failure anywhere in a pipe is the exit code. */
function shell(script: string, input = '') {
  const prelude = 'set -o pipefail; node=$0 cli=$1; spillway() { "$node" "$cli" "$@"; }; ';
  return spawnSync('bash', ['-c', prelude + script, process.execPath, CLI], {
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 24,
  });
}

function write(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

const documentsOf = (yaml: string) => parseAllDocuments(yaml).map((document) => document.toJS());

beforeAll(() => void execFileSync('npm', ['run', 'build']), 120_000);
afterAll(() => rmSync(folder, { recursive: true }));

describe('validate', () => {
  test('names the file, line, object, field and remedy', () => {
    write({ 'typo.yaml': TYPO });
    expect(spillway('validate typo.yaml')).toMatchObject({
      status: 1,
      stdout:
        'typo.yaml:11:5: error: FlinkCluster counter: spec.job.autoSavePointSeconds: unknown field autoSavePointSeconds; did you mean autoSavepointSeconds?\n' +
        '1 object checked: 1 error, 0 warnings\n',
    });
  });

  test("says what a job's state survives, and the edit, with no effect on the exit code", () => {
    expect(spillway('validate -', GOOD)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(
        /^<stdin>:1:1: note: FlinkCluster counter: what its state survives \(Unprotected\)\n {2}Upgrade: no\. .*\n {2}Crash: no\. .*\n {2}Lost cluster: no\. .*\n {2}To do: In spec.flinkProperties, set .*\n1 object checked: 0 errors, 0 warnings\n$/,
      ),
    });
  });

  test('takes the policy and the session cluster into account, if they are among the files', () => {
    const said = (...objects: object[]) =>
      spillway('validate -', objects.map((object) => JSON.stringify(object)).join('\n---\n')).stdout;
    const job = flinkApplication('orders');
    const failover = { failover: { cluster: {} } };
    expect(said(job)).toContain('Lost cluster: yes. Apply the job in another cluster');
    expect(said(job, policyFor(job, on('east')))).toMatch(
      /cluster: partly.*\n.*add failover.cluster to the policy/,
    );
    expect(said(policyFor(job, on('east'), failover), job)).toContain('Lost cluster: yes. The hub starts');

    const session = flinkCluster('counter', { flinkProperties: job.spec.flinkProperties });
    const guest = flinkJob('guest', { jarRef: 'registry.example.com/job:1' });
    expect(said(guest)).toContain('(ProtectionUnknown)');
    expect(said(guest, session)).toContain('FlinkJob guest: what its state survives (PartlyProtected)');
    expect(said(guest, session, policyFor(guest, on('east'), failover))).toMatch(
      /cluster: partly.*\n.*For failover: spec.flinkCluster: /,
    );
  });

  test('reports every problem in every file', () => {
    write({ 'two.yaml': TYPO.replace('"1.20"', '1.20'), 'broken.yaml': `a: "b\n---\n${cluster('Upper')}` });
    const { status, stdout } = spillway('validate two.yaml absent.yaml broken.yaml');
    expect(status).toBe(1);
    expect(stdout.match(/^\S+(?=: error)/gm)).toEqual([
      'two.yaml:6:3',
      'two.yaml:11:5',
      'absent.yaml',
      'broken.yaml:1:4',
      'broken.yaml:6:3',
    ]);
  });

  test('takes the manifests in a folder, in order, and nothing below it', () => {
    write({
      'app/b.yml': SECRET,
      'app/a.yaml': SECRET,
      'app/c.yaml': GOOD.replace(/ {2}job:.*/s, ''),
      'app/d.txt': TYPO,
      'app/e/f.yaml': TYPO,
    });
    expect(spillway('validate app')).toMatchObject({
      status: 0,
      stdout:
        'app/a.yaml:1:1: note: Secret keys: skipped, not a Spillway kind\n' +
        'app/b.yml:1:1: note: Secret keys: skipped, not a Spillway kind\n' +
        '1 object checked, 2 skipped: 0 errors, 0 warnings\n',
    });
  });

  test.each<[string, string | Uint8Array, string]>([
    ['an old version', GOOD.replace('v1beta1', 'v1alpha1'), 'use flinkoperator.k8s.io/v1beta1'],
    ['a misspelt group', GOOD.replace('flinkop', 'flink-op'), 'use flinkoperator.k8s.io/v1beta1'],
    ['a misspelt kind', GOOD.replace('FlinkCluster', 'Flinkcluster'), 'did you mean FlinkCluster?'],
    ['a kind in full-width letters', GOOD.replace('Flink', 'Ｆｌｉｎｋ'), 'did you mean FlinkCluster?'],
    ['a misspelt apiVersion', GOOD.replace('apiVersion', 'apiversion'), 'did you mean apiVersion?'],
    [
      'a rule beyond the schema',
      GOOD.replace(/jarFile.*/, 'parallelism: 1'),
      'FlinkCluster counter: spec.job',
    ],
    ['a refused field', GOOD.replace(/job:.*/s, 'batchSchedulerName: yunikorn'), ': not supported: '],
    ['empty input', '# nothing\n', '<stdin>: error: no objects found'],
    ['UTF-16 with no mark', Buffer.from(GOOD, 'utf16le'), 'save it as UTF-8'],
    ['a name with a line break', cluster('"a\\nb"'), 'FlinkCluster a\\x0ab: metadata.name'],
    ['a huge file', Buffer.alloc(17 * 2 ** 20, '#'), 'larger than 16 MiB'],
  ])('fails on %s', (_, input, message) => {
    expect(spillway('validate -', input)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(message),
    });
  });

  test.each<[string, string | Uint8Array, string]>([
    ['a duplicate key', `${GOOD}    jarFile: /b.jar\n`, '<stdin>:11:5: warning: duplicate key "jarFile"'],
    ['an ignored field', `${GOOD}    savepointGeneration: 1\n`, 'spec.job.savepointGeneration: ignored: '],
    ['a duplicate object', `${GOOD}---\n${GOOD}`, 'also defined at <stdin>:1:1'],
    ['Latin-1', Buffer.from(GOOD, 'latin1'), '<stdin>:10:21: warning: not valid UTF-8'],
  ])('passes %s with a warning', (_, input, message) => {
    expect(spillway('validate -', input)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(message),
    });
  });

  test.each([
    ['kafka.strimzi.io/v1beta2', 'KafkaTopic', 'Strimzi'],
    ['sparkoperator.k8s.io/v1beta2', 'SparkApplication', "Kubeflow's Spark operator"],
  ])("says that %s %s is another operator's, and suggests no other apiVersion", (apiVersion, kind, owner) => {
    const input = `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a}\n`;
    const { status, stdout } = spillway('validate -', input);
    expect(status).toBe(0);
    expect(stdout).toContain(
      `warning: ${kind} a: skipped. Spillway does not take the manifests of ${owner};`,
    );
    expect(stdout).toContain('0 objects checked, 1 skipped: 0 errors, 1 warning');
  });

  test("checks an optional API's kinds with no flag, and names the one that Spillway does not run", () => {
    const manifest = (kind: string) =>
      `apiVersion: flink.apache.org/v1beta1\nkind: ${kind}\nmetadata: {name: a}\nspec: {}\n`;
    const { status, stdout } = spillway(
      'validate -',
      ['FlinkDeployment', 'FlinkBlueGreenDeployment'].map(manifest).join('---\n'),
    );
    expect(status).toBe(1);
    expect(stdout).toContain('spec.flinkVersion');
    expect(stdout).toContain('skipped. Spillway does not run FlinkBlueGreenDeployment;');
  });
});

describe('render', () => {
  test('prints only objects, the same in YAML and in JSON', () => {
    const yaml = spillway('render - -n streams', `${SECRET}---\n${GOOD}`);
    const list = JSON.parse(spillway('render - -n streams -o json', GOOD).stdout);
    expect(yaml).toMatchObject({ status: 0, stderr: expect.stringContaining('Secret keys: skipped') });
    expect(list).toEqual({ apiVersion: 'v1', kind: 'List', items: documentsOf(yaml.stdout) });
    expect(list.items.map(({ kind }: any) => kind)).toContain('StatefulSet');
    expect(new Set(list.items.map(({ metadata }: any) => metadata.namespace))).toEqual(new Set(['streams']));
  });

  test.each<[string, string | Uint8Array]>([
    ['a BOM and CRLF', `\uFEFF${GOOD.replaceAll('\n', '\r\n')}`],
    ['UTF-16LE', Buffer.from(`\uFEFF${GOOD}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\uFEFF${GOOD}`, 'utf16le').swap16()],
    ['a JSON List', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: documentsOf(GOOD) }, null, '\t')],
  ])('gives the same for %s', (_, input) => {
    const { stdout } = spillway('render -', GOOD);
    expect(spillway('render -', input)).toMatchObject({ status: 0, stderr: '', stdout });
  });

  test.each(['yaml', 'json'])('keeps an integer above 2^53 in %s', (format) => {
    const input = `${GOOD}  taskManager: {securityContext: {runAsUser: 9007199254740993}}\n`;
    expect(spillway(`render - -o ${format}`, input).stdout).toMatch(/runAsUser"?: 9007199254740993\b/);
  });

  test.each([
    ['render -', `${cluster('sound')}---\n${TYPO}`, 'unknown field'],
    ['render - -n b', cluster('a\n  namespace: a'), 'is a, but --namespace says b'],
    ['render - -n Upper', GOOD, '--namespace must be'],
  ])('%s prints no object after an error', (args, input, message) => {
    expect(spillway(args, input)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

test('crds prints the same in YAML and in JSON', () => {
  const { items } = JSON.parse(spillway('crds -o json').stdout);
  expect(items.map(({ metadata }: any) => metadata.name)).toContain('flinkclusters.flinkoperator.k8s.io');
  expect(documentsOf(spillway('crds').stdout)).toEqual(items);
});

describe('pipes', () => {
  test('output larger than a pipe arrives whole', () => {
    expect(shell('spillway crds | cat').stdout).toBe(spillway('crds').stdout);
  });

  test('a reader that leaves early changes no exit code', () => {
    expect(shell('spillway crds | head -1')).toMatchObject({ status: 0, stderr: '' });
    const many = `${TYPO}---\n`.repeat(2000);
    expect(shell('spillway validate - | head -1', many)).toMatchObject({ status: 1, stderr: '' });
  });

  test.runIf(process.platform === 'linux')('a full disk is an error', () => {
    const { status, stderr } = shell('spillway crds > /dev/full');
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringContaining('cannot write the output'),
    });
  });
});
