import type { LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { Client } from 'undici';
import type { HttpReply } from '../kube/transport.ts';
import { connectionFailed, hostRefused, UNNAMED_URL } from './failures.ts';
import { allowedAddresses, type HostPolicy } from './host-check.ts';
import { endpointOf } from './host-rules.ts';
import { JarProblem } from './problem.ts';

export interface JarReply {
  status: number;
  header(name: string): string | undefined;
  /** Reading the body fails only with a JarProblem. */
  body: AsyncIterable<Buffer>;
  /** A redirect led to another origin, which was sent no credentials and must not be offered any. */
  foreign: boolean;
}

export interface Get {
  url: URL;
  accept?: string;
  authorization?: string;
  /** The user's own. They may be credentials, so they too go only to the request's origin. */
  headers?: Record<string, string>;
  /** Asks for the headers alone. */
  isHead?: boolean;
  /** A form makes the request a POST, which follows no redirect because the form holds a credential. */
  form?: URLSearchParams;
  /** How messages refer to the server, if it is not the source's own. */
  server?: string;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export function parseHttpUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}

/** The whole body, or undefined if it is longer than `maxBytes`. */
export async function readBytes({ body }: JarReply, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The requests of one fetch, each hop held to the host rules. Their connections end with `close`. */
export class GuardedHttp {
  /** The source, as messages name it. */
  readonly subject: string;
  readonly #policy: HostPolicy;
  readonly #open = new Map<Client, AbortController>();
  #closed = false;

  constructor(subject: string, policy: HostPolicy) {
    this.subject = subject;
    this.#policy = policy;
  }

  /** Follows redirects. A reply can be read only until the next request. */
  async get(request: Get): Promise<JarReply> {
    const server = request.server ?? `the server of ${this.subject}`;
    let hop = { ...request, server };
    let foreign = false;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const reply = await this.#send(hop);
      if (!REDIRECTS.has(reply.status) || request.form) return { ...reply, foreign };
      const location = reply.header('location');
      const url = location ? parseHttpUrl(location, hop.url) : undefined;
      if (!url) break;
      foreign ||= url.origin !== request.url.origin;
      hop = foreign
        ? {
            url,
            accept: request.accept,
            isHead: request.isHead,
            server: `the host to which ${server} redirects`,
          }
        : { ...hop, url };
    }
    throw new JarProblem(
      'JarUnreachable',
      `Cannot fetch from ${server}: it redirects more than ${MAX_REDIRECTS} times, or to no http(s) URL; check the address and the server.`,
    );
  }

  /** The addresses at which a URL may be fetched. It connects to none, and fails only with a JarProblem. */
  async check(url: URL, server = `the server of ${this.subject}`): Promise<LookupAddress[]> {
    const found = await allowedAddresses(this.#policy, endpointOf(url)).catch((error: unknown) => {
      throw error instanceof JarProblem ? error : connectionFailed(server, error);
    });
    if (Array.isArray(found)) return found;
    const isHostSecret = this.subject === UNNAMED_URL;
    throw hostRefused(server, found, { url, isHostSecret, allowedHosts: this.#policy.allowedHosts });
  }

  close(): void {
    this.#closed = true;
    this.#hangUp();
  }

  #hangUp(): void {
    for (const [client, connecting] of this.#open) {
      client.destroy().catch(() => undefined);
      // Destroying a client does not interrupt its handshake.
      connecting.abort();
    }
    this.#open.clear();
  }

  async #send(hop: Get & { server: string }): Promise<Omit<JarReply, 'foreign'>> {
    const { url, accept = '*/*', authorization, isHead, form, server } = hop;
    if (this.#closed) throw connectionFailed(server, undefined);
    this.#hangUp();
    const addresses = await this.check(url, server);
    if (this.#closed) throw connectionFailed(server, undefined);

    const own = Object.entries(hop.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    const connecting = new AbortController();
    const client = new Client(url.origin, {
      connect: { lookup: pinnedLookup(addresses), signal: connecting.signal },
      allowH2: false,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    this.#open.set(client, connecting);
    try {
      const { statusCode, headers, body } = await client.request({
        method: form ? 'POST' : isHead ? 'HEAD' : 'GET',
        path: url.pathname + url.search,
        headers: {
          'user-agent': 'spillway',
          accept,
          authorization,
          ...Object.fromEntries(own),
          'accept-encoding': 'identity',
          'content-type': form && 'application/x-www-form-urlencoded',
        },
        body: form?.toString(),
      });
      // Hanging up on a body that nobody reads is no error.
      body.on('error', () => undefined);
      return {
        status: statusCode,
        header: (name) => headers[name]?.toString(),
        body: chunksOf(body, server),
      };
    } catch (error) {
      throw error instanceof JarProblem ? error : connectionFailed(server, error);
    }
  }
}

async function* chunksOf(body: HttpReply['body'], server: string): AsyncIterable<Buffer> {
  try {
    yield* body as AsyncIterable<Buffer>;
  } catch (error) {
    throw connectionFailed(server, error);
  }
}

/** The socket connects to the very addresses that were judged, so a second DNS answer cannot slip in. */
function pinnedLookup(addresses: LookupAddress[]): LookupFunction {
  const [{ address, family }] = addresses as [LookupAddress];
  // A socket expects its lookup to answer asynchronously.
  return (_, { all }, done) =>
    void setImmediate(() => (all ? done(null, addresses) : done(null, address, family)));
}
