import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

interface CommandOptions {
  input?: string;
  timeoutMs?: number;
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
}

const defaultTimeoutMs = 120_000;
const reportedCharacters = 4000;

/** Runs a program to its end and returns its stdout. A failure's message holds its stderr. */
export function run(program: string, args: string[], options: CommandOptions = {}): Promise<string> {
  const { input, timeoutMs = defaultTimeoutMs, cwd, env } = options;
  const commandLine = [program, ...args].join(' ');
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
    let stdout = '';
    let stderr = '';
    const fail = (problem: string, cause?: unknown): void => {
      clearTimeout(deadline);
      const said = (stderr.trim() || stdout.trim()).slice(-reportedCharacters);
      reject(new Error(`${commandLine} ${problem}${said ? `: ${said}` : ''}`, { cause }));
    };
    const deadline = setTimeout(() => {
      child.kill('SIGKILL');
      // A grandchild may hold the pipes open, and would keep this process alive.
      child.stdout.destroy();
      child.stderr.destroy();
      fail(`did not finish in ${timeoutMs} ms`);
    }, timeoutMs);

    child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
    child.on('error', (error) => fail(`could not start (${error.message})`, error));
    child.on('close', (code, signal) => {
      if (code !== 0) return fail(`ended with ${signal ?? `status ${code}`}`);
      clearTimeout(deadline);
      resolve(stdout);
    });
    // A program may exit without reading its input; its exit status then says what went wrong.
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** Where a program is on the PATH, if anywhere. */
export function findProgram(name: string, searchPath = process.env.PATH ?? ''): string | undefined {
  return searchPath
    .split(delimiter)
    .filter((directory) => directory !== '')
    .map((directory) => join(directory, name))
    .find((path) => existsSync(path));
}
