import type { FileHandle } from 'node:fs/promises';

const FIRST_ENTRY = 0x04034b50;
const END = { signature: 0x06054b50, bytes: 22 };
const ZIP64_LOCATOR = { signature: 0x07064b50, bytes: 20 };
const ZIP64_END_BYTES = 56;
const MAX_COMMENT_BYTES = 0xffff;

/** Whether a file begins and ends as a zip archive does. */
export async function inspectZip(file: FileHandle, size: number): Promise<'whole' | 'truncated' | 'other'> {
  const { buffer: head } = await file.read(Buffer.alloc(4), 0, 4, 0);
  if (head.readUInt32LE() !== FIRST_ENTRY) return 'other';

  const length = Math.min(size, ZIP64_LOCATOR.bytes + END.bytes + MAX_COMMENT_BYTES);
  const start = size - length;
  const { buffer: tail } = await file.read(Buffer.alloc(length), 0, length, start);
  for (let at = length - END.bytes; at >= 0; at--) {
    if (tail.readUInt32LE(at) === END.signature && endsArchive(tail, at, start)) return 'whole';
  }
  return 'truncated';
}

/** A jar stored within the jar has an end record too, but its offsets count from its own start. */
function endsArchive(tail: Buffer, at: number, start: number): boolean {
  const commentBytes = tail.readUInt16LE(at + 20);
  if (at + END.bytes + commentBytes > tail.length) return false;
  const locator = at - ZIP64_LOCATOR.bytes;
  if (locator >= 0 && tail.readUInt32LE(locator) === ZIP64_LOCATOR.signature) {
    return Number(tail.readBigUInt64LE(locator + 8)) + ZIP64_END_BYTES === start + locator;
  }
  const directoryBytes = tail.readUInt32LE(at + 12);
  const directoryOffset = tail.readUInt32LE(at + 16);
  return directoryOffset + directoryBytes === start + at;
}
