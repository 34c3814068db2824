import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { stringify } from 'yaml';
import { accessFromKubeconfig } from './kubeconfig.ts';

const SERVER = 'https://127.0.0.1:1';
let home: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'spillway-kubeconfig-'));
  vi.stubEnv('HOME', home).stubEnv('KUBECONFIG', '');
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

function write(name: string, content: string | object) {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : stringify(content), { mode: 0o700 });
  return path;
}

const config = (user: object = {}, cluster: object = {}) => ({
  'current-context': 'main',
  contexts: [
    { name: 'main', context: { cluster: 'c', user: 'u' } },
    { name: 'anonymous', context: { cluster: 'c', namespace: 'jobs' } },
  ],
  clusters: [{ name: 'c', cluster: { server: SERVER, ...cluster } }],
  users: [{ name: 'u', user }],
});
const open = (content: string | object, context?: string) =>
  accessFromKubeconfig(write('conf/config', content), context);
const base64 = (text: string) => Buffer.from(text).toString('base64');

it('reads inline credentials, and verifies the server', async () => {
  const user = { token: 't', 'client-certificate-data': base64('cert'), 'client-key-data': base64('key') };
  const access = await open(
    config(user, { 'certificate-authority-data': base64('ca'), 'tls-server-name': 'api' }),
  );
  expect(access).toMatchObject({ server: SERVER, namespace: 'default', inCluster: false });
  expect(await access.credentials()).toEqual({
    headers: { authorization: 'Bearer t' },
    tls: { ca: 'ca', cert: 'cert', key: 'key', servername: 'api', rejectUnauthorized: true },
  });
});

it.each([
  [true, false],
  [false, true],
  ['false', true],
])('with insecure-skip-tls-verify %j, verification is %j', async (skip, verifies) => {
  const access = await open(config({}, { 'insecure-skip-tls-verify': skip }));
  expect((await access.credentials()).tls.rejectUnauthorized).toBe(verifies);
});

it('finds files beside the kubeconfig, and reads them afresh', async () => {
  write('conf/ca.crt', 'ca');
  const access = await open(config({ tokenFile: 'token' }, { 'certificate-authority': 'ca.crt' }));
  for (const token of ['first', 'rotated']) {
    write('conf/token', `${token}\n`);
    expect(await access.credentials()).toMatchObject({
      headers: { authorization: `Bearer ${token}` },
      tls: { ca: 'ca' },
    });
  }
});

it('uses the context that is asked for', async () => {
  const access = await open(config({ token: 't' }), 'anonymous');
  expect([access.namespace, (await access.credentials()).headers]).toEqual(['jobs', {}]);
});

it('merges the files of KUBECONFIG: the first to define a name wins, and absent ones are skipped', async () => {
  const first = write('first', { 'current-context': '', users: [{ name: 'u', user: { token: 'first' } }] });
  vi.stubEnv(
    'KUBECONFIG',
    [join(home, 'absent'), first, write('second', config({ token: 'second' }))].join(delimiter),
  );
  const access = await accessFromKubeconfig(undefined, undefined);
  expect([access.server, (await access.credentials()).headers]).toEqual([
    SERVER,
    { authorization: 'Bearer first' },
  ]);
});

it('falls back to ~/.kube/config only when no file was named', async () => {
  write('.kube/config', config());
  expect((await accessFromKubeconfig(undefined, undefined)).server).toBe(SERVER);
  await expect(accessFromKubeconfig(join(home, 'typo'), undefined)).rejects.toThrow('typo (ENOENT)');
  vi.stubEnv('KUBECONFIG', join(home, 'absent'));
  await expect(accessFromKubeconfig(undefined, undefined)).rejects.toThrow('absent (ENOENT)');
});

it('runs an exec plugin, found beside the kubeconfig', async () => {
  write('conf/plugin', `#!/bin/sh\nprintf '{"status":{"token":"%s-%s"}}' "$1" "$REALM"\n`);
  const exec = { command: './plugin', args: ['from'], env: [{ name: 'REALM', value: 'plugin' }] };
  const access = await open(config({ exec }, { 'certificate-authority-data': base64('ca') }));
  expect(await access.credentials()).toMatchObject({
    headers: { authorization: 'Bearer from-plugin' },
    tls: { ca: 'ca', rejectUnauthorized: true },
  });
});

it.each<[string | object, string]>([
  ['', 'has no current context; choose one with --context'],
  [{ ...config(), 'current-context': 'other' }, 'has no context named "other"'],
  [{ ...config(), users: null }, 'has no user named "u"'],
  [config({}, { server: '127.0.0.1:1' }), 'must be an https:// address'],
  [config({ as: 'somebody' }), 'user u sets as, which Spillway does not support'],
  [config({}, { 'proxy-url': 'http://127.0.0.1:1' }), 'cluster c sets proxy-url'],
])('explains a kubeconfig that it cannot use (%#)', async (content, message) => {
  await expect(open(content)).rejects.toThrow(message);
});

it('does not quote a file that it cannot parse', async () => {
  await expect(open('users:\n- token: hunter2: [\n')).rejects.toThrow(
    /^kubeconfig \S+ is not valid YAML at line 2$/,
  );
});
