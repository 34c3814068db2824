/**
 * A job's checkpoint store. A location is a full URI as Flink writes it, with or without a trailing slash.
 * Absence can make a job start from older state, so only a definite "does not exist" reads as absent:
 * anything else throws.
 */
export interface Storage {
  /** False for a location that makes no sense, or that takes a bridge which this guard lacks. */
  reaches(location: string): boolean;
  /** Names directly under a directory, files and folders alike, with no slash. Empty if it does not exist. */
  list(directory: string): Promise<string[]>;
  /** Undefined if there is no such file. */
  size(location: string): Promise<number | undefined>;
  /** When the file was written, by the store's clock. Undefined if there is no such file. */
  writtenAt(location: string): Promise<Date | undefined>;
  /** Undefined if there is no such file. `end` is exclusive. */
  read(location: string, range?: { start: number; end: number }): Promise<Buffer | undefined>;
  /** Whole or not at all, durable when it returns; makes parents; replaces. */
  write(location: string, content: string | Uint8Array): Promise<void>;
  /** Makes a directory on a volume. On S3 it only marks an existing folder, so that Flink takes it for a directory. */
  makeDirectory(directory: string): Promise<void>;
  removeTree(directory: string): Promise<void>;
}

/** The prefix of a file that is being written under another name, and that listings leave out. */
export const DRAFT_PREFIX = '.spillway-draft-';

export interface ByteRange {
  start: number;
  end: number;
}

/** One volume or bucket. Paths are absolute and normalized, and a failure's message is only its reason. */
export interface Backend {
  list(path: string, signal: AbortSignal): Promise<string[]>;
  size(path: string, signal: AbortSignal): Promise<number | undefined>;
  writtenAt(path: string, signal: AbortSignal): Promise<Date | undefined>;
  /** The range is never empty. */
  read(path: string, range: ByteRange | undefined, signal: AbortSignal): Promise<Buffer | undefined>;
  write(path: string, content: string | Uint8Array, signal: AbortSignal): Promise<void>;
  makeDirectory(path: string, signal: AbortSignal): Promise<void>;
  removeTree(path: string, signal: AbortSignal): Promise<void>;
}
