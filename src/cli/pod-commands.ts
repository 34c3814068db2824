// What Spillway's image does inside a job's pods. Results go to the container's termination message.
import { writeFile } from 'node:fs/promises';
import { startRun, refusalFor } from '../guard/start-run.ts';
import { setUpKeptJars } from '../guard/jar-keeper.ts';
import { serveStoredJar } from '../guard/jar-reader.ts';
import { openPodStore, runInHelperJob } from '../guard/pod-store.ts';
import { probe, type ProbeRequest } from '../guard/probe.ts';
import {
  EXCHANGE_DIRECTORY,
  GUARD_REQUEST_VARIABLE,
  REFUSED_EXIT_CODE,
  type SidecarRequest,
} from '../guard/protocol.ts';
import { runSidecar } from '../guard/sidecar.ts';
import type { JarPolicy } from '../jars/fetch.ts';
import { JarProblem } from '../jars/problem.ts';
import { messageOf } from '../kube/errors.ts';

const TERMINATION_LOG = '/dev/termination-log';
const STORE_PATIENCE_MS = 60_000;

/** A logger of its own, since every job has a guard, and each would otherwise load pino for a few lines. */
function log(fields: object, msg: string): void {
  console.log(JSON.stringify({ level: 'info', time: new Date().toISOString(), ...fields, msg }));
}

async function writeResult(result: object): Promise<void> {
  log(result, 'finished');
  await writeFile(TERMINATION_LOG, JSON.stringify(result));
}

const readRequest = (): SidecarRequest =>
  JSON.parse(process.env[GUARD_REQUEST_VARIABLE] ?? '') as SidecarRequest;

export async function guardJobManager(conf: string, restPort: number, stop: AbortSignal): Promise<void> {
  const request = readRequest();
  const { store, leaseMs } = request;
  const { storage, bridge } = await openPodStore({ conf, store, leaseMs, log, stop });
  const patienceMs = request.leaseMs ? STORE_PATIENCE_MS : 0;
  const jar = await setUpKeptJars(storage, process.env, log);
  await runSidecar({ storage, request, exchange: EXCHANGE_DIRECTORY, restPort, patienceMs, jar, log }, stop);
  bridge?.close();
}

/** Returns the exit code. A refusal exits with an error, so that the kubelet runs the guard again. */
export async function guardSubmission(conf: string): Promise<number> {
  const request = readRequest();
  const { isDone, report } = await runInHelperJob({ conf, store: request.store, log }, async (storage) => {
    const { result, deleteOldRuns } = await startRun(storage, request);
    await deleteOldRuns?.().catch((error: unknown) =>
      log({ error: messageOf(error) }, 'cannot delete older runs'),
    );
    return { isDone: result.type !== 'refused', report: result };
  });
  if (report) await writeResult(report);
  return isDone ? 0 : REFUSED_EXIT_CODE;
}

/** Returns the exit code. */
export async function probeStore(conf: string, request: ProbeRequest): Promise<number> {
  const store = request.store ?? request.state ?? '';
  const { isDone, report } = await runInHelperJob({ conf, store, log }, async (storage) => {
    const jar = await setUpKeptJars(storage, process.env, log);
    const refusal = (await probe(storage, request)) ?? (await jar?.provide());
    return { isDone: !refusal, report: refusal };
  }).catch((error: unknown) => ({ isDone: false, report: refusalFor(error) }));
  if (report) await writeResult(report);
  return isDone ? 0 : 1;
}

/** Serves until the operator deletes the pod. */
export async function shareStoredJar(conf: string, jar: string, key: string): Promise<void> {
  const { storage } = await openPodStore({ conf, store: jar, log });
  await serveStoredJar(storage, jar, key);
}

/** Returns the exit code. */
export async function fetchJobJar(file: string, policy: JarPolicy, pullSecret: string): Promise<number> {
  try {
    const { fetchForPod } = await import('../guard/jar-fetcher.ts');
    await writeResult({ digest: await fetchForPod({ file, policy, pullSecret }, process.env, log) });
    return 0;
  } catch (error) {
    if (!(error instanceof JarProblem)) throw error;
    log({ detail: error.detail }, 'cannot fetch the jar');
    await writeResult({ reason: error.reason, message: error.message });
    return 1;
  }
}
