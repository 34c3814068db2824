import type { WebSocket } from 'undici';
import { parseJson, toJson } from '../schema/json.ts';
import type { KubeObject, Metadata, Resource } from '../schema/object.ts';
import type { Access } from './access.ts';
import { pause } from './backoff.ts';
import { ApiError, hasCode } from './errors.ts';
import { forEachLine } from './lines.ts';
import { readText, Transport, type HttpReply, type HttpRequest, type WholeReply } from './transport.ts';

export const FIELD_MANAGER = 'spillway';

const MAX_THROTTLED_TRIES = 4;
const MAX_RETRY_AFTER_MS = 10_000;
const MAX_EVENT_BYTES = 16 * 2 ** 20;

export interface ClientOptions {
  timeoutMs: number;
  /** Ends every request in flight. */
  signal?: AbortSignal;
  /** Throws if this process may no longer change anything. */
  beforeWrite?: () => void;
  /** Called for each request, with the code 0 if there was no answer. */
  onReply?: (method: string, code: number) => void;
}

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

export type Query = Record<string, string | number | boolean | undefined>;
/** No name means the collection, and no namespace means all of them. */
type Target = Partial<Pick<Metadata, 'name' | 'namespace'>> & { subresource?: string };
type Call = Omit<HttpRequest, 'timeoutMs'>;

export function pathOf(
  { apiVersion, plural }: Resource,
  { namespace, name, subresource }: Target,
  query: Query = {},
): string {
  let path = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
  if (namespace) path += `/namespaces/${encodeURIComponent(namespace)}`;
  path += `/${plural}`;
  if (name) path += `/${encodeURIComponent(name)}`;
  if (subresource) path += `/${subresource}`;
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

function toApiError({ statusCode, headers, text }: WholeReply): ApiError {
  let status: unknown;
  try {
    status = JSON.parse(text);
  } catch {
    // Proxies and load balancers answer in plain text; the code says enough.
  }
  return new ApiError(statusCode, status, (Number(headers['retry-after']) || 0) * 1000);
}

/** The Kubernetes API of one cluster. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #options: ClientOptions;

  constructor(access: Access, options: ClientOptions) {
    this.#transport = new Transport(access);
    this.#options = options;
  }

  /** With `isMetadata`, the answer has no spec, status or data. */
  async get<T extends KubeObject>(
    resource: Resource,
    target: Target,
    { isMetadata = false } = {},
  ): Promise<T | undefined> {
    const headers = isMetadata ? { accept: METADATA_ONLY } : undefined;
    try {
      return await this.#call<T>({ method: 'GET', path: pathOf(resource, target), headers });
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  list<T extends KubeObject>(
    resource: Resource,
    namespace: string | undefined,
    query: Query,
  ): Promise<Page<T>> {
    return this.#call({ method: 'GET', path: pathOf(resource, { namespace }, query) });
  }

  /** Reads JSON that is no object of a kind, such as a discovery document. */
  read<T>(path: string, accept = 'application/json'): Promise<T> {
    return this.#call({ method: 'GET', path, headers: { accept } });
  }

  /** A request to a subresource, such as a service account's `token`. */
  post<T>(resource: Resource, target: Target, body: object): Promise<T> {
    return this.#write('POST', pathOf(resource, target), body);
  }

  /** Resolves when the server ends the watch, and rejects if it fails or outlasts `timeoutMs`. */
  watch<T extends KubeObject>(
    resource: Resource,
    {
      namespace,
      query,
      timeoutMs,
      onOpen,
      signal,
    }: { namespace?: string; query: Query; timeoutMs: number; onOpen: () => void; signal?: AbortSignal },
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const path = pathOf(resource, { namespace }, { ...query, watch: true });
    return this.exchange({ method: 'GET', path, timeoutMs, signal }, async (reply) => {
      if (reply.statusCode !== 200)
        throw toApiError({ ...reply, text: await readText(reply.body, MAX_EVENT_BYTES) });
      onOpen();
      await forEachLine(reply.body, MAX_EVENT_BYTES, (line) => {
        const event = parseJson(line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number } };
        if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object);
        onEvent(event);
      });
    });
  }

  create<T extends KubeObject>(resource: Resource, object: T, { dryRun = false } = {}): Promise<T> {
    const query = { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined };
    return this.#write('POST', pathOf(resource, { namespace: object.metadata.namespace }, query), object);
  }

  /** Fails with 409 unless the object's resourceVersion is still the stored one. */
  replace<T extends KubeObject>(
    resource: Resource,
    object: T,
    subresource?: 'status' | 'finalize',
  ): Promise<T> {
    const path = pathOf(resource, { ...object.metadata, subresource }, { fieldManager: FIELD_MANAGER });
    return this.#write('PUT', path, object);
  }

  /** Server-side apply, taking back any of these fields that others have changed. */
  apply<T extends KubeObject>(resource: Resource, object: T): Promise<T> {
    const path = pathOf(resource, object.metadata, { fieldManager: FIELD_MANAGER, force: true });
    return this.#write('PATCH', path, object, 'application/apply-patch+yaml');
  }

  /** A list is a JSON Patch, and anything else a merge patch. */
  patch<T extends KubeObject>(resource: Resource, target: Target, patch: object): Promise<T> {
    const type = Array.isArray(patch) ? 'json' : 'merge';
    const path = pathOf(resource, target, { fieldManager: FIELD_MANAGER });
    return this.#write('PATCH', path, patch, `application/${type}-patch+json`);
  }

  /**
   * Deletes the object with this uid, never a later one of the same name. An object that has gone already is no
   * error.
   */
  async delete(resource: Resource, metadata: Metadata, gracePeriodSeconds?: number): Promise<void> {
    const options = {
      propagationPolicy: 'Background',
      preconditions: { uid: metadata.uid },
      gracePeriodSeconds,
    };
    try {
      await this.#write('DELETE', pathOf(resource, metadata), options);
    } catch (error) {
      // Any other conflict, such as a webhook's, has left the object where it was.
      const hasSuccessor = hasCode(error, 409) && /precondition/i.test(error.message);
      if (!hasSuccessor && !hasCode(error, 404)) throw error;
    }
  }

  /**
   * Sends one request, and leaves the reply to `read`. The request's own signal, if it has one, replaces the
   * client's.
   */
  async exchange<T>(request: HttpRequest, read: (reply: HttpReply) => Promise<T>): Promise<T> {
    const { beforeWrite, onReply, signal } = this.#options;
    if (request.method !== 'GET') beforeWrite?.();
    let answered = false;
    try {
      return await this.#transport.send({ ...request, signal: request.signal ?? signal }, (reply) => {
        answered = true;
        onReply?.(request.method, reply.statusCode);
        return read(reply);
      });
    } finally {
      if (!answered) onReply?.(request.method, 0);
    }
  }

  webSocket(path: string, protocol: string): Promise<WebSocket> {
    return this.#transport.webSocket(path, protocol);
  }

  /** Throws if this process may no longer change anything, here or in an engine. */
  assertMayWrite(): void {
    this.#options.beforeWrite?.();
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #write<T>(method: Call['method'], path: string, body: unknown, type = 'application/json'): Promise<T> {
    return this.#call({ method, path, body: toJson(body), headers: { 'content-type': type } });
  }

  async #call<T>(call: Call): Promise<T> {
    const { timeoutMs, signal, beforeWrite, onReply } = this.#options;
    for (let tries = 1; ; tries++) {
      if (call.method !== 'GET') beforeWrite?.();
      let reply: WholeReply | undefined;
      try {
        reply = await this.#transport.call({ ...call, timeoutMs, signal });
      } finally {
        onReply?.(call.method, reply?.statusCode ?? 0);
      }
      if (reply.statusCode < 300) return parseJson(reply.text) as T;
      const error = toApiError(reply);
      // A throttled request was not carried out, so repeating it is always safe.
      if (reply.statusCode !== 429 || tries === MAX_THROTTLED_TRIES) throw error;
      await pause(Math.min(error.retryAfterMs || 1000, MAX_RETRY_AFTER_MS), signal);
    }
  }
}
