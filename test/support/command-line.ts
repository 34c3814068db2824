import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from '../../sandbox/operator.ts';
import { toJson } from '../../src/schema/json.ts';

export interface Site {
  name: string;
  kubeconfig: string;
}

interface Options {
  input?: string;
  onProgress?: (stderr: string, child: ChildProcess) => void;
}

/** Runs the built command in that namespace, to its end. */
export async function commandIn(site: Site, args: string[], { input, onProgress }: Options = {}) {
  const child = spawn(process.execPath, [CLI, ...args, '--kubeconfig', site.kubeconfig, '-n', site.name]);
  const said = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (said.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => {
    said.stderr += text;
    onProgress?.(said.stderr, child);
  });
  child.stdin.on('error', () => undefined).end(input);
  const [code] = await once(child, 'close');
  return { code: code as number | null, ...said };
}

export const asInput = (objects: object[]) => toJson({ apiVersion: 'v1', kind: 'List', items: objects });

/** What `spillway plan` says of each of these objects. */
export async function planIn(site: Site, ...objects: object[]): Promise<any[]> {
  const { stdout, stderr } = await commandIn(site, ['plan', '-f', '-', '-o', 'json'], {
    input: asInput(objects),
  });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout).items;
}
