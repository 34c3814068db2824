import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StopWaiting } from './wait.ts';

export interface Daemon {
  pid: number;
  /** Throws, with the end of the log, if the program has exited. */
  assertRunning(): void;
  kill(): Promise<void>;
}

// The program's stdin is a pipe from this process. However this process ends, the pipe closes, and a
// watcher kills the program's process group, which holds only the two of them and their children.
const tether = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" 3<&- </dev/null';

/** The caller's settings for Go's garbage collector, which the tests relax and the benchmarks do not. */
export const goSettings = (): NodeJS.ProcessEnv => ({
  GOGC: process.env.GOGC,
  GOMEMLIMIT: process.env.GOMEMLIMIT,
});

/** Starts a long-running program that cannot outlive this process. It logs to `<directory>/<name>.log`. */
export function startDaemon(name: string, command: string[], directory: string): Daemon {
  const logPath = join(directory, `${name}.log`);
  const log = openSync(logPath, 'a');
  const child = spawn('/bin/sh', ['-c', tether, name, ...command], {
    cwd: directory,
    // The daemon must not get the caller's proxy settings and credentials.
    env: { PATH: process.env.PATH, HOME: directory, ...goSettings() },
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  const { pid } = child;
  let running = true;
  const exited = new Promise<void>((resolve) => {
    const ended = (): void => {
      running = false;
      resolve();
    };
    child.on('exit', ended).on('error', ended);
  });
  if (pid === undefined) throw new Error(`Could not start a process for ${name}`);
  return {
    pid,
    assertRunning() {
      if (!running) throw new StopWaiting(`${name} exited:\n${readFileSync(logPath, 'utf8').slice(-3000)}`);
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
