// The npm package as a user installs it, away from this checkout. It needs the npm registry, but no sandbox.
import { spawn } from 'node:child_process';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };
import { run } from '../../sandbox/command.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { useApiServer } from '../support/api-server.ts';
import { ROOT, STEPS } from '../support/getting-started.ts';
import { createSettled, namespaceForTest } from '../support/operators.ts';

const server = useApiServer('none');
let scratch: string;
let clone: string;

const npm = (cwd: string, ...args: string[]) => run('npm', args, { cwd, timeoutMs: 600_000 });

beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'spillway-package-'));
  clone = join(scratch, 'clone');
  const filter = (path: string) => !['.git', 'dist', 'node_modules'].includes(basename(path));
  await cp(ROOT, clone, { recursive: true, filter });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '--no-gpg-sign', '-m', 'All']])
    await run('git', args, { cwd: clone });
});
afterAll(() => rm(scratch, { recursive: true, force: true }));

/** With a credential plugin, which needs the one part of the official client that is bundled. */
async function pluginKubeconfig(): Promise<string> {
  const apiVersion = 'client.authentication.k8s.io/v1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: server.token } });
  const config = parse(await readFile(server.kubeconfig, 'utf8'));
  config.users[0].user = {
    exec: { apiVersion, command: 'echo', args: [credential], interactiveMode: 'Never' },
  };
  await writeFile(join(scratch, 'kubeconfig'), stringify(config), { mode: 0o600 });
  return join(scratch, 'kubeconfig');
}

async function expectWorking(bin: string, installed: string) {
  expect((await readdir(installed)).sort()).toEqual(['LICENSE', 'README.md', 'dist', 'package.json']);
  expect(await readFile(join(installed, 'dist/LICENSES.txt'), 'utf8')).toMatch(
    /^undici [\d.]+ \(MIT\)\n\nMIT/m,
  );

  const env = { PATH: bin + delimiter + process.env.PATH, KUBECONFIG: await pluginKubeconfig() };
  const program = await toolPath('kubectl');
  const plugin = (...args: string[]) => run(program, ['spillway', ...args], { cwd: scratch, env });
  expect(await plugin('--version')).toBe(`${manifest.version}\n`);
  expect(await plugin('crds', '--help')).toMatch(/^Usage: kubectl spillway crds /);
  expect(await run('spillway', ['--help'], { cwd: scratch, env })).toMatch(/^Usage: spillway /);
  await kubectl(server.kubeconfig, ['apply', '-f', '-'], { input: await plugin('crds', '--role=member') });
  await waitFor('the CRDs', () => kubectl(server.kubeconfig, ['get', 'flinkclusters']));

  const ns = await namespaceForTest(server);
  const operator = spawn('spillway', ['run', '--namespaces', ns.name], {
    cwd: scratch,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  onTestFinished(() => void operator.kill('SIGKILL'));
  await createSettled(ns, 'session');
  expect(await plugin('status', '-n', ns.name)).toContain('flinkcluster/session');
}

test('from a git URL, it is built, and nothing else is installed', async () => {
  const project = await mkdtemp(join(scratch, 'project-'));
  await npm(project, 'install', '--prefix', '.', `git+file://${clone}`);
  const modules = join(project, 'node_modules');
  expect((await readdir(modules)).filter((name) => !name.startsWith('.'))).toEqual(['spillway']);
  await expectWorking(join(modules, '.bin'), join(modules, 'spillway'));
});

test('from `npm pack`, as the page on getting started installs it, it outlives the clone', async () => {
  const { commands } = STEPS[0]!;
  // Only the tilde moves, since npm's own settings are in the real home.
  const home = join(scratch, 'home');
  await run('bash', ['-ec', commands.replaceAll('~', home)], { cwd: clone, timeoutMs: 600_000 });
  await rm(clone, { recursive: true });
  await expectWorking(join(home, '.local/bin'), join(home, '.local/lib/node_modules/spillway'));
});
