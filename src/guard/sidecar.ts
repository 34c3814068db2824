// The guard as a container beside a JobManager. Before each start of Flink, the JobManager's start script asks it
// for the state to start from, and it then holds the run's lease. The two talk through files in a shared directory:
//
//   ask-<token>       the start script wants to start Flink; whatever it started before has exited
//   answer-<token>    fields that each end in NUL, the verdict first
//   deadline-<token>  when the script must kill Flink, in hundredths of a second of uptime
//   exited            the script has seen Flink exit
//   alive-<token>     see `liveness-pipe.ts`
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { childStop, pause } from '../kube/backoff.ts';
import { messageOf } from '../kube/errors.ts';
import { startRun, refusalFor, type StartResult } from './start-run.ts';
import type { JarKeeper } from './jar-keeper.ts';
import { completedCheckpoint, takesCheckpoints } from './job-manager.ts';
import { uptime } from './lease.ts';
import { watchLivenessPipe } from './liveness-pipe.ts';
import { parentOf, under } from './location.ts';
import type { GuardResult, SidecarRequest } from './protocol.ts';
import { checkpointsOf, recordFirstCheckpoint, recordStop } from './runs.ts';
import type { Storage } from './storage/storage.ts';

const ASK_POLL_MS = 100;
const CHECKPOINT_POLL_MS = 1000;
const STORE_RETRY_MS = 1000;
/** Names the run whose first checkpoint is still to be recorded, for a sidecar that restarts. */
const WATCHED_FILE = 'watched';
/** Names the last run that this pod tried to claim. */
const CLAIMED_FILE = 'claimed';
const EXITED_FILE = 'exited';
const NO_DEADLINE = Number.MAX_SAFE_INTEGER;

interface SidecarContext {
  storage: Storage;
  request: SidecarRequest;
  exchange: string;
  restPort: number;
  /** How long to keep an ask waiting for a store that is away. */
  patienceMs: number;
  /** Set if this pod runs a jar that is downloaded. */
  jar?: Pick<JarKeeper, 'provide' | 'keep'>;
  log: (fields: object, message: string) => void;
}

/** Writes a file whole. Synchronous, because a hung volume can fill Node's thread pool. */
function publish(file: string, text: string): void {
  writeFileSync(`${file}.draft`, text);
  renameSync(`${file}.draft`, file);
}

function fieldsOf(result: GuardResult): string[] {
  if (result.type !== 'cleared') return ['refused', JSON.stringify(result)];
  const facts = Buffer.from(JSON.stringify(result.facts ?? {})).toString('base64url');
  return ['cleared', result.checkpoints, result.restoreFrom ?? '', facts];
}

class Sidecar {
  readonly #context: SidecarContext;
  readonly #stop = new AbortController();
  /**
   * Ends the present run's lease. A sidecar that restarts holds none, so its JobManager is killed and starts a new
   * run.
   */
  #lease: AbortController | undefined;
  #run: { token: string; hasDied(): boolean; isSuperseded?: boolean; takesCheckpoints?: boolean } | undefined;

  constructor(context: SidecarContext) {
    this.#context = context;
  }

  get holdsLease(): boolean {
    return this.#context.request.leaseMs !== undefined && this.#lease !== undefined;
  }

  get hasFlinkDied(): boolean {
    return this.holdsLease && this.#run?.hasDied() === true;
  }

  close(): void {
    this.#stop.abort();
  }

  /** Returns the run that has ended, if this pod had one. */
  async endRun(): Promise<string | undefined> {
    const { storage, request } = this.#context;
    this.#lease?.abort();
    this.#lease = undefined;
    this.#run = undefined;
    await Promise.all([WATCHED_FILE, EXITED_FILE].map((name) => rm(this.#path(name), { force: true })));
    const run = await readFile(this.#path(CLAIMED_FILE), 'utf8').catch(() => undefined);
    // Standbys share a run, so no one of them can say that it has stopped.
    const isShared = 'isHighlyAvailable' in request && request.isHighlyAvailable;
    if (run && request.leaseMs && !isShared) await recordStop(storage, run);
    return run;
  }

  async answerAsk(token: string, stop: AbortSignal): Promise<void> {
    const { request, patienceMs, jar, log } = this.#context;
    // A refusal shows in status, but makes the kubelet back off. So wait for a store that is away, except at a
    // first start, where bad settings are the likelier cause.
    const isPatient =
      existsSync(this.#path(CLAIMED_FILE)) || ('canFailOver' in request && request.canFailOver);
    // The jar comes before the claim, which stops the earlier run and starts the lease.
    const jarRefusal = await jar?.provide(stop);
    const giveUpAt = performance.now() + (isPatient ? patienceMs : 0);
    let started: StartResult = jarRefusal ? { result: jarRefusal } : await this.#startRun(token, stop);
    while (isStoreAway(started.result) && performance.now() < giveUpAt && !stop.aborted) {
      log({ ...started.result }, 'waiting for the store');
      await pause(STORE_RETRY_MS, stop);
      started = await this.#startRun(token, stop);
    }
    const { result, run, deleteOldRuns } = started;
    log({ ...result, run }, 'answered the JobManager');
    if (run) publish(this.#path(WATCHED_FILE), run);
    if (result.type !== 'cleared') await this.endRun().catch(() => undefined);
    publish(this.#path(`answer-${token}`), fieldsOf(result).join('\0') + '\0');
    await rm(this.#path(`ask-${token}`), { force: true });
    if (result.type === 'cleared')
      void jar
        ?.keep(this.#stop.signal)
        .catch((error: unknown) => log({ error: messageOf(error) }, 'cannot keep the jar'));
    void deleteOldRuns?.().catch((error: unknown) =>
      log({ error: messageOf(error) }, 'cannot delete older runs'),
    );
  }

  async noteFirstCheckpoint(): Promise<void> {
    const { storage, request, restPort } = this.#context;
    if ('isSession' in request) return;
    const run = await readFile(this.#path(WATCHED_FILE), 'utf8');
    const job = { restPort, jobId: request.jobId };
    const completed = await completedCheckpoint(job);
    if (!completed) {
      if (this.#run && request.leaseMs) this.#run.takesCheckpoints ??= await takesCheckpoints(job);
      if (this.#run?.takesCheckpoints === false) this.#setDeadline(NO_DEADLINE);
      return;
    }
    // A job may choose its own checkpoint storage. Where that is only memory, nothing will be found.
    const path = completed.external_path ?? '<';
    const directory = path.startsWith('<') ? under(checkpointsOf(run), request.jobId) : parentOf(path);
    await recordFirstCheckpoint(storage, run, directory);
    await rm(this.#path(WATCHED_FILE));
  }

  /** A job that takes no checkpoints commits nothing, and could not resume, so only a later claim stops it. */
  #setDeadline(deadline: number): void {
    const run = this.#run;
    if (!run || run.isSuperseded) return;
    run.isSuperseded = deadline === 0;
    if (run.isSuperseded) this.#context.log({}, 'a later run has claimed the store');
    const due = run.takesCheckpoints === false && !run.isSuperseded ? NO_DEADLINE : deadline;
    publish(this.#path(`deadline-${run.token}`), `${Math.floor(due / 10)}\n`);
  }

  #path(name: string): string {
    return join(this.#context.exchange, name);
  }

  async #startRun(token: string, stop: AbortSignal): Promise<StartResult> {
    const { storage, request } = this.#context;
    // A pod that is deleted while it waits for an earlier run must not leave a claim for the next to wait for.
    const giveUp = (): void => this.#lease?.abort();
    stop.addEventListener('abort', giveUp);
    try {
      const previous = await this.endRun();
      this.#lease = childStop(this.#stop.signal);
      this.#run = { token, hasDied: watchLivenessPipe(this.#path(`alive-${token}`)) };
      return await startRun(storage, request, {
        clock: uptime,
        stop: this.#lease.signal,
        previous,
        onClaiming: (run) => publish(this.#path(CLAIMED_FILE), run),
        setDeadline: (deadline) => this.#setDeadline(deadline),
      });
    } catch (error) {
      return { result: refusalFor(error) };
    } finally {
      stop.removeEventListener('abort', giveUp);
    }
  }
}

const isStoreAway = (result: GuardResult): boolean =>
  result.type === 'refused' && result.reason === 'StoreUnreachable';

/**
 * The sidecar's main loop. After `stop` it goes on for as long as the JobManager needs the lease, as for a final
 * savepoint.
 */
export async function runSidecar(context: SidecarContext, stop: AbortSignal): Promise<void> {
  const sidecar = new Sidecar(context);
  for (let notedAt = 0; !stop.aborted || sidecar.holdsLease; await pause(ASK_POLL_MS, undefined)) {
    const names = await readdir(context.exchange);
    const ask = names.find((name) => name.startsWith('ask-'));
    if (names.includes(EXITED_FILE) || sidecar.hasFlinkDied || (ask && stop.aborted)) {
      context.log({}, 'the JobManager has exited');
      // Without the record, the next run waits for the lease to run out.
      await sidecar.endRun().catch(() => undefined);
    } else if (ask) {
      await sidecar.answerAsk(ask.slice('ask-'.length), stop);
    } else if (names.includes(WATCHED_FILE) && performance.now() - notedAt >= CHECKPOINT_POLL_MS) {
      // Flink is silent while it starts, and the next try is a second away.
      await sidecar.noteFirstCheckpoint().catch(() => undefined);
      notedAt = performance.now();
    }
  }
  sidecar.close();
}
