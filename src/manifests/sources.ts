// Reads the files, folders and standard input that a command is given, as text.
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { positionFinder, type DiagnosticSink, UnreadableInput } from './diagnostic.ts';
import { MAX_FILE_BYTES, MIB } from './limits.ts';

export interface SourceFile {
  file: string;
  text: string;
}

const STDIN = '<stdin>';
const MANIFEST_NAME = /\.(json|yaml|yml)$/;
const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'no such file or folder; check the path',
  ENOTDIR: 'no such file or folder; check the path',
  EACCES: 'permission denied; make it readable',
};

/** As `kubectl apply -f DIR`: by extension, in name order, and not into subfolders. */
async function filesAt(path: string): Promise<string[]> {
  if (/^https?:\/\//.test(path)) {
    throw new UnreadableInput('this command works offline; download the file, or pipe it in with -');
  }
  if (!(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory() && MANIFEST_NAME.test(entry.name));
  if (files.length === 0) {
    throw new UnreadableInput('the folder has no .yaml, .yml or .json file; subfolders must be named too');
  }
  return files.map(({ name }) => join(path, name)).sort();
}

async function readBytes(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) {
      throw new UnreadableInput(`larger than ${MAX_FILE_BYTES / MIB} MiB; split it into several files`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** UTF-8, or UTF-16 if a byte order mark says so. The mark itself is dropped. */
function decode(file: string, bytes: Buffer, report: DiagnosticSink): SourceFile {
  const text = legacyHookDecode(bytes, 'utf-8');
  if (text.includes('\0')) {
    throw new UnreadableInput('not text, or UTF-16 with no byte order mark; save it as UTF-8');
  }
  if (text.includes('\uFFFD') && !isUtf8(bytes)) {
    report({
      level: 'warning',
      place: positionFinder(file, text)(text.indexOf('\uFFFD')),
      message: 'not valid UTF-8, so kubectl replaces this character with U+FFFD; save the file as UTF-8',
    });
  }
  return { file, text };
}

async function attempt<T>(
  file: string,
  report: DiagnosticSink,
  read: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined && !(error instanceof UnreadableInput)) throw error;
    report({ level: 'error', place: { file }, message: SYSTEM_ERRORS[code ?? ''] ?? message });
    return undefined;
  }
}

/** The text of each file, folder or `-`. What cannot be read is reported and left out. */
export async function* readSources(
  paths: readonly string[],
  report: DiagnosticSink,
): AsyncGenerator<SourceFile> {
  for (const path of new Set(paths)) {
    const files = path === '-' ? [STDIN] : await attempt(path, report, () => filesAt(path));
    for (const file of files ?? []) {
      const source = await attempt(file, report, async () =>
        decode(file, await readBytes(path === '-' ? process.stdin : createReadStream(file)), report),
      );
      if (source) yield source;
    }
  }
}
