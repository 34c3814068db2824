// Starts isolate.sh with the supervisor inside it, and sends the supervisor its requests.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { goSettings } from '../daemon.ts';
import type { ClusterRequest, ClusterReport, Fault, Programs } from '../inside/protocol.ts';
import { waitFor } from '../wait.ts';
import { systemPath } from './debian.ts';

/** The host's handle on the namespaces in which the clusters run. */
export interface SandboxProcess {
  startCluster(number: number, programs: Programs): Promise<{ name: string; directory: string }>;
  inflict(name: string, fault: Fault): Promise<void>;
  openOutlet(port: number): Promise<void>;
  stop(): Promise<void>;
}

// The path is short, since it holds Unix sockets; and on disk, since it holds unpacked images.
const runDirectoryPrefix = '/var/tmp/spillway-sandbox-';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/**
 * The supervisor inside exits when its channel to this process closes, which the kernel sees to however this
 * process ends. isolate.sh has a session of its own, so that Ctrl-C cannot interrupt its cleaning.
 */
export function startSandboxProcess(): SandboxProcess {
  const runDirectory = runDirectoryPrefix + randomBytes(5).toString('hex');
  const supervisor = [process.execPath, '--import', 'tsx', here('../inside/supervisor.ts')];
  const sandboxProcess = spawn('/bin/sh', [here('isolate.sh'), runDirectory, ...supervisor], {
    cwd: here('.'),
    env: { PATH: systemPath, ...goSettings() },
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let complaints = '';
  sandboxProcess.stderr?.setEncoding('utf8').on('data', (text: string) => (complaints += text));
  sandboxProcess.on('error', (error) => (complaints += error.message));
  const reports = new Map<string, ClusterReport>();
  sandboxProcess.on('message', (report: ClusterReport) => reports.set(report.id, report));
  const ended = (): boolean => sandboxProcess.exitCode !== null || sandboxProcess.signalCode !== null;

  async function completion(id: string, what: string): Promise<void> {
    const { failure } = await waitFor<ClusterReport>(
      `the sandbox to ${what}`,
      () => reports.get(id) ?? (ended() && { id, failure: `the sandbox ended: ${complaints}` }),
      { timeoutMs: 10 * 60_000, intervalMs: 50 },
    );
    if (failure) throw new Error(`Could not ${what}: ${failure}`);
  }

  return {
    async startCluster(number, programs) {
      const name = `cluster${number}`;
      const directory = `${runDirectory}/${name}`;
      await sendWithListener(sandboxProcess, { name, number, directory, programs });
      await completion(name, `start ${name}`);
      return { name, directory };
    },
    inflict(name, fault) {
      const id = randomBytes(4).toString('hex');
      sandboxProcess.send({ id, name, fault });
      return completion(id, `${fault} ${name}`);
    },
    openOutlet(port) {
      const id = randomBytes(4).toString('hex');
      sandboxProcess.send({ id, port });
      return completion(id, `open port ${port} of the outlet`);
    },
    async stop() {
      if (sandboxProcess.connected) sandboxProcess.disconnect();
      await waitFor('the sandbox to end', ended, { timeoutMs: 180_000, intervalMs: 50 });
      if (sandboxProcess.exitCode !== 0) {
        throw new Error(`${runDirectory} is left for the next sandbox to remove: ${complaints}`);
      }
    },
  };
}

/** A socket stays in the network namespace where it was made, so this one is the only way in. */
async function sendWithListener(sandboxProcess: ChildProcess, request: ClusterRequest): Promise<void> {
  const listener = createServer().listen(0, '127.0.0.1').unref();
  await once(listener, 'listening');
  sandboxProcess.send(request, listener, () => listener.close());
}
