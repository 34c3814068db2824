// Serves kept jars to jars/remote-folder.ts. Like Flink's REST API beside it, which can run any code with
// the same credentials, it asks for no login and relies on the cluster's NetworkPolicy.
//
//   GET /jars/<job>    DELETE /jars/<job>/<digest>    GET and PUT /jars/<job>/<digest>/<part>
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { PART_BYTES } from '../jars/kept-jars.ts';
import { messageOf } from '../kube/errors.ts';
import { jarFolderIn } from './jar-folder.ts';
import type { JarService } from './jar-instruction.ts';
import { under } from './location.ts';

import type { Storage } from './storage/storage.ts';

const PATH = /^\/jars\/([\w-][\w.~-]*)(?:\/(sha256:[a-f\d]{64})(?:\/(\d{1,4}))?)?$/;
const MAX_BODY_BYTES = Math.ceil(PART_BYTES / 3) * 4;
/** Each part in flight costs several times its size, and a guard that runs out of memory stops its JobManager. */
const PARTS_AT_ONCE = 2;

/** Undefined for a request that is none of the four. */
async function handleRequest(
  storage: Storage,
  service: JarService,
  request: IncomingMessage,
): Promise<string | undefined> {
  const { method, url = '', headers } = request;
  const [, job, digest, part] = PATH.exec(url.replace(/%3A/gi, ':')) ?? [];
  if (!job || job !== (service.job ?? job)) return undefined;
  const folder = jarFolderIn(storage, under(service.stores, job));
  if (!digest) return method === 'GET' ? (await folder.list()).join('\n') : undefined;
  if (!part) return method === 'DELETE' ? folder.remove(digest).then(() => '') : undefined;
  if (method === 'GET') return (await folder.read(digest, Number(part)))?.toString('base64') ?? '';
  if (method !== 'PUT' || !(Number(headers['content-length']) <= MAX_BODY_BYTES)) return undefined;
  return folder.write(digest, Number(part), Buffer.from(await text(request), 'base64')).then(() => '');
}

export async function serveJars(
  storage: Storage,
  service: JarService,
  log: (fields: object, message: string) => void,
  host?: string,
): Promise<Server> {
  const lanes = Array.from({ length: PARTS_AT_ONCE }, () => Promise.resolve());
  let turn = 0;
  const server = createServer({ requestTimeout: 90_000 }, (request, response) => {
    const reply = async (): Promise<void> => {
      if (response.destroyed) return;
      try {
        const body = await handleRequest(storage, service, request);
        response.writeHead(body === undefined ? 400 : 200).end(body);
      } catch (error) {
        log({ error: messageOf(error) }, 'cannot serve a kept jar');
        response.writeHead(502).end();
      }
    };
    turn = (turn + 1) % PARTS_AT_ONCE;
    lanes[turn] = (lanes[turn] ?? Promise.resolve()).then(reply);
  });
  await once(server.listen(service.port, host), 'listening');
  return server;
}
