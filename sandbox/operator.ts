// Runs the built `spillway` command for tests, benchmarks and the demo.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { run } from './command.ts';
import { kubectl } from './kubectl.ts';
import { waitFor } from './wait.ts';

/** The bundle that `make build` writes. */
export const CLI = fileURLToPath(new URL('../dist/spillway.js', import.meta.url));

export type LogLine = Record<string, unknown> & { level: string; msg: string };

export interface Operator {
  pid: number;
  log: LogLine[];
  /** The exit code, or null after a signal that it did not handle. */
  exited: Promise<number | null>;
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export interface OperatorOptions {
  flags?: string[];
  /** Another Node.js than this one. */
  node?: string;
  nodeFlags?: string[];
  /** Another build of Spillway than this checkout's. */
  cli?: string;
  onLog?: (line: LogLine) => void;
}

export async function installCrds(kubeconfig: string, role: 'member' | 'hub' = 'member'): Promise<void> {
  await run(process.execPath, [CLI, 'install-crds', '--role', role, '--kubeconfig', kubeconfig]);
  const kinds = role === 'hub' ? 'flinkclusters,flinkjobs,karmada-io' : 'flinkclusters,flinkjobs';
  await waitFor('the CRDs to be served', () => kubectl(kubeconfig, ['get', kinds]));
}

function readLine(text: string): LogLine {
  try {
    return JSON.parse(text) as LogLine;
  } catch {
    return { level: 'raw', msg: text };
  }
}

/** Runs the built operator as a child process, outside the cluster. */
export function startOperator(
  kubeconfig: string,
  { flags = [], node = process.execPath, nodeFlags = [], cli = CLI, onLog }: OperatorOptions = {},
): Operator {
  const child = spawn(node, [...nodeFlags, cli, 'run', '--kubeconfig', kubeconfig, ...flags], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const log: LogLine[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (text) => {
      const line = readLine(text);
      log.push(line);
      onLog?.(line);
    });
  }
  const kill = (): boolean => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'close').then(([code]) => {
    process.off('exit', kill);
    return code as number | null;
  });
  return {
    pid: child.pid ?? 0,
    log,
    exited,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}
