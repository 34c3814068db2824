// Finds the checkpoint or savepoint that a job starts from. This file reads the store, and
// `choose-restore-point.ts` decides.
import { findArchive } from './archives.ts';
import {
  chooseFromStoredState,
  chooseSource,
  sharesLineage,
  type ChosenRestorePoint,
  type StoredState,
  type RestoreSource,
} from './choose-restore-point.ts';
import { finalSavepoint, newestCheckpoint, readArchivedJob, requireWhole } from './read-checkpoints.ts';
import { folderOf, METADATA, parentOf, under } from './location.ts';
import type { JobEnded, GuardRequest, RestoreBaseline, Refused } from './protocol.ts';
import { checkpointsOf, epochOf, findPredecessor, listRuns, nameOf, storeOf, type Run } from './runs.ts';
import { withoutEntropy } from './storage/schemes.ts';
import type { Storage } from './storage/storage.ts';

async function readStoredState(
  storage: Storage,
  request: GuardRequest,
  source: RestoreSource,
): Promise<StoredState> {
  const { run, jobId } = source;
  // With create-subdir off, which a session cluster may impose, Flink makes no folder for the job.
  const checkpoint =
    (await newestCheckpoint(storage, source.checkpoints)) ??
    (run && !source.hadCheckpoints
      ? await newestCheckpoint(storage, checkpointsOf(run.directory))
      : undefined);
  const archive = run && (await findArchive(storage, storeOf(run.directory), run));
  const end = archive ? await readArchivedJob(storage, archive, jobId) : undefined;
  // Flink deletes a stopped job's checkpoints, so otherwise only a stop under way can have left a savepoint.
  // A stop in another cluster is never reported here, so for a hub's job look in every savepoint directory.
  const { stoppingIn } = request.origin;
  const directories = request.lineage
    ? [stoppingIn, run?.savepoints, request.savepoints]
    : [stoppingIn ?? (checkpoint ? undefined : run?.savepoints)];
  for (const directory of new Set(directories)) {
    const savepoint = directory ? await finalSavepoint(storage, directory, jobId) : undefined;
    if (savepoint) return { checkpoint, end, savepoint };
  }
  return { checkpoint, end };
}

/**
 * The job's last run, in this store or a former one: the checkpoint directory may have changed while the job was
 * lost.
 */
export async function findLastRun(
  storage: Storage,
  request: GuardRequest,
  runs: string[],
): Promise<Run | undefined> {
  let last = await findPredecessor(storage, runs);
  for (const store of request.origin.stores ?? []) {
    const other = await findPredecessor(storage, await listRuns(storage, store));
    if (!other || !sharesLineage(request, other)) continue;
    const epochs =
      last && sharesLineage(request, last) ? epochOf(other.directory) - epochOf(last.directory) : 1;
    if (
      epochs > 0 ||
      (epochs === 0 && other.uid === request.uid && (last?.uid !== request.uid || other.launch > last.launch))
    )
      last = other;
  }
  return last;
}

/** Refuses a store other than the one that the job's last copy used, since a claim here would not stop that copy. */
export function checkStore(
  store: string,
  runs: string[],
  last: NonNullable<RestoreBaseline['inherited']>,
): Refused | undefined {
  const { run, hasRun, store: usedStore = store } = last;
  const names = runs.map(nameOf);
  // A run is deleted once later ones have made state. Under another address, later names prove nothing.
  const isThere = names.some((name) => name === run || (usedStore === store && name > (run ?? '')));
  if (isThere || !(run || hasRun)) return undefined;
  const missing = run ? `the job's last run, ${run}` : 'any run of the job';
  const elsewhere = usedStore && usedStore !== store ? `, which is in ${usedStore}` : '';
  return {
    type: 'refused',
    reason: 'StoreDiffers',
    message: `As this cluster sees it, ${store} does not hold ${missing}${elsewhere}`,
  };
}

/** The checkpoint that replaced a missing one. An unfenced JobManager may have run on, and committed later output. */
async function checkpointAfter(storage: Storage, missing: string): Promise<string | undefined> {
  const id = /\/chk-(\d+)$/.exec(folderOf(missing))?.[1];
  const newest = id ? await newestCheckpoint(storage, parentOf(missing)) : undefined;
  if (!newest || newest.id <= Number(id)) return undefined;
  await requireWhole(storage, newest.path);
  return newest.path;
}

export async function findRestorePoint(
  storage: Storage,
  request: GuardRequest,
  last: Run | undefined,
): Promise<ChosenRestorePoint | JobEnded | Refused> {
  const source = chooseSource(request, last);
  const stored = source.type === 'source' ? await readStoredState(storage, request, source) : {};
  const choice = source.type === 'source' ? chooseFromStoredState(request, source, stored) : source;
  if (choice.type !== 'chosen' || !choice.path || !storage.reaches(choice.path)) return choice;
  if (choice.path === stored.checkpoint?.path) await requireWhole(storage, choice.path);
  // The Presto S3 plugin can take a folder for a file, so Flink is given the metadata file itself.
  const path = withoutEntropy(under(folderOf(choice.path), METADATA), {
    's3.entropy.key': request.entropyKey ?? '',
  });
  if ((await storage.size(path)) !== undefined) return { ...choice, path };
  const isNamed = source.type !== 'source' && request.origin.type !== 'Handover';
  const successor = isNamed ? undefined : await checkpointAfter(storage, path);
  if (successor) return { ...choice, path: under(successor, METADATA) };
  return {
    type: 'refused',
    reason: 'StateMissing',
    message: `The state to start from, ${path}, does not exist`,
  };
}
