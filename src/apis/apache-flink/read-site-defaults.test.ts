import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../runtime/settings/settings.ts';
import { carrySettings, loadSiteDefaults } from './read-site-defaults.ts';
import { NO_DEFAULTS, setSiteDefaults, siteDefaultsFor } from './site-defaults.ts';

/** Loads the folder that holds these files, or the one of them that `name` picks. */
async function load(files: Record<string, string>, name = '') {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-defaults-'));
  onTestFinished(() => {
    rmSync(folder, { recursive: true });
    setSiteDefaults(NO_DEFAULTS);
  });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  const warnings = await loadSiteDefaults({ ...DEFAULT_SETTINGS, flinkDefaults: join(folder, name) });
  return { ...siteDefaultsFor(), warnings: warnings.map((warning) => warning.replace(/^.*?: /, '')) };
}

test.each([
  ['flink-conf.yaml', '\ufeff# ours\r\na.b: 1.10 # why\r\nc: x;y\r\n'],
  ['config.yaml', 'a:\r  b: 1.10\nc: [x, y]\r\nd:\n'],
])('%s is read as Flink reads it, alone or in a folder', async (name, text) => {
  const expected = { flinkConfiguration: { 'a.b': '1.10', c: 'x;y' }, logConfiguration: {}, warnings: [] };
  expect(await load({ [name]: text }, name)).toEqual(expected);
  expect(await load({ [name]: text, 'log4j-operator.properties': 'other' })).toEqual(expected);
});

test('what has no effect is named, without its value', async () => {
  const { warnings, flinkConfiguration } = await load({
    'flink-conf.yaml': 'a: 1\ns3.secret-key:hunter2\nkubernetes.operator.reconcile.intreval: 15 s\n',
    'config.yaml': 'a: 2',
  });
  expect(flinkConfiguration.a).toBe('1');
  expect(warnings).toEqual([
    expect.stringContaining('config.yaml is not read'),
    expect.stringMatching(/set nothing: 2$/),
    expect.stringMatching(/: kubernetes.operator.reconcile.intreval$/),
  ]);
});

test.each([
  [{}, '', 'the folder has none of flink-conf.yaml'],
  [{ 'config.yaml': 'a:\n  b:\u00a0c' }, '', 'a no-break space follows "b:"'],
  [{}, 'absent.yaml', 'no such file'],
  [{ 'config.yaml': 'a: 1\n b: [' }, '', 'config.yaml is not valid YAML, at line'],
  [{ 'map.yaml': 'apiVersion: v1\nkind: ConfigMap\ndata: {}' }, 'map.yaml', 'this is a ConfigMap'],
])('%j at "%s" is refused', async (files, name, message) => {
  await expect(load(files, name)).rejects.toThrow(message);
});

test("a migration says which of a confined operator's secrets every namespace would get", () => {
  onTestFinished(() => setSiteDefaults(NO_DEFAULTS));
  const remarksOn = (...lines: string[]) =>
    carrySettings({ 'flink-conf.yaml': lines.join('\n') })
      .remarks.map(({ message }) => message)
      .join('\n');
  const confined = 'kubernetes.operator.watched.namespaces: shop';
  const secret = 's3.secret-key: hunter22';
  expect(remarksOn(confined, secret)).toMatch(/every namespace.* s3\.secret-key/);
  expect(remarksOn(confined, secret)).not.toContain('hunter22');
  expect(remarksOn(secret)).not.toContain('secret-key');
  expect(
    remarksOn(confined, `kubernetes.operator.default-configuration.namespace.shop.${secret}`),
  ).not.toContain('secret-key');
});

test.each([
  ['s3://a', []],
  ['s3://b', [expect.stringContaining('differ in state.checkpoints.dir;')]],
])('a migration from two operators, of which the second keeps checkpoints in %s', (directory, expected) => {
  const filesOf = (team: string, store: string) => ({
    'flink-conf.yaml': `kubernetes.operator.watched.namespaces: ${team}\nstate.checkpoints.dir: ${store}`,
  });
  const { remarks } = carrySettings(filesOf('a', 's3://a'), filesOf('b', directory));
  expect(remarks.filter(({ severity }) => severity === 'blocker').map(({ message }) => message)).toEqual(
    expected,
  );
});
