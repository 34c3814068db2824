// The guard's part in keeping jars. An init container cannot do it, since some stores are reached through
// a container that starts only with the guard.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { keepJar, removeOtherJars } from '../jars/kept-jars.ts';
import type { PodJar } from '../jars/pod-jar.ts';
import { JarProblem } from '../jars/problem.ts';
import { pause } from '../kube/backoff.ts';
import { messageOf } from '../kube/errors.ts';
import { jarFolderIn } from './jar-folder.ts';
import { digestFileOf, readJarInstruction, readJarSource, type OwnJar } from './jar-instruction.ts';
import { serveJars } from './jar-server.ts';
import type { Refused } from './protocol.ts';
import type { Storage } from './storage/storage.ts';

const RETRY_MS = 60_000;

type Log = (fields: object, message: string) => void;

/** Fetches and keeps the jar of a pod that runs the jar itself. */
export class JarKeeper {
  readonly #storage: Storage;
  readonly #instruction: OwnJar;
  readonly #source: Pick<PodJar, 'address' | 'headers'>;
  readonly #log: Log;
  #isKept = false;
  #hasBegun = false;

  constructor(storage: Storage, instruction: OwnJar, env: NodeJS.ProcessEnv, log: Log) {
    this.#storage = storage;
    this.#instruction = instruction;
    this.#source = readJarSource(env);
    this.#log = log;
  }

  /** Puts the jar in place, or says why the job cannot start. */
  async provide(signal?: AbortSignal): Promise<Refused | undefined> {
    const { store, file, pullSecret, policy } = this.#instruction;
    if (existsSync(file)) return undefined;
    const { obtainJar } = await import('../jars/pod-jar.ts');
    const jar = {
      ...this.#source,
      file,
      pullSecret,
      policy: { ...policy, signal },
      digest: await this.#digest(),
    };
    try {
      this.#isKept = (await obtainJar(jar, jarFolderIn(this.#storage, store), this.#log)).isKept;
      return undefined;
    } catch (error) {
      if (!(error instanceof JarProblem)) throw error;
      this.#log({ detail: error.detail }, 'cannot fetch the jar');
      return { type: 'refused', reason: error.reason, message: error.message };
    }
  }

  /**
   * Stores the jar and deletes the others. Call it only once the run is cleared: until then they may be the running
   * job's.
   */
  async keep(stop: AbortSignal): Promise<void> {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    const { store, file, stable } = this.#instruction;
    const folder = jarFolderIn(this.#storage, store);
    const logFailure = (what: string) => (error: unknown) => this.#log({ error: messageOf(error) }, what);
    const digest = await this.#digest();
    // The deletion is not tried again, as a later launch may have kept its own jar by then.
    await removeOtherJars(folder, [digest, stable]).catch(logFailure('cannot delete older jars'));
    while (!this.#isKept && !stop.aborted) {
      try {
        await keepJar(folder, digest, file);
        this.#isKept = true;
        this.#log({ digest }, 'kept the jar');
      } catch (error) {
        logFailure('cannot keep the jar')(error);
        await pause(RETRY_MS, stop);
      }
    }
  }

  async #digest(): Promise<string> {
    return this.#instruction.digest ?? readFile(digestFileOf(this.#instruction.file), 'utf8');
  }
}

/**
 * Serves kept jars, or returns a keeper, as this container's variables ask. No job depends on the server, so its
 * failure is only logged.
 */
export async function setUpKeptJars(
  storage: Storage,
  env: NodeJS.ProcessEnv,
  log: Log,
): Promise<JarKeeper | undefined> {
  const instruction = readJarInstruction(env);
  if (instruction?.type === 'own') return new JarKeeper(storage, instruction, env, log);
  if (instruction?.type === 'serve')
    await serveJars(storage, instruction, log).catch((error: unknown) =>
      log({ error: messageOf(error) }, 'cannot serve kept jars'),
    );
  return undefined;
}
