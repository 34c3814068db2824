import type { Readable } from 'node:stream';
import { Pool, WebSocket, type Dispatcher } from 'undici';
import { sameJson } from '../schema/json.ts';
import type { Access, Credentials } from './access.ts';
import { untilDeadline, withDeadline } from './deadline.ts';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  headers?: Record<string, string>;
  body?: string | Readable;
  /** Covers everything from credentials to the last byte of the reply. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export type HttpReply = Pick<Dispatcher.ResponseData, 'statusCode' | 'headers'> & { body: Readable };

export type WholeReply = Omit<HttpReply, 'body'> & { text: string };

const CREDENTIALS_MAX_AGE_MS = 60_000;
/** The limit is above a full page of the largest objects, and below the longest string that V8 can make. */
const MAX_REPLY_BYTES = 500 * 2 ** 20;

const tooLong = (maxBytes: number): Error => new Error(`the answer is longer than ${maxBytes} bytes`);

export async function readText(body: Readable, maxBytes = Infinity): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw tooLong(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** A lasting pool of authenticated connections to one API server. */
export class Transport {
  readonly #access: Access;
  readonly #origin: string;
  readonly #prefix: string;
  #credentials: Promise<Credentials> | undefined;
  #credentialsExpireAt = 0;
  #connection: { pool: Pool; tls: Credentials['tls'] } | undefined;

  constructor(access: Access) {
    const { origin, pathname } = new URL(access.server);
    this.#access = access;
    this.#origin = origin;
    this.#prefix = pathname.replace(/\/$/, '');
  }

  /** `read` must consume the body. */
  send<T>(request: HttpRequest, read: (reply: HttpReply) => Promise<T>): Promise<T> {
    return withDeadline(request, async (signal) => {
      const credentials = await this.#currentCredentials();
      const reply = await this.#pool(credentials.tls).request({
        ...this.#optionsFor(request, credentials),
        signal,
      });
      if (reply.statusCode === 401) this.#credentialsExpireAt = 0;
      return read(reply);
    });
  }

  /** Reads a reply whole. With no stream and no signal of its own, this costs much less than `send`. */
  call(request: HttpRequest): Promise<WholeReply> {
    let started: Dispatcher.DispatchController | undefined;
    let abandoned: Error | undefined;
    const exchange = async (): Promise<WholeReply> => {
      const credentials = await this.#currentCredentials();
      const reply: WholeReply = { statusCode: 0, headers: {}, text: '' };
      const chunks: Buffer[] = [];
      let size = 0;
      await new Promise((resolve, reject) => {
        this.#pool(credentials.tls).dispatch(this.#optionsFor(request, credentials), {
          onRequestStart(controller) {
            started = controller;
            // A write that was given up while it waited for a connection must never be sent.
            if (abandoned) controller.abort(abandoned);
          },
          onResponseStart: (_, statusCode, headers) => void Object.assign(reply, { statusCode, headers }),
          onResponseData(controller, chunk) {
            chunks.push(chunk);
            if ((size += chunk.length) > MAX_REPLY_BYTES) controller.abort(tooLong(MAX_REPLY_BYTES));
          },
          onResponseEnd: resolve,
          onResponseError: (_, error) => reject(error),
        });
      });
      if (reply.statusCode === 401) this.#credentialsExpireAt = 0;
      reply.text = (chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)).toString();
      return reply;
    };
    return untilDeadline(request, exchange, (reason) => {
      abandoned = reason;
      started?.abort(reason);
    });
  }

  /** A WebSocket that is still connecting. The caller gives it a deadline. */
  async webSocket(path: string, protocol: string): Promise<WebSocket> {
    const { headers, tls } = await this.#currentCredentials();
    const url = this.#origin.replace(/^http/, 'ws') + this.#prefix + path;
    return new WebSocket(url, { protocols: [protocol], headers, dispatcher: this.#pool(tls) });
  }

  async close(): Promise<void> {
    await this.#connection?.pool.destroy();
  }

  #optionsFor(
    { method, path, headers, body }: HttpRequest,
    credentials: Credentials,
  ): Dispatcher.DispatchOptions {
    return {
      method,
      path: this.#prefix + path,
      headers: { 'user-agent': 'spillway', accept: 'application/json', ...credentials.headers, ...headers },
      body,
    };
  }

  #currentCredentials(): Promise<Credentials> {
    if (!this.#credentials || performance.now() >= this.#credentialsExpireAt) {
      this.#credentialsExpireAt = performance.now() + CREDENTIALS_MAX_AGE_MS;
      this.#credentials = this.#access.credentials().catch((error: unknown) => {
        this.#credentialsExpireAt = 0;
        throw error;
      });
    }
    return this.#credentials;
  }

  #pool(tls: Credentials['tls']): Pool {
    if (this.#connection && sameJson(this.#connection.tls, tls)) return this.#connection.pool;
    // A rotated certificate needs new connections; requests on the old ones finish first.
    this.#connection?.pool.close().catch(() => undefined);
    const pool = new Pool(this.#origin, {
      connect: tls,
      allowH2: false,
      keepAliveTimeout: 60_000,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    this.#connection = { pool, tls };
    return pool;
  }
}
