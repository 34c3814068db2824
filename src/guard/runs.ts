// The guard's records, described in docs/state.md. Every later release must read format 1.
//
//   <store>/runs/<epoch>-<counter>-<suffix>/claim.json             who is starting
//                                          /restore.json           from what; written before the launch
//                                          /first-checkpoint.json  where its checkpoints go
//                                          /stopped.json           it can complete no more
//                                          /checkpoints/           Flink's
import { isRecord } from '../schema/object.ts';
import { parentOf, under } from './location.ts';
import type { GuardRequest } from './protocol.ts';
import type { Storage } from './storage/storage.ts';

const FORMAT = 1;
const RUN_NAME = /^(\d{6})-(\d{9})-[0-9a-f]{8}$/;

export interface RunClaim extends Pick<
  GuardRequest,
  'uid' | 'launch' | 'jobId' | 'used' | 'archive' | 'clusterId' | 'savepoints' | 'lineage' | 'leaseMs'
> {
  /**
   * A sidecar watches this run. Its launch may have other runs, so only the sidecar's record tells whether this one
   * made a checkpoint.
   */
  isWatched: boolean;
  isSession?: boolean;
}

/** One start of a JobManager, or one submission, that got as far as choosing its state. */
export interface Run extends RunClaim {
  directory: string;
  restoredFrom?: string;
  /** Where its checkpoints go. Set once the run is known to have completed one. */
  checkpointsIn?: string;
}

export class UnreadableRecord extends Error {}

/** `shape` has the `typeof` each field that the record must have. */
async function readRecord<T>(
  storage: Storage,
  location: string,
  shape: Record<string, string> = {},
): Promise<T | undefined> {
  const bytes = await storage.read(location);
  if (!bytes) return undefined;
  let record: unknown;
  try {
    record = JSON.parse(bytes.toString());
  } catch {
    // Reported below.
  }
  if (!isRecord(record) || typeof record.format !== 'number')
    throw new UnreadableRecord(`${location} is damaged`);
  if (record.format !== FORMAT)
    throw new UnreadableRecord(`${location} has format ${record.format}, which a later Spillway wrote`);
  for (const [field, type] of Object.entries(shape))
    if (typeof record[field] !== type) throw new UnreadableRecord(`${location} is damaged`);
  return record as T;
}

function writeRecord(storage: Storage, location: string, record: object): Promise<void> {
  return storage.write(location, `${JSON.stringify({ format: FORMAT, ...record })}\n`);
}

export const checkpointsOf = (run: string): string => under(run, 'checkpoints');

/** The runs' folders, newest first. */
export async function listRuns(storage: Storage, store: string): Promise<string[]> {
  const names = (await storage.list(under(store, 'runs'))).filter((name) => RUN_NAME.test(name));
  return names
    .sort()
    .reverse()
    .map((name) => under(store, 'runs', name));
}

export const nameOf = (run: string): string => run.split('/').at(-1) ?? '';

export const storeOf = (run: string): string => parentOf(parentOf(run));

export const epochOf = (run: string): number => Number(RUN_NAME.exec(nameOf(run))?.[1] ?? 0);

/** The folder for a new run, which sorts after the highest so far unless the request's epoch is lower. */
export function nextRun(
  { store, epoch }: Pick<GuardRequest, 'store' | 'epoch'>,
  [highest = '']: string[],
  suffix: string,
): string {
  const counter = Number(RUN_NAME.exec(nameOf(highest))?.[2] ?? 0) + 1;
  const digits = (number: number, length: number): string => String(number).padStart(length, '0');
  return under(store, 'runs', `${digits(epoch ?? epochOf(highest), 6)}-${digits(counter, 9)}-${suffix}`);
}

export async function hasRecord(
  storage: Storage,
  run: string,
  record: 'claim' | 'restore' | 'stopped',
): Promise<boolean> {
  return (await storage.size(under(run, `${record}.json`))) !== undefined;
}

export function readClaim(storage: Storage, run: string): Promise<RunClaim | undefined> {
  return readRecord(storage, under(run, 'claim.json'), {
    uid: 'string',
    launch: 'number',
    jobId: 'string',
    used: 'object',
    isWatched: 'boolean',
  });
}

/** The newest run that chose its state. A run that only claimed never launched. */
export async function findPredecessor(storage: Storage, runs: string[]): Promise<Run | undefined> {
  for (const directory of runs) {
    const restore = await readRecord<{ from?: string }>(storage, under(directory, 'restore.json'));
    if (!restore) {
      if ((await storage.list(checkpointsOf(directory))).length === 0) continue;
      throw new UnreadableRecord(`${directory} has checkpoints, but no restore.json`);
    }
    const claim = await readClaim(storage, directory);
    if (!claim) throw new UnreadableRecord(`${directory} has no claim.json`);
    const first = await readRecord<{ directory: string }>(
      storage,
      under(directory, 'first-checkpoint.json'),
      { directory: 'string' },
    );
    return { ...claim, directory, restoredFrom: restore.from, checkpointsIn: first?.directory };
  }
  return undefined;
}

export function recordClaim(storage: Storage, run: string, claim: RunClaim): Promise<void> {
  return writeRecord(storage, under(run, 'claim.json'), claim);
}

export function recordRestore(storage: Storage, run: string, from: string | undefined): Promise<void> {
  return writeRecord(storage, under(run, 'restore.json'), { from });
}

export function recordFirstCheckpoint(storage: Storage, run: string, directory: string): Promise<void> {
  return writeRecord(storage, under(run, 'first-checkpoint.json'), { directory });
}

/** Writes nothing for a run that has no claim, since its folder alone would supersede the runs before it. */
export async function recordStop(storage: Storage, run: string): Promise<void> {
  if (await hasRecord(storage, run, 'claim')) await writeRecord(storage, under(run, 'stopped.json'), {});
}
