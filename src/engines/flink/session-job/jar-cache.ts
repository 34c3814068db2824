// The jars that session jobs are about to run, on the operator's disk. Each resource has its own, so that
// nobody gets a jar that only another's credentials could fetch. All of it can be fetched again.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { JarPolicy, JarSource } from '../../../jars/fetch.ts';
import { keepJar, removeOtherJars, restoreJar, type JarFolder } from '../../../jars/kept-jars.ts';
import type { CachedManifest } from '../../../jars/manifest.ts';
import { JarPending, JarProblem } from '../../../jars/problem.ts';
import { backoffMs } from '../../../kube/backoff.ts';
import { messageOf } from '../../../kube/errors.ts';

export interface JarRequest {
  /** Changes whenever an earlier answer may no longer hold. */
  token: string;
  /** The jar's address, if only a pod can read it. */
  location?: string;
  /** Reads any Secret, so it is called only when the network is used. */
  source(): Promise<JarSource>;
  policy: JarPolicy;
  /** The job's kept jars, if it has a place for them. */
  kept?(): Promise<JarFolder | undefined>;
}

interface Attempt {
  token: string;
  result: string | JarProblem;
  failures: number;
  expiresAt: number;
}

interface Slot {
  attempts: Map<string, Attempt>;
  /** The locations of the requests that have failed since `takeUnread`. */
  unread: Set<string>;
  reference?: string;
  memo: CachedManifest;
  jar?: { digest: string; file: string; isKept?: boolean };
}

const NOT_KEPT =
  'The guard beside the JobManager did not take it; read its log, and let the operator reach its port spillway-jars.';
const FIRST_RETRY_MS = 2000;
const MAX_RETRY_MS = 60_000;

export class JarCache {
  readonly #slots = new Map<string, Slot>();
  #directory: string | undefined;

  /**
   * The digest of the sound jar at that address. One that is `known` to be sound is not downloaded, and with
   * `isHostOnly` its server is not asked either: only the rules for hosts are checked.
   */
  inspect(
    key: string,
    request: JarRequest,
    { known, maxAgeMs, isHostOnly }: { known?: string; maxAgeMs: number; isHostOnly?: boolean },
  ): Promise<string | JarProblem> {
    return this.#attempt(key, request, ['inspect', request.token, maxAgeMs], async (last) => {
      const source = await request.source();
      const { checkJarHost, resolveJar } = await import('../../../jars/fetch.ts');
      if (known && isHostOnly) return checkJarHost(source, request.policy).then(() => known);
      const digest =
        source.type === 'oci' ? await resolveJar(source, request.policy, this.memoOf(key)) : undefined;
      return digest && (digest === known || digest === last)
        ? digest
        : (await this.#download(key, request, source, digest)).digest;
    });
  }

  /** What that resource's jar reference last led to. */
  memoOf(key: string): CachedManifest {
    return this.#slotOf(key).memo;
  }

  /** Does nothing if the memo is already of that reference. */
  startMemo(key: string, reference: string | undefined, memo: CachedManifest): void {
    const slot = this.#slotOf(key);
    if (slot.reference !== reference) Object.assign(slot, { reference, memo });
  }

  /** The path of exactly that jar. */
  async take(key: string, request: JarRequest, digest: string): Promise<string | JarProblem> {
    const { jar } = this.#slotOf(key);
    if (jar?.digest === digest) return jar.file;
    return this.#attempt(key, request, ['take', request.token + digest, 0], async () => {
      const folder = await request.kept?.().catch(() => undefined);
      return (await this.#obtain(key, request, digest, folder)).file;
    });
  }

  /**
   * Keeps this jar in the job's store, and removes every other but the `stable` one. False if there is no place
   * for it.
   */
  async keep(
    key: string,
    request: JarRequest,
    digest: string,
    stable?: string,
  ): Promise<boolean | JarProblem> {
    const outcome = await this.#attempt(
      key,
      request,
      ['keep', request.token + digest, Infinity],
      async () => {
        try {
          const folder = await request.kept?.();
          if (!folder) return '';
          await removeOtherJars(folder, [digest, stable]);
          const { jar } = this.#slotOf(key);
          const { file, isKept } =
            jar?.digest === digest ? jar : await this.#obtain(key, request, digest, folder);
          if (!isKept) await keepJar(folder, digest, file);
          return digest;
        } catch (error) {
          throw error instanceof JarProblem
            ? error
            : new JarProblem('JarUnreachable', NOT_KEPT, messageOf(error));
        }
      },
    );
    return typeof outcome === 'string' ? outcome === digest : outcome;
  }

  /** The locations that were asked for in vain since the last call. Each needs a pod that reads it. */
  takeUnread(key: string): string[] {
    const { unread } = this.#slotOf(key);
    const locations = [...unread];
    unread.clear();
    return locations;
  }

  clear(key: string): void {
    const slot = this.#slots.get(key);
    if (!slot?.jar) return;
    rm(slot.jar.file, { force: true }).catch(() => undefined);
    slot.jar = undefined;
  }

  forget(key: string): void {
    this.clear(key);
    this.#slots.delete(key);
  }

  #slotOf(key: string): Slot {
    const slot = this.#slots.get(key) ?? { attempts: new Map(), unread: new Set(), memo: {} };
    this.#slots.set(key, slot);
    return slot;
  }

  async #attempt(
    key: string,
    { location }: JarRequest,
    [purpose, token, maxAgeMs]: [string, string, number],
    work: (last: Attempt['result'] | undefined) => Promise<string>,
  ): Promise<string | JarProblem> {
    const { attempts, unread } = this.#slotOf(key);
    const last = attempts.get(purpose)?.token === token ? attempts.get(purpose) : undefined;
    const isFresh = last && performance.now() < last.expiresAt;
    const result = isFresh
      ? last.result
      : await work(last?.result).catch((error: unknown) => {
          if (error instanceof JarProblem) return error;
          throw error;
        });
    if (location && result instanceof JarProblem) unread.add(location);
    if (isFresh || result instanceof JarPending) return result;
    const failures = typeof result === 'string' ? 0 : (last?.failures ?? 0) + 1;
    const lifeMs = failures > 0 ? backoffMs(failures, FIRST_RETRY_MS, MAX_RETRY_MS) : maxAgeMs;
    attempts.set(purpose, { token, result, failures, expiresAt: performance.now() + lifeMs });
    return result;
  }

  /** The kept copy comes first, since a source that hangs would hold up a recovery. */
  async #obtain(
    key: string,
    request: JarRequest,
    digest: string,
    folder?: JarFolder,
  ): Promise<Required<Slot>['jar']> {
    const file = this.#newFile();
    if (!folder || !(await restoreJar(folder, digest, file).catch(() => false)))
      return this.#download(key, request, await request.source(), digest);
    this.clear(key);
    return (this.#slotOf(key).jar = { digest, file, isKept: true });
  }

  #newFile(): string {
    return join(this.#openDirectory(), `${randomUUID()}.jar`);
  }

  async #download(
    key: string,
    { policy }: JarRequest,
    source: JarSource,
    wanted?: string,
  ): Promise<Required<Slot>['jar']> {
    const { fetchJar } = await import('../../../jars/fetch.ts');
    const file = this.#newFile();
    const { digest } = await fetchJar(source, policy, { file, digest: wanted });
    this.clear(key);
    return (this.#slotOf(key).jar = { digest, file });
  }

  #openDirectory(): string {
    if (this.#directory) return this.#directory;
    const directory = mkdtempSync(join(tmpdir(), 'spillway-jars-'));
    process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
    return (this.#directory = directory);
  }
}
