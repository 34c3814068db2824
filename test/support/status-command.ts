// Running `status` and `dashboard` as a user does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { CLI } from '../../sandbox/operator.ts';
import { StopWaiting, waitFor } from '../../sandbox/wait.ts';

/** Starts a program that ends with the test. */
export function startProgram(program: string, args: string[], env: object = {}) {
  const child = spawn(program, args, { env: { ...process.env, NO_COLOR: '', ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  let hasEnded = false;
  const ended = once(child, 'close').then(([code]) => {
    hasEnded = true;
    return { code, ...output };
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const says = (pattern: RegExp, stream: keyof typeof output = 'stdout') =>
    waitFor(`${stream} to match ${pattern}`, () => {
      const match = pattern.exec(output[stream]);
      if (match) return match;
      throw new (hasEnded ? StopWaiting : Error)(JSON.stringify(output));
    });
  return { child, output, ended, says };
}

export const startCli = (...args: string[]) => startProgram(process.execPath, [CLI, ...args]);

export const status = (kubeconfig: string, ...args: string[]) =>
  startCli('status', '--kubeconfig', kubeconfig, ...args).ended;

export async function report(kubeconfig: string, ...args: string[]) {
  const { code, stdout, stderr } = await status(kubeconfig, '-o', 'json', ...args);
  if (code !== 0) throw new Error(`status ended with ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

/** One kubeconfig with a context for each of these, of which the first is current. */
export async function mergedKubeconfig(
  contexts: Record<
    string,
    string | { kubeconfig: string; token?: string; namespace?: string; server?: string }
  >,
) {
  const config: any = { clusters: [], users: [], contexts: [], 'current-context': Object.keys(contexts)[0] };
  for (const [name, given] of Object.entries(contexts)) {
    const { kubeconfig, token, namespace, server } =
      typeof given === 'string' ? ({ kubeconfig: given } as any) : given;
    const { clusters, users } = parse(await readFile(kubeconfig, 'utf8'));
    config.clusters.push({ name, cluster: { ...clusters[0].cluster, ...(server && { server }) } });
    config.users.push({ name, user: token ? { token } : users[0].user });
    config.contexts.push({ name, context: { cluster: name, user: name, namespace } });
  }
  const directory = await mkdtemp(join(tmpdir(), 'spillway-contexts-'));
  onTestFinished(() => rm(directory, { recursive: true, force: true }));
  await writeFile(join(directory, 'config'), stringify(config), { mode: 0o600 });
  return join(directory, 'config');
}
