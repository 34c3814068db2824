// The connections to one cluster's ready brokers. They go to pods, since an advertised address may be out of reach.
import { Connection, protocolErrors, protocolErrorsCodesById, ResponseError } from '@platformatic/kafka';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { Secret } from '../../../kube/objects.ts';
import { isPodReady, type Pod } from '../../../kube/pods.ts';
import { forwardOnce } from '../../../kube/port-forward.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { keyOf } from '../../../schema/object.ts';
import { ANNOTATIONS } from '../model/names.ts';
import type { AdminEndpoint } from '../model/node-revision.ts';
import { credentialsFor } from './credentials.ts';
import { screenReplies } from './frames.ts';
import { KafkaError } from './types.ts';
import { validUntil } from './validity.ts';

const CONNECT_MS = 5000;
const REQUEST_MS = 20_000;
/** How many brokers a call tries. Trying all of a cluster that is cut off would take minutes. */
const MOST_TRIES = 3;

export type BrokerRequest<T> = (connection: Connection) => Promise<T>;

interface Reply {
  errorCode: number;
  errorMessage?: string | null;
}

export function errorIn({ errorCode, errorMessage }: Reply): KafkaError | undefined {
  if (errorCode === 0) return undefined;
  const code = protocolErrorsCodesById[errorCode] ?? `ERROR_${errorCode}`;
  return new KafkaError(code, errorMessage || protocolErrors[code]?.message || code);
}

export function throwIfFailed(replies: Reply[], ...harmless: string[]): void {
  const error = replies.map(errorIn).find((each) => each && !harmless.includes(each.code));
  if (error) throw error;
}

/** The innermost cause. The outer ones name a tunnel's port, which would change status at every try. */
function causeOf(error: unknown): string {
  if (error instanceof Error && error.cause) return causeOf(error.cause);
  return messageOf(error).replace(/ (to )?[\d.]+:\d+/, '');
}

const connectionKeyOf = ({ metadata }: Pod): string =>
  `${metadata.uid} ${metadata.annotations?.[ANNOTATIONS.admin]}`;

export class BrokerConnections {
  readonly #client: KubeClient;
  readonly #isDirect: boolean;
  readonly #nodeIdOf: (pod: Pod) => number;
  readonly #open = new Map<string, Promise<Connection>>();
  readonly #expiries = new WeakMap<Promise<Connection>, number>();
  #pods: Pod[] = [];
  /** The same broker is asked for as long as it answers, since another's metadata may be older. */
  #preferredBroker: number | undefined;

  constructor(client: KubeClient, isDirect: boolean, nodeIdOf: (pod: Pod) => number) {
    this.#nodeIdOf = nodeIdOf;
    this.#client = client;
    this.#isDirect = isDirect;
  }

  usePods(pods: Pod[]): void {
    this.#pods = pods.filter((pod) => isPodReady(pod) && pod.metadata.annotations?.[ANNOTATIONS.admin]);
    for (const key of this.#open.keys())
      if (!this.#pods.some((pod) => connectionKeyOf(pod) === key)) this.#drop(key);
  }

  /** Sends a request to one broker. A reply that holds errors is returned too, since a batch can fail in part. */
  async to<T>(id: number, request: BrokerRequest<T>): Promise<T> {
    const pod = this.#pods.find((each) => this.#nodeIdOf(each) === id);
    if (!pod) throw new Error(`broker ${id} is not ready`);
    const key = connectionKeyOf(pod);
    this.#dropIfExpired(key);
    const opening = this.#open.get(key) ?? this.#connect(pod);
    this.#open.set(key, opening);
    try {
      return await request(await opening);
    } catch (error) {
      if (error instanceof ResponseError) return error.response as T;
      if (this.#open.get(key) === opening) this.#drop(key);
      throw new Error(`broker ${id}: ${causeOf(error)}`, { cause: error });
    }
  }

  /** Tries one broker after another, so the request must be safe to repeat. */
  async toAny<T>(request: BrokerRequest<T>): Promise<T> {
    const ids = this.#pods.map(this.#nodeIdOf).sort((a, b) => a - b);
    const first = Math.max(0, ids.indexOf(this.#preferredBroker ?? NaN));
    let failure: unknown;
    for (const id of [...ids.slice(first), ...ids.slice(0, first)].slice(0, MOST_TRIES)) {
      this.#preferredBroker = id;
      try {
        return await this.to(id, request);
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure ?? new Error('no broker is ready');
  }

  /** A connection that outlived the broker's certificate would let a roll restart a node that could never rejoin. */
  #dropIfExpired(key: string): void {
    const opened = this.#open.get(key);
    if (opened && Date.now() > (this.#expiries.get(opened) ?? Infinity)) this.#drop(key);
  }

  #drop(key: string): void {
    this.#open
      .get(key)
      ?.then((connection) => connection.socket.destroy())
      .catch(() => undefined);
    this.#open.delete(key);
  }

  async #connect(pod: Pod): Promise<Connection> {
    const { metadata, status } = pod;
    const { name, namespace = '', annotations } = metadata;
    const endpoint = JSON.parse(annotations?.[ANNOTATIONS.admin] ?? '') as AdminEndpoint;
    const credentials = await credentialsFor(endpoint, async (secret) => {
      const found = await this.#client.get<Secret>(SECRETS, { namespace, name: secret });
      if (!found) throw new Error(`Secret ${keyOf({ namespace, name: secret })} does not exist`);
      return found;
    });
    const { host, port } = this.#isDirect
      ? { host: status?.podIP, port: endpoint.port }
      : await forwardOnce(this.#client, { namespace, name, port: endpoint.port }, CONNECT_MS);
    if (!host) throw new Error('its pod has no address');
    const connection = new Connection('spillway', {
      ...credentials,
      connectTimeout: CONNECT_MS,
      requestTimeout: REQUEST_MS,
    });
    // Each request learns of a failure for itself.
    connection.on('error', () => undefined);
    const connecting = connection.connect(host, port);
    screenReplies(connection.socket, credentials.tls ? 'secureConnect' : 'connect');
    await connecting;
    const opened = this.#open.get(connectionKeyOf(pod));
    if (opened) this.#expiries.set(opened, validUntil(connection.socket, Date.now()));
    // Brokers close idle connections. The next call then connects afresh.
    connection.on(
      'close',
      () => this.#open.get(connectionKeyOf(pod)) === opened && this.#drop(connectionKeyOf(pod)),
    );
    return connection;
  }
}
