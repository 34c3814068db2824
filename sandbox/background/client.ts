// How `make sandbox` and `make sandbox-down` find, start and call the background process in owner.ts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { cacheDirectory } from '../cache.ts';
import type { Progress } from '../progress.ts';
import { waitFor } from '../wait.ts';
import { type Reply, type Request, socketName, type BackgroundCluster } from './protocol.ts';

// The owner reports progress every few seconds, except while it stops.
const silenceLimitMs = 5 * 60_000;

/** A connection to the process that owns the background sandbox, if there is one. */
export async function findOwner(): Promise<Socket | undefined> {
  const original = process.cwd();
  try {
    process.chdir(cacheDirectory());
    const socket = connect(socketName);
    process.chdir(original);
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return undefined;
    throw error;
  }
}

export function startOwner(): Promise<Socket> {
  const cache = cacheDirectory();
  mkdirSync(cache, { recursive: true });
  const owner = ['--import', import.meta.resolve('tsx'), fileURLToPath(new URL('owner.ts', import.meta.url))];
  // If two owners start together, the one without the lock gives up, and both clients reach the other.
  spawn('flock', ['--wait', '5', '--no-fork', cache, process.execPath, ...owner], {
    cwd: cache,
    env: { ...process.env, SPILLWAY_CACHE: cache },
    detached: true,
    stdio: 'ignore',
  }).unref();
  return waitFor("the sandbox's background process", findOwner, { intervalMs: 50 });
}

export async function ask(owner: Socket, request: Request, progress: Progress): Promise<BackgroundCluster[]> {
  owner.setTimeout(silenceLimitMs, () => owner.destroy(new Error('The sandbox has stopped answering.')));
  owner.write(`${JSON.stringify(request)}\n`);
  try {
    for await (const line of createInterface({ input: owner })) {
      const reply = JSON.parse(line) as Reply;
      if (reply.type === 'done') return reply.clusters;
      if (reply.type === 'failed') throw new Error(reply.message);
      progress(reply.line);
    }
    throw new Error("The sandbox's background process ended without an answer.");
  } finally {
    owner.destroy();
  }
}
