// The store as a guard's container reaches it: with Flink's configuration, and through the bridge if its pod has one.
import { aborted } from '../kube/backoff.ts';
import type { Bridge } from './bridge/bridge.ts';
import { BRIDGE_VARIABLE } from './bridge/launch.ts';
import { readFlinkProperties } from './flink-config.ts';
import { openStorage } from './storage/open.ts';
import type { Storage } from './storage/storage.ts';

const STORE_TIMEOUT_MS = 30_000;

interface PodStoreOptions {
  /** Flink's configuration directory. */
  conf: string;
  store: string;
  leaseMs?: number;
  log: (fields: object, message: string) => void;
  stop?: AbortSignal;
}

/** Returns once the bridge is up, or has failed, so that its start is no part of any lease or deadline. */
export async function openPodStore(options: PodStoreOptions): Promise<{ storage: Storage; bridge?: Bridge }> {
  const { conf, store, leaseMs = 0, log, stop = new AbortController().signal } = options;
  const { env } = process;
  const properties = await readFlinkProperties(conf, env);
  const timeoutMs = Math.max(STORE_TIMEOUT_MS, leaseMs);
  const directory = env[BRIDGE_VARIABLE];
  if (!directory) return { storage: openStorage(properties, env, { timeoutMs }) };
  const { Bridge } = await import('./bridge/bridge.ts');
  const bridge = new Bridge({ directory, properties, env, store, log });
  await Promise.race([bridge.warm(), aborted(stop)]);
  return { storage: openStorage(properties, env, { timeoutMs, bridge }), bridge };
}

interface TaskResult {
  isDone: boolean;
  /** For the container's termination message. */
  report?: object;
}

/**
 * Runs the task of a short Kubernetes Job. A task that fails is run again by the kubelet, and keeps its bridge. A task
 * that is done ends the bridge so that the Job can finish, and stores its result in case it is restarted after all.
 */
export async function runInHelperJob(
  options: PodStoreOptions,
  task: (storage: Storage) => Promise<TaskResult>,
): Promise<TaskResult> {
  const directory = process.env[BRIDGE_VARIABLE];
  const earlier = directory && (await (await import('./bridge/bridge.ts')).resultBeforeDismissal(directory));
  if (earlier) return JSON.parse(earlier) as TaskResult;
  const { storage, bridge } = await openPodStore(options);
  try {
    const result = await task(storage);
    if (result.isDone) bridge?.dismiss(JSON.stringify(result));
    return result;
  } finally {
    bridge?.close();
  }
}
