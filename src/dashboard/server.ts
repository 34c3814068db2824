// The dashboard's HTTP server. It listens on loopback only, and serves data only to a page that has the token.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { ReportWatcher } from '../view/live/report-watcher.ts';
import { FOCUS_PARAMETER, STREAM_PATH, TOKEN_PARAMETER, TOKEN_PATH, type ClusterScope } from './protocol.ts';
import { streamTo } from './stream.ts';

interface Dashboard {
  /** The page's address, with the token, which lasts as long as this server. */
  url: string;
  close(): void;
}

const ADDRESS = '127.0.0.1';
/** The Host headers that are served, against DNS rebinding. Any port is allowed, for the sake of `ssh -L`. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** The page's files, which the bundler puts beside this module's chunk. They hold no data, so they need no token. */
const ASSETS = [
  { path: '/', file: 'page.html', type: 'text/html' },
  { path: '/page.js', file: 'page.js', type: 'text/javascript' },
  { path: '/page.css', file: 'page.css', type: 'text/css' },
  { path: '/page.svg', file: 'page.svg', type: 'image/svg+xml' },
];

const HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  ],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
  ['cache-control', 'no-store'],
]);

function refuse(response: ServerResponse, code: number, text: string): void {
  response.writeHead(code, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}

/** Another site could not read the stream, but opening it would set watches going. */
function isFromAnotherSite({ headers }: IncomingMessage): boolean {
  return !['same-origin', 'none', undefined].includes(headers['sec-fetch-site']);
}

function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const [given, wanted] = [Buffer.from(headers.authorization ?? ''), Buffer.from(`Bearer ${token}`)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

export async function serveDashboard(
  watcher: ReportWatcher,
  scope: ClusterScope,
  port: number,
): Promise<Dashboard> {
  const assets = await Promise.all(
    ASSETS.map(async (asset) => ({ ...asset, body: await readFile(new URL(asset.file, import.meta.url)) })),
  );
  const token = randomBytes(24).toString('hex');
  const server = createServer((request, response) => {
    response.setHeaders(HEADERS);
    if (!LOOPBACK_HOST.test(request.headers.host ?? ''))
      return refuse(response, 403, 'The dashboard answers only to localhost and 127.0.0.1');
    if (request.method !== 'GET')
      return refuse(response.setHeader('allow', 'GET'), 405, 'The dashboard is read-only');
    const [path, query] = (request.url ?? '').split('?');
    const asset = assets.find((each) => each.path === path);
    if (asset)
      return void response.writeHead(200, { 'content-type': `${asset.type}; charset=utf-8` }).end(asset.body);
    if (path !== STREAM_PATH && path !== TOKEN_PATH) return refuse(response, 404, 'There is no such page');
    if (isFromAnotherSite(request)) return refuse(response, 403, 'Only the dashboard itself may open this');
    if (!hasToken(request, token)) {
      response.setHeader('www-authenticate', 'Bearer');
      return refuse(response, 401, 'This needs a token; open the address that "spillway dashboard" printed');
    }
    if (path === TOKEN_PATH) return void response.writeHead(204).end();
    streamTo(response, {
      watcher,
      scope,
      focus: new URLSearchParams(query).get(FOCUS_PARAMETER) ?? undefined,
    });
  });
  await once(server.listen(port, ADDRESS), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === 'EADDRINUSE' ? 'it is in use' : cause.message;
    throw new Error(`cannot listen on port ${port}: ${why}; choose another with --port`, { cause });
  });
  return {
    url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}/?${TOKEN_PARAMETER}=${token}`,
    close: () => server.close().closeAllConnections(),
  };
}
