// Hands the operator one jar from a store that only a session cluster's pods can read. It runs in a pod of its own,
// for as long as the operator needs that jar. Parts travel as base64, since the operator's routes carry text.
//
//   GET /<key>/<part>   200 with that part, 404 if there is no such jar, or 502 with the store's error
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { PART_BYTES } from '../jars/kept-jars.ts';
import { messageOf } from '../kube/errors.ts';
import { READER_PORT } from './jar-instruction.ts';
import type { Storage } from './storage/storage.ts';

async function readPart(storage: Storage, jar: string, part: number): Promise<Buffer | undefined> {
  const size = await storage.size(jar);
  if (size === undefined) return undefined;
  const start = Math.min(part * PART_BYTES, size);
  return storage.read(jar, { start, end: Math.min(start + PART_BYTES, size) });
}

/** `key` keeps the jar from whoever can reach the pod, but cannot read its spec. */
export async function serveStoredJar(
  storage: Storage,
  jar: string,
  key: string,
  { port, host }: { port: number; host?: string } = { port: READER_PORT },
): Promise<Server> {
  const server = createServer(({ url = '' }, response) => {
    const [, given, part] = /^\/([\w-]+)\/(\d{1,4})$/.exec(url) ?? [];
    if (given !== key) return void response.writeHead(400).end();
    readPart(storage, jar, Number(part)).then(
      (bytes) => response.writeHead(bytes ? 200 : 404).end(bytes?.toString('base64')),
      (error: unknown) => response.writeHead(502).end(messageOf(error)),
    );
  });
  await once(server.listen(port, host), 'listening');
  return server;
}
