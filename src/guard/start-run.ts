// The guard's main steps, taken before each start of a Flink job. A run is one such start, with a folder of its own
// in the job's checkpoint store. The guard claims the store for the run, waits until earlier runs can write no more
// checkpoints, chooses the restore point, records it, and only then lets Flink start.
import { randomBytes } from 'node:crypto';
import { messageOf } from '../kube/errors.ts';
import { removeArchive } from './archives.ts';
import type { ChosenRestorePoint } from './choose-restore-point.ts';
import { awaitLease, leaseOn, claimStore, timingOf, type SidecarHooks } from './claim.ts';
import { fenceFormerStore, findLeasedRuns, supersededBy } from './fence.ts';
import { folderOf, isWithin } from './location.ts';
import type {
  GuardResult,
  JobEnded,
  GuardRequest,
  Refused,
  SessionGuardRequest,
  SidecarRequest,
} from './protocol.ts';
import {
  checkpointsOf,
  epochOf,
  listRuns,
  nameOf,
  nextRun,
  readClaim,
  recordRestore,
  UnreadableRecord,
  type RunClaim,
  type Run,
} from './runs.ts';
import type { Storage } from './storage/storage.ts';
import { checkStore, findRestorePoint, findLastRun } from './find-restore-point.ts';

export interface StartResult {
  result: GuardResult;
  /** The run whose checkpoints the job will write, if it may launch. */
  run?: string;
  /** Deletes the runs that nothing needs any more. The launch need not wait for it. */
  deleteOldRuns?: () => Promise<void>;
}

interface RestorePlan {
  choice: ChosenRestorePoint | JobEnded | Refused;
  last: Run | undefined;
  /** The folders of the runs before this one. */
  runs: string[];
}

const randomSuffix = (): string => randomBytes(4).toString('hex');

async function removeRuns(storage: Storage, store: string, runs: string[], keptJobId: string): Promise<void> {
  for (const run of runs) {
    const claim = await readClaim(storage, run);
    if (claim?.jobId && claim.jobId !== keptJobId) await removeArchive(storage, store, claim);
    await storage.removeTree(run);
  }
}

function isOfLaunch({ uid, launch }: GuardRequest, run: Run | undefined): run is Run {
  return run?.uid === uid && run.launch === launch;
}

async function planRestore(storage: Storage, request: GuardRequest, runs: string[]): Promise<RestorePlan> {
  const last = await findLastRun(storage, request, runs);
  // A submission may be under way with this launch's first restore point, so the launch never gets another.
  if (request.isSubmitted && isOfLaunch(request, last))
    return { choice: { type: 'chosen', path: last.restoredFrom, supersedesOlderRuns: false }, last, runs };
  return { choice: await findRestorePoint(storage, request, last), last, runs };
}

/**
 * Whether another resource has taken the store from this one, which must not take it back unasked. Under a hub,
 * epochs decide that.
 */
async function hasLostStore(
  storage: Storage,
  request: GuardRequest,
  { last, runs }: RestorePlan,
): Promise<boolean> {
  if (!last || last.uid === request.uid || request.lineage) return false;
  // The other resource deletes our runs in time, and then only the baseline shows that we were here first.
  const { store, witness } = request.origin;
  if (store === request.store || (witness && isWithin(witness.directory, request.store))) return true;
  for (const run of runs.filter((each) => each < last.directory)) {
    const claim = await readClaim(storage, run);
    if (claim?.uid === request.uid) return claim.launch >= request.origin.since;
  }
  return false;
}

/** Looks for a reason to refuse first: a claim stops the running job, so a run that could not start must make none. */
async function planBeforeClaiming(
  storage: Storage,
  request: GuardRequest,
  previous?: string,
): Promise<RestorePlan> {
  const { store, origin, epoch = Infinity } = request;
  const runs = await listRuns(storage, store);
  const [highest = ''] = runs;
  const refused = (choice: Refused): RestorePlan => ({ choice, last: undefined, runs });
  // Two pods that each claimed again would stop each other for ever.
  if (previous && highest > previous) return refused(await supersededBy(storage, request, highest));
  const wrongStore = checkStore(store, runs, origin.inherited ?? {});
  if (wrongStore) return refused(wrongStore);

  const found = await planRestore(storage, request, runs);
  const { choice } = found;
  if (await hasLostStore(storage, request, found))
    return refused(await supersededBy(storage, request, highest));
  if (choice.type === 'refused' && choice.reason === 'EarlierState') return found;
  if (epoch < epochOf(highest)) return refused(await supersededBy(storage, request, highest));
  // While an earlier run is alive, its checkpoint may be missing only because it is being replaced, so the refusal
  // is put off until after the claim. A standby JobManager, though, joins its launch's run and never chooses again.
  const isJoining = request.isHighlyAvailable && isOfLaunch(request, found.last);
  const isInDoubt =
    choice.type === 'refused' && !isJoining && (await findLeasedRuns(storage, request, runs)).length > 0;
  return isInDoubt
    ? { ...found, choice: { type: 'chosen', path: undefined, supersedesOlderRuns: false } }
    : found;
}

async function clearLaunch(
  storage: Storage,
  { isSubmitted, jobId }: GuardRequest,
  { run, path, fencingMs = 0 }: { run: string; path: string | undefined; fencingMs?: number },
): Promise<StartResult> {
  // Flink finds the files beside `_metadata` only if the store calls their folder a directory.
  if (path && storage.reaches(path)) await storage.makeDirectory(folderOf(path));
  // The time is only for status, so a failure to read it must not hold up the launch.
  const time =
    path && storage.reaches(path) ? await storage.writtenAt(path).catch(() => undefined) : undefined;
  const state = { restoreFrom: path, checkpoints: checkpointsOf(run) };
  const facts = {
    run: nameOf(run),
    stateTime: time?.toISOString(),
    fencingMs: Math.round(fencingMs),
    submission: isSubmitted ? { jobId, ...state } : undefined,
  };
  return { run, result: { type: 'cleared', ...state, facts } };
}

function claimOf(request: GuardRequest, sidecar?: SidecarHooks): RunClaim {
  const { uid, launch, jobId, used, archive, clusterId, savepoints, lineage, leaseMs, isSubmitted } = request;
  const isWatched = sidecar !== undefined && !isSubmitted;
  return { uid, launch, jobId, used, archive, clusterId, savepoints, isWatched, lineage, leaseMs };
}

async function fenceFormerStores(
  storage: Storage,
  request: GuardRequest,
  sidecar?: SidecarHooks,
): Promise<void> {
  for (const store of request.formerLeaseStores ?? []) {
    await fenceFormerStore(storage, request, store, timingOf(sidecar)).catch((error: unknown) => {
      // A user whose former store is lost for good gets past this by naming the state to start from.
      if (request.origin.type !== 'Requested') throw error;
    });
  }
}

async function claimAndChoose(
  storage: Storage,
  request: GuardRequest,
  run: string,
  sidecar?: SidecarHooks,
): Promise<StartResult> {
  const { store } = request;
  const claim = claimOf(request, sidecar);
  const { earlier, fencingMs, lease } = await claimStore(storage, request, { run, claim }, sidecar);
  await fenceFormerStores(storage, request, sidecar);
  const { choice, last } = await planRestore(storage, request, earlier);
  const refusal = await awaitLease(storage, request, lease, sidecar);
  if (refusal) return { result: refusal };
  if (choice.type !== 'chosen') return { result: choice };
  const { path } = choice;
  if (request.isSubmitted && isOfLaunch(request, last)) {
    // The job was submitted in the launch's first run. This run, and any in between, only held a lease.
    const spent = earlier.filter((each) => each > last.directory);
    const started = await clearLaunch(storage, request, { run: last.directory, path, fencingMs });
    return { ...started, deleteOldRuns: () => removeRuns(storage, store, spent, last.jobId) };
  }
  await storage.makeDirectory(checkpointsOf(run));
  await recordRestore(storage, run, choice.path);

  const started = await clearLaunch(storage, request, { run, path, fencingMs });
  if (!choice.supersedesOlderRuns || !last || !earlier.includes(last.directory)) return started;
  const older = earlier.filter((each) => each < last.directory && !isWithin(path ?? '', each));
  return { ...started, deleteOldRuns: () => removeRuns(storage, store, older, last.jobId) };
}

/** The next run's folder. It also follows this pod's last claim, which may have been sent and not yet be listed. */
const runAfter = (
  request: SidecarRequest,
  [highest = '']: string[],
  suffix: string,
  sidecar?: SidecarHooks,
): string => nextRun(request, [highest, sidecar?.previous ?? ''].sort().reverse(), suffix);

async function startJobRun(
  storage: Storage,
  request: GuardRequest,
  sidecar?: SidecarHooks,
): Promise<StartResult> {
  const { jobId, isHighlyAvailable, leaseMs } = request;
  const { choice, last, runs } = await planBeforeClaiming(
    storage,
    request,
    leaseMs ? sidecar?.previous : undefined,
  );
  if (choice.type !== 'chosen') return { result: choice };
  // A launch is submitted once, however often its guard is retried; and standbys share their leader's run.
  if ((isHighlyAvailable || !sidecar) && isOfLaunch(request, last)) {
    const run = last.directory;
    const refusal = await awaitLease(storage, request, leaseOn(storage, request, run, sidecar), sidecar);
    return refusal ? { result: refusal } : clearLaunch(storage, request, { run, path: choice.path });
  }

  // Standbys that start together must arrive at one run.
  const suffix = isHighlyAvailable ? jobId.slice(0, 8) : randomSuffix();
  const shared = isHighlyAvailable ? runs.find((run) => run.endsWith(`-${suffix}`)) : undefined;
  return claimAndChoose(storage, request, shared ?? runAfter(request, runs, suffix, sidecar), sidecar);
}

async function startSessionRun(
  storage: Storage,
  request: SessionGuardRequest,
  sidecar?: SidecarHooks,
): Promise<StartResult> {
  const { store, uid, launch, leaseMs } = request;
  const runs = await listRuns(storage, store);
  const [highest = ''] = runs;
  if (sidecar?.previous && highest > sidecar.previous)
    return { result: await supersededBy(storage, request, highest) };
  const run = runAfter(request, runs, randomSuffix(), sidecar);
  const claim = { uid, launch, jobId: '', used: [], isWatched: false, isSession: true, leaseMs };
  const { earlier, lease } = await claimStore(storage, request, { run, claim }, sidecar);
  const result = (await awaitLease(storage, request, lease, sidecar)) ?? { type: 'cleared', checkpoints: '' };
  return { result, deleteOldRuns: () => removeRuns(storage, store, earlier, '') };
}

export function refusalFor(error: unknown): Refused {
  return error instanceof UnreadableRecord
    ? { type: 'refused', reason: 'StateUnreadable', message: error.message }
    : { type: 'refused', reason: 'StoreUnreachable', message: messageOf(error) };
}

/** Safe to repeat: a run that never launched hands the same state on to the next. */
export async function startRun(
  storage: Storage,
  request: SidecarRequest,
  sidecar?: SidecarHooks,
): Promise<StartResult> {
  try {
    return await ('isSession' in request
      ? startSessionRun(storage, request, sidecar)
      : startJobRun(storage, request, sidecar));
  } catch (error) {
    return { result: refusalFor(error) };
  }
}
