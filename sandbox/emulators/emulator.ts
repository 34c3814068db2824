// What the emulators of GCS, Azure and HDFS share: how one is started, and how Flink reaches it.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Daemon, startDaemon } from '../daemon.ts';
import type { StorePlugin } from '../images/flink-stores.ts';
import type { Progress } from '../progress.ts';
import { waitFor } from '../wait.ts';

export interface EmulatorOptions {
  /** The address that clients dial, if they come through a relay. The server listens on loopback regardless. */
  host?: string;
  progress?: Progress;
}

/** All that Flink, or a guard, needs to reach a store. */
export interface StoreAccess {
  /** A location that exists and is empty, with no slash at its end. */
  root: string;
  properties: Record<string, string>;
  env: Record<string, string>;
  /** Without a plugin, Hadoop's client must be on the class path. */
  plugin?: StorePlugin;
  /** A name that must resolve to the host, and the file that says so for Java's `jdk.net.hosts.file`. */
  alias?: { name: string; hostsFile: string };
  /** Every port that clients dial. */
  ports: number[];
}

export interface Emulator extends StoreAccess {
  stop(): Promise<void>;
}

interface Workspace {
  directory: string;
  /** Starts a server, and waits until the probe returns something. */
  serve: (name: string, command: string[], isReady: () => Promise<unknown>) => Promise<void>;
}

const startTimeoutMs = 180_000;

/** Gives `start` a directory and servers that last until `stop`, or until it fails. */
export async function startEmulator(
  start: (workspace: Workspace) => Promise<StoreAccess>,
): Promise<Emulator> {
  const directory = await mkdtemp(join(tmpdir(), 'spillway-emulator-'));
  const daemons: Daemon[] = [];
  const stop = async (): Promise<void> => {
    await Promise.all(daemons.map((daemon) => daemon.kill()));
    await rm(directory, { recursive: true, force: true });
  };
  const serve: Workspace['serve'] = async (name, command, isReady) => {
    daemons.push(startDaemon(name, command, directory));
    const probe = (): Promise<unknown> => {
      for (const daemon of daemons) daemon.assertRunning();
      return isReady();
    };
    await waitFor(`${name} to be ready`, probe, { timeoutMs: startTimeoutMs });
  };
  try {
    return { ...(await start({ directory, serve })), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Calls a server on loopback. Any status but success, or one that is tolerated, is an error. */
export async function call(
  port: number,
  path: string,
  init: RequestInit = {},
  tolerated?: number,
): Promise<string> {
  const response = await fetch(`http://127.0.0.1:${port}${path}`, {
    ...init,
    signal: AbortSignal.timeout(10_000),
  });
  const text = await response.text();
  if (response.ok || response.status === tolerated) return text;
  throw new Error(`${path} answered ${response.status}: ${text}`);
}
