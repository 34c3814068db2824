import { createHash, randomUUID } from 'node:crypto';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { notStored, tooLarge } from './failures.ts';
import type { JarReply } from './http.ts';
import { JarProblem } from './problem.ts';
import { inspectZip } from './zip.ts';

export interface StoredJar {
  digest: string;
  bytes: number;
}

export interface Download {
  reply: Pick<JarReply, 'header' | 'body'>;
  digest?: string;
  size?: number;
  /** What to say if the content has another digest or size. */
  mismatch: string;
}

/** The `mismatch` of an address that holds whichever jar was last put there. */
export const describeChange = (subject: string, digest: string | undefined): string =>
  `The content at ${subject} has changed since it was recorded as ${digest}; put that jar back, or give the new one a new URL.`;

/** Streams a reply into a file, and checks that it is the jar that was expected. */
export async function receiveJar(
  { reply, digest, size, mismatch }: Download,
  file: FileHandle,
  { subject, maxBytes }: { subject: string; maxBytes: number },
): Promise<StoredJar> {
  const checkSize = (bytes: number): void => {
    if (size !== undefined && bytes > size) throw new JarProblem('JarCorrupt', mismatch);
    if (bytes > maxBytes) throw tooLarge(subject, maxBytes);
  };
  const failedToStore = (error: unknown): never => {
    throw notStored(subject, error);
  };
  checkSize(Number(reply.header('content-length') ?? 0));
  const hash = createHash('sha256');
  let bytes = 0;
  for await (const chunk of reply.body) {
    bytes += chunk.length;
    checkSize(bytes);
    hash.update(chunk);
    await file.appendFile(chunk).catch(failedToStore);
  }
  const actual = `sha256:${hash.digest('hex')}`;
  if (actual !== (digest ?? actual) || bytes !== (size ?? bytes))
    throw new JarProblem('JarCorrupt', mismatch);

  const shape = await inspectZip(file, bytes).catch(failedToStore);
  if (shape === 'whole') return { digest: actual, bytes };
  throw shape === 'truncated'
    ? new JarProblem('JarCorrupt', `The jar at ${subject} is cut short; build and publish it again.`)
    : new JarProblem(
        'JarInvalid',
        `The content at ${subject} is not a jar; point to the jar file itself, not to a web page or a container image.`,
      );
}

/** `path` appears, or is replaced, only once `fill` has succeeded. */
export async function writeAtomically<T>(path: string, fill: (file: FileHandle) => Promise<T>): Promise<T> {
  const partial = `${path}.${randomUUID()}.part`;
  const file = await open(partial, 'wx+');
  try {
    const result = await fill(file).finally(() => file.close());
    await rename(partial, path);
    return result;
  } finally {
    await rm(partial, { force: true });
  }
}
