// Reads what Flink has left in a job's store: checkpoints, savepoints, and its archive of an ended job.
import { METADATA, under } from './location.ts';
import type { JobEnded } from './protocol.ts';
import { UnreadableRecord } from './runs.ts';
import type { Storage } from './storage/storage.ts';

export interface StoredSnapshot {
  id: number;
  path: string;
}

export interface StoredSavepoint extends StoredSnapshot {
  /** Undefined before Flink 1.16, whose metadata does not say. */
  stoppedJob: boolean | undefined;
}

export interface ArchivedJob extends Omit<JobEnded, 'type'> {
  hadCheckpoints: boolean;
}

const MAGIC = 0x4960672d;
const HEADER_BYTES = 16;
const TAIL_BYTES = 4096;
const READS_AT_ONCE = 16;
const VERSIONS_WITH_KIND = [4, 5, 6];
/** How a whole metadata file ends: with a serialized Java object, whose last field is an enum constant. */
const CHECKPOINT_KIND = /CheckpointProperties.*(FORWARD_BACKWARD|FORWARD|NO_SHARING)$/s;

/** A folder with no metadata file is a checkpoint that never completed. */
export async function newestCheckpoint(
  storage: Storage,
  directory: string,
): Promise<StoredSnapshot | undefined> {
  if (!storage.reaches(directory)) return undefined;
  const ids = (await storage.list(directory)).flatMap((name) => /^chk-(\d+)$/.exec(name)?.[1] ?? []);
  for (const id of ids.map(Number).sort((a, b) => b - a)) {
    const path = under(directory, `chk-${id}`);
    if ((await storage.size(under(path, METADATA))) !== undefined) return { id, path };
  }
  return undefined;
}

interface Metadata {
  id: number;
  version: number;
  tail: string;
}

/** A metadata file starts with the checkpoint id, and from format version 4 ends with the kind of snapshot. */
async function readMetadata(storage: Storage, snapshot: string): Promise<Metadata | undefined> {
  const file = under(snapshot, METADATA);
  const size = await storage.size(file);
  if (size === undefined) return undefined;
  const header = await storage.read(file, { start: 0, end: HEADER_BYTES });
  const tail = await storage.read(file, { start: Math.max(0, size - TAIL_BYTES), end: size });
  // A job that still runs deletes each checkpoint after the next.
  if (!header || !tail) return undefined;
  if (header.length < HEADER_BYTES || header.readUInt32BE(0) !== MAGIC)
    throw new UnreadableRecord(`${file} is damaged`);
  return {
    id: Number(header.readBigInt64BE(8)),
    version: header.readInt32BE(4),
    tail: tail.toString('latin1'),
  };
}

/** Throws for a damaged checkpoint. Its output may have been committed, so an older one must not take its place. */
export async function requireWhole(storage: Storage, checkpoint: string): Promise<void> {
  const { version = 0, tail = '' } = (await readMetadata(storage, checkpoint)) ?? {};
  if (VERSIONS_WITH_KIND.includes(version) && !CHECKPOINT_KIND.test(tail))
    throw new UnreadableRecord(
      `${under(checkpoint, METADATA)} is cut short. Put a whole copy back, if there is one: any older state repeats output`,
    );
}

async function readSavepoint(storage: Storage, path: string): Promise<StoredSavepoint | undefined> {
  const metadata = await readMetadata(storage, path);
  if (!metadata) return undefined;
  const isStop = /(Suspend|Terminate) Savepoint/.test(metadata.tail);
  return { id: metadata.id, path, stoppedJob: metadata.version >= 4 ? isStop : undefined };
}

/** The newest savepoint of that job that is not known to be a periodic one. */
export async function finalSavepoint(
  storage: Storage,
  directory: string,
  jobId: string,
): Promise<StoredSavepoint | undefined> {
  if (!storage.reaches(directory)) return undefined;
  const prefix = `savepoint-${jobId.slice(0, 6)}-`;
  let newest: StoredSavepoint | undefined;
  const names = (await storage.list(directory)).filter((each) => each.startsWith(prefix));
  while (names.length > 0) {
    const batch = names
      .splice(0, READS_AT_ONCE)
      .map((name) => readSavepoint(storage, under(directory, name)));
    for (const savepoint of await Promise.all(batch))
      if (savepoint && savepoint.stoppedJob !== false && savepoint.id > (newest?.id ?? -1))
        newest = savepoint;
  }
  return newest;
}

interface Statistics {
  latest?: {
    completed?: unknown;
    savepoint?: { checkpoint_type?: string; external_path?: string } | null;
  };
}

function parseArchive(text: string, jobId: string): ArchivedJob {
  const { archive } = JSON.parse(text) as { archive: { path: string; json: string }[] };
  const page = (path: string): unknown =>
    JSON.parse(archive.find((entry) => entry.path === path)?.json ?? '{}');
  const { state } = page(`/jobs/${jobId}`) as { state: ArchivedJob['state'] };
  if (!['FINISHED', 'CANCELED', 'FAILED'].includes(state)) throw new Error('the job has not ended');
  const { completed, savepoint } = (page(`/jobs/${jobId}/checkpoints`) as Statistics).latest ?? {};
  const isStopped = state === 'FINISHED' && savepoint?.checkpoint_type === 'SYNC_SAVEPOINT';
  return {
    state,
    hadCheckpoints: Boolean(completed),
    savepoint: isStopped ? savepoint.external_path : undefined,
  };
}

/** Flink archives a job when it ends for good, and never one that was only cut off. */
export async function readArchivedJob(
  storage: Storage,
  directory: string,
  jobId: string,
): Promise<ArchivedJob | undefined> {
  if (!storage.reaches(directory)) return undefined;
  const file = under(directory, jobId);
  const bytes = await storage.read(file);
  try {
    return bytes && parseArchive(bytes.toString(), jobId);
  } catch {
    throw new UnreadableRecord(`The job has ended, but Flink's record of that, ${file}, is damaged`);
  }
}
