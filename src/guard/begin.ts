// Starts a run: claims it, finds the state to start from, records that, and only then clears the launch.
import { randomBytes } from 'node:crypto';
import { messageOf } from '../kube/errors.ts';
import { choosePoint, chooseSource, type Choice, type Evidence, type Trail } from './choice.ts';
import { finalSavepoint, newestCheckpoint, readEnd } from './evidence.ts';
import { folderOf, isWithin, METADATA, parentOf, under } from './location.ts';
import type { Answer, Ending, Order, Refusal } from './protocol.ts';
import {
  checkpointsOf,
  findPredecessor,
  listRuns,
  nextRun,
  readClaim,
  recordClaim,
  recordRestore,
  UnreadableRecord,
  type Run,
} from './runs.ts';
import { isReadable, withoutEntropy } from './storage/schemes.ts';
import type { Storage } from './storage/storage.ts';

export interface Beginning {
  answer: Answer;
  /** The directory of the run, if it may launch. */
  run?: string;
  /** Deletes the runs that nothing needs any more. The launch need not wait for it. */
  tidy?: () => Promise<void>;
}

async function gather(storage: Storage, { origin }: Order, trail: Trail): Promise<Evidence> {
  const { run, jobId } = trail;
  const checkpoint = await newestCheckpoint(storage, trail.checkpoints);
  const end = run?.archive ? await readEnd(storage, run.archive, jobId) : undefined;
  // Flink deletes a stopped job's checkpoints, so otherwise only a stop under way can have left a savepoint.
  const directory = origin.stoppingIn ?? (checkpoint ? undefined : run?.savepoints);
  return {
    checkpoint,
    end,
    savepoint: directory ? await finalSavepoint(storage, directory, jobId) : undefined,
  };
}

/** The checkpoint directory may have changed while the job was lost. */
async function lastRun(storage: Storage, order: Order, runs: string[]): Promise<Run | undefined> {
  let last = await findPredecessor(storage, runs);
  for (const store of order.origin.stores ?? []) {
    const other = await findPredecessor(storage, await listRuns(storage, store));
    if (other?.uid === order.uid && (last?.uid !== order.uid || other.launch > last.launch)) last = other;
  }
  return last;
}

async function choose(
  storage: Storage,
  order: Order,
  last: Run | undefined,
): Promise<Choice | Ending | Refusal> {
  const source = chooseSource(order, last);
  const choice =
    source.type === 'trail' ? choosePoint(order, source, await gather(storage, order, source)) : source;
  if (choice.type !== 'chosen' || !choice.path || !isReadable(choice.path)) return choice;
  // The Presto S3 plugin can take a folder for a file, so Flink is given the metadata file itself.
  const path = withoutEntropy(under(folderOf(choice.path), METADATA), {
    's3.entropy.key': order.entropyKey ?? '',
  });
  if ((await storage.size(path)) !== undefined) return { ...choice, path };
  return {
    type: 'refused',
    reason: 'StateMissing',
    message: `The state to start from, ${path}, does not exist`,
  };
}

async function removeRuns(storage: Storage, store: string, runs: string[], keptJobId: string): Promise<void> {
  for (const run of runs) {
    const { archive, jobId } = (await readClaim(storage, run)) ?? {};
    // A FlinkJob's archive is its session cluster's. One that a user chose is not ours to delete from.
    if (archive && jobId && jobId !== keptJobId && isWithin(archive, parentOf(parentOf(store))))
      await storage.removeTree(under(archive, jobId));
    await storage.removeTree(run);
  }
}

async function beginRun(storage: Storage, order: Order, isWatched: boolean): Promise<Beginning> {
  const { store, uid, launch, jobId, used, archive, savepoints } = order;
  const runs = await listRuns(storage, store);
  const last = await lastRun(storage, order, runs);
  const choice = await choose(storage, order, last);
  if (choice.type !== 'chosen') return { answer: choice };

  const cleared = (run: string): Beginning => ({
    run,
    answer: { type: 'cleared', restoreFrom: choice.path, checkpoints: checkpointsOf(run) },
  });
  // A launch is submitted once, however often its guard is retried; and standbys share their leader's run.
  if ((order.isHighlyAvailable || !isWatched) && last?.uid === uid && last.launch === launch)
    return cleared(last.directory);

  // Standbys that start together must arrive at one run.
  const suffix = order.isHighlyAvailable ? jobId.slice(0, 8) : randomBytes(4).toString('hex');
  const shared = order.isHighlyAvailable ? runs.find((run) => run.endsWith(`-${suffix}`)) : undefined;
  const run = shared ?? nextRun(store, runs, suffix);
  await recordClaim(storage, run, { uid, launch, jobId, used, archive, savepoints, isWatched });
  await storage.makeDirectory(checkpointsOf(run));
  await recordRestore(storage, run, choice.path);

  if (!choice.supersedesOlderRuns || !last || !runs.includes(last.directory)) return cleared(run);
  const older = runs.filter((each) => each < last.directory && !isWithin(choice.path ?? '', each));
  return { ...cleared(run), tidy: () => removeRuns(storage, store, older, last.jobId) };
}

export function refusalFor(error: unknown): Refusal {
  return error instanceof UnreadableRecord
    ? { type: 'refused', reason: 'StateUnreadable', message: error.message }
    : { type: 'refused', reason: 'StoreUnreachable', message: messageOf(error) };
}

/** Safe to repeat: a run that never launched hands the same state on to the next. */
export async function begin(storage: Storage, order: Order, isWatched: boolean): Promise<Beginning> {
  try {
    return await beginRun(storage, order, isWatched);
  } catch (error) {
    return { answer: refusalFor(error) };
  }
}
