// A proxy between the operator and a real API server. It records each request, and injects the faults that a test
// asks for.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable, type Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { accessFromKubeconfig } from '../src/kube/kubeconfig.ts';
import { readText, Transport, type HttpReply, type HttpRequest } from '../src/kube/transport.ts';
import { writeCredentials, writeKubeconfig } from './credentials.ts';
import { WatchRelay, type WatchControls } from './watch-relay.ts';

export interface ProxiedRequest {
  method: string;
  /** The path, with its query. */
  path: string;
  isWatch: boolean;
  body?: string;
  /** The API server's code, or an injected one. Unset while neither has answered. */
  status?: number;
}

export const isWrite = ({ method }: ProxiedRequest): boolean => method !== 'GET';

export type Fault =
  /** Not forwarded. The body is a Status object unless one is given. */
  | { type: 'answer'; code: number; retryAfterSeconds?: number; body?: string }
  /** Not forwarded; `write` answers as it likes, or for ever. */
  | { type: 'custom'; write: (response: ServerResponse) => unknown }
  /** Not forwarded; the connection is closed. */
  | { type: 'drop' }
  /** Not forwarded, and never answered. */
  | { type: 'hang' }
  /** Carried out, but the connection is closed in place of the reply. */
  | { type: 'lose-reply' }
  /** Carried out; the reply is relayed once `run` has finished. */
  | { type: 'before-reply'; run: () => unknown };

/** Chooses a request's fault. The request waits for an asynchronous rule, and a rule may change its body. */
export type FaultRule = (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined>;

/** Stand-ins that answer for pods, on an API server that has no nodes. Faults apply to their requests too. */
interface PodStandIns {
  /** For a request to the proxy of a pod or a Service. */
  answer(request: ProxiedRequest, upload: Readable): Promise<{ code: number; body: unknown }>;
  /** For a port-forward. Each request within it is to be put to `judge`. */
  tunnel(incoming: IncomingMessage, socket: Duplex, head: Buffer, judge: FaultRule): void;
}

interface FaultProxyOptions {
  pods?: PodStandIns;
  /** A hub speaks to its members only over TLS. */
  isSecure?: boolean;
}

export interface FaultProxy {
  /** The path of a kubeconfig that leads through the proxy. */
  kubeconfig: string;
  /** The address and credentials in that kubeconfig. */
  access: { url: string; token: string; ca: string };
  /** In order of arrival. */
  requests: ProxiedRequest[];
  /** How many connections have been made to the proxy. */
  readonly connections: number;
  watches: WatchControls;
  /** Replaces the rule. With none, everything is forwarded. */
  intercept(rule?: FaultRule): void;
  /** Closes every HTTP connection to the proxy, as a server's death does. */
  disconnect(): void;
  stop(): Promise<void>;
}

const UPSTREAM_TIMEOUT_MS = 3_600_000;
const POD_PROXY = /^\/api\/v1\/namespaces\/[^/]+\/(pods|services)\/[^/]+\/proxy\//;

function headersOf({ headers }: Pick<HttpReply, 'headers'>, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (headers[name] ? [[name, String(headers[name])]] : [])));
}

/** A review of permissions is a POST that stores nothing, so it is neither recorded nor disturbed. */
const REVIEWS = '/apis/authorization.k8s.io/';

function passReview(upstream: Transport, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const headers = headersOf(incoming, ['content-type']);
  return upstream.send(
    { method: 'POST', path: incoming.url ?? '', headers, body: incoming, timeoutMs: UPSTREAM_TIMEOUT_MS },
    ({ statusCode, body }) => pipeline(body, response.writeHead(statusCode)),
  );
}

function answer(response: ServerResponse, fault: Extract<Fault, { type: 'answer' }>): void {
  const { code, retryAfterSeconds, body } = fault;
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message: `injected ${code}` };
  if (retryAfterSeconds !== undefined) response.setHeader('retry-after', retryAfterSeconds);
  response.writeHead(code, { 'content-type': 'application/json' }).end(body ?? JSON.stringify(status));
}

/** Stands between a client and the API server of `upstreamKubeconfig`, on loopback, and misbehaves on request. */
export async function startFaultProxy(
  upstreamKubeconfig: string,
  { pods, isSecure = false }: FaultProxyOptions = {},
): Promise<FaultProxy> {
  const upstream = new Transport(await accessFromKubeconfig(upstreamKubeconfig, undefined));
  // The proxy lends out the upstream's credentials, so it asks for a token of its own.
  const token = randomBytes(24).toString('hex');
  const requests: ProxiedRequest[] = [];
  const watches = new WatchRelay();
  let rule: FaultRule | undefined;
  let connections = 0;

  const judge: FaultRule = (request) => {
    requests.push(request);
    return rule?.(request);
  };

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.headers.authorization !== `Bearer ${token}`)
      return answer(response, { type: 'answer', code: 401 });
    if (incoming.url?.startsWith(REVIEWS)) return passReview(upstream, incoming, response);
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    const { method = 'GET', url: path = '/' } = incoming;
    // A jar is not text, and is passed on unread.
    const isUpload = incoming.headers['content-type']?.startsWith('multipart/');
    const body = isUpload ? undefined : (await readText(incoming)) || undefined;
    const request: ProxiedRequest = { method, path, body, isWatch: /[?&]watch=(true|1)\b/.test(path) };

    const fault = await judge(request);
    if (fault?.type === 'custom') return void fault.write(response);
    if (fault?.type === 'hang') return;
    if (fault?.type === 'drop') return void response.destroy();
    if (fault?.type === 'answer') {
      request.status = fault.code;
      return answer(response, fault);
    }
    const forwarded: HttpRequest = {
      method: method as HttpRequest['method'],
      path,
      body: isUpload ? incoming : request.body,
      headers: headersOf(incoming, ['accept', 'content-type', 'user-agent']),
      timeoutMs: UPSTREAM_TIMEOUT_MS,
      // A write that was sent is carried out even if its sender dies.
      signal: method === 'GET' ? gone.signal : undefined,
    };
    const relay = async (reply: HttpReply): Promise<void> => {
      request.status = reply.statusCode;
      // The body stays unread while a fault runs, and a stream's error must always have a listener.
      reply.body.on('error', () => undefined);
      if (fault?.type === 'before-reply') await fault.run();
      if (fault?.type === 'lose-reply') response.destroy();
      else response.writeHead(reply.statusCode, headersOf(reply, ['content-type', 'retry-after']));
      if (response.destroyed) reply.body.destroy();
      else if (request.isWatch && reply.statusCode === 200) await watches.relay(path, reply.body, response);
      else await pipeline(reply.body, response);
    };
    if (!pods || !POD_PROXY.test(path)) return upstream.send(forwarded, relay);
    const { code: statusCode, body: answered } = await pods.answer(request, incoming);
    await relay({ statusCode, headers: {}, body: Readable.from([JSON.stringify(answered)]) });
  }

  const directory = await mkdtemp(join(tmpdir(), 'spillway-proxy-'));
  const ca = isSecure ? (await writeCredentials(directory, [])).ca : '';
  const options = { keepAliveTimeout: 120_000, requestTimeout: 0 };
  const server = isSecure
    ? createTlsServer({ ...options, cert: ca, key: await readFile(join(directory, 'tls.key')) })
    : createServer(options);
  server.on('connection', () => connections++);
  server.on('request', (incoming: IncomingMessage, response: ServerResponse) => {
    serve(incoming, response).catch(() => response.destroy());
  });
  if (pods)
    server.on('upgrade', (incoming: IncomingMessage, socket: Duplex, head: Buffer) => {
      if (incoming.headers.authorization === `Bearer ${token}`) pods.tunnel(incoming, socket, head, judge);
      else socket.destroy();
    });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${isSecure ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const kubeconfig = join(directory, 'kubeconfig');
  await writeKubeconfig(kubeconfig, { name: 'fault-proxy', url, token, ca });

  return {
    kubeconfig,
    access: { url, token, ca },
    requests,
    watches,
    get connections() {
      return connections;
    },
    intercept(next) {
      rule = next;
    },
    disconnect: () => server.closeAllConnections(),
    async stop() {
      server.close().closeAllConnections();
      await upstream.close();
      await rm(directory, { recursive: true, force: true });
    },
  };
}
