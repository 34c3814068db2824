// Measures an operator from its start until it has nothing left to write.
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startOperator, type Operator } from '../sandbox/operator.ts';
import { toolPath } from '../sandbox/tools.ts';
import { waitFor } from '../sandbox/wait.ts';
import type { Metadata } from '../src/schema/object.ts';
import { createClusters, startRig, timeUntilWritten, type Rig } from './rig.ts';
import { processUsage, serverUsage } from './usage.ts';

/** How long nothing must be written for things to count as settled. */
const QUIET_MS = 3000;

export interface Startup {
  seconds: number;
  /** Until settled, so with the Events that trail the clock. */
  writes: number;
  cpuSeconds: number;
  serverCpuSeconds: number;
  idleMib: number;
  loadedMib: number;
  peakMib: number;
}

export interface Settled {
  rig: Rig;
  clusters: Metadata[];
  startup: Startup;
  /** Stops the operator, if one runs, and starts another. */
  relaunch(): Promise<{ operator: Operator; startedAt: number }>;
  stop(): Promise<void>;
}

/** Resolves once the operator is ready and has no pass left to make. */
export async function untilIdle({ log }: Operator): Promise<void> {
  const get = async (path: string): Promise<Response> => {
    const address = log.find(({ msg }) => msg === 'listening')?.address as AddressInfo | undefined;
    if (!address) throw new Error('it is not listening yet');
    return fetch(`http://127.0.0.1:${address.port}${path}`, { signal: AbortSignal.timeout(10_000) });
  };
  const isIdle = async (): Promise<boolean> =>
    (await (await get('/readyz')).text()) === 'ok\n' &&
    !/^spillway_queue_depth\S* [1-9]/m.test(await (await get('/metrics')).text());
  await waitFor('the operator to be idle', isIdle, { intervalMs: 100, timeoutMs: 600_000 });
}

export async function untilExit({ exited, log }: Operator): Promise<never> {
  throw new Error(`The operator exited with ${await exited}: ${log.at(-1)?.msg}`);
}

/** The API server's count of writes, once it has stopped rising. */
export async function settledWrites({ client }: Pick<Rig, 'client'>): Promise<number> {
  for (let { writes } = await serverUsage(client); ;) {
    await sleep(QUIET_MS);
    const earlier = writes;
    ({ writes } = await serverUsage(client));
    if (writes === earlier) return writes;
  }
}

/** Starts the bundled operator over that many new session clusters, and measures it on the way. */
export async function settle(count: number, flags: string[] = []): Promise<Settled> {
  const node = await toolPath('node');
  const rig = await startRig();
  let current: Operator | undefined;
  // With the listener on, as in a pod.
  const launch = (): Operator =>
    (current = startOperator(rig.server.kubeconfig, { node, flags: ['--http-port', '0', ...flags] }));
  const relaunch: Settled['relaunch'] = async () => {
    await current?.stop();
    return { startedAt: performance.now(), operator: launch() };
  };
  const stop = async (): Promise<void> => {
    await current?.stop();
    await rig.stop();
  };

  try {
    const idle = launch();
    await untilIdle(idle);
    await sleep(QUIET_MS);
    const idleMib = processUsage(idle.pid).residentMib;
    await idle.stop();

    const clusters = await createClusters(rig.client, count);
    const before = await serverUsage(rig.client);
    const { seconds, verify } = await timeUntilWritten(rig, count, () => untilExit(launch()));
    const pid = current?.pid ?? 0;
    const { cpuSeconds } = processUsage(pid);
    const serverCpuSeconds = (await serverUsage(rig.client)).cpuSeconds - before.cpuSeconds;
    const writes = (await settledWrites(rig)) - before.writes;
    const { residentMib: loadedMib, peakMib } = processUsage(pid);
    await verify();
    const startup = { seconds, writes, cpuSeconds, serverCpuSeconds, idleMib, loadedMib, peakMib };
    return { rig, clusters, startup, relaunch, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
