// A job's kept jars, for those who cannot reach its store: the operator, and a submitter's pod. They ask the
// guard beside the JobManager (guard/jar-server.ts). Parts travel as base64, since the operator's routes carry text.
import type { JarFolder } from './kept-jars.ts';
import { isDigest } from './reference.ts';

export interface FolderRequest {
  method: 'GET' | 'PUT' | 'DELETE';
  path: string;
  body?: string;
  timeoutMs: number;
}

/**
 * The first request's timeout is short, since a network policy may drop the connection, and a launch then waits
 * before it tries the source.
 */
const FIRST_TIMEOUT_MS = 10_000;
const TIMEOUT_MS = 90_000;

/** `job` is the name of the job's folder in the store. */
export function remoteFolder(
  job: string,
  send: (request: FolderRequest) => Promise<{ statusCode: number; text: string }>,
): JarFolder {
  let hasAnswered = false;
  async function ask(
    method: FolderRequest['method'],
    names: (string | number)[],
    body?: string,
  ): Promise<string> {
    if (!hasAnswered && names.length > 0) await ask('GET', []);
    const path = ['', 'jars', job, ...names].join('/');
    const { statusCode, text } = await send({
      method,
      path,
      body,
      timeoutMs: hasAnswered ? TIMEOUT_MS : FIRST_TIMEOUT_MS,
    });
    if (statusCode !== 200) throw new Error(`the guard answered with HTTP status ${statusCode}`);
    hasAnswered = true;
    return text;
  }
  return {
    list: async () => (await ask('GET', [])).split('\n').filter(isDigest),
    async read(digest, part) {
      const text = await ask('GET', [digest, part]);
      return text ? Buffer.from(text, 'base64') : undefined;
    },
    async write(digest, part, bytes) {
      await ask('PUT', [digest, part], bytes.toString('base64'));
    },
    async remove(digest) {
      await ask('DELETE', [digest]);
    },
  };
}
