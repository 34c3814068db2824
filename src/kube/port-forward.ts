// Connects to a pod's port through the API server, as `kubectl port-forward` does.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import type { WebSocket } from 'undici';
import { pathOf, type KubeClient } from './client.ts';
import { withDeadline } from './deadline.ts';
import { PODS } from './resources.ts';

const PROTOCOL = 'v4.channel.k8s.io';
const DATA_CHANNEL = 0;
/** A WebSocket has no event for a drained buffer, so a writer that is this far ahead polls it. */
const MAX_BUFFERED_BYTES = 2 ** 20;
const DRAIN_POLL_MS = 10;

interface PodPort {
  namespace: string;
  name: string;
  port: number;
}

/**
 * The port-forward protocol as a stream. Each message starts with its channel, and each channel with the port's
 * two bytes.
 */
function streamOver(socket: WebSocket): Duplex {
  const begun = new Set<number>();
  const whenDrained = (done: () => void): void => {
    if (socket.readyState !== socket.OPEN || socket.bufferedAmount < MAX_BUFFERED_BYTES) done();
    else setTimeout(whenDrained, DRAIN_POLL_MS, done);
  };
  const stream = new Duplex({
    read: () => undefined,
    write(chunk: Buffer, _, done) {
      socket.send(Buffer.concat([Buffer.of(DATA_CHANNEL), chunk]));
      whenDrained(done);
    },
    destroy(error, done) {
      socket.close();
      done(error);
    },
  });
  socket.binaryType = 'arraybuffer';
  socket.addEventListener('message', ({ data }) => {
    const message = Buffer.from(data as ArrayBuffer);
    const channel = message[0] ?? DATA_CHANNEL;
    const payload = message.subarray(begun.has(channel) ? 1 : 3);
    begun.add(channel);
    if (payload.length === 0) return;
    if (channel === DATA_CHANNEL) stream.push(payload);
    else stream.destroy();
  });
  socket.addEventListener('close', () => stream.push(null));
  return stream;
}

/** One connection to a pod's port, through the API server and the kubelet. No NetworkPolicy applies to it. */
export function openTunnel(
  client: KubeClient,
  { namespace, name, port }: PodPort,
  timeoutMs: number,
): Promise<Duplex> {
  const path = pathOf(PODS, { namespace, name, subresource: 'portforward' }, { ports: port });
  return withDeadline({ timeoutMs }, async (deadline) => {
    const socket = await client.webSocket(path, PROTOCOL);
    const stream = streamOver(socket);
    if (deadline.aborted) stream.destroy();
    deadline.addEventListener('abort', () => stream.destroy());
    await new Promise((resolve, reject) => {
      socket.addEventListener('open', resolve);
      socket.addEventListener('error', () =>
        reject(new Error(`the API server forwards no port to pod ${name}; is pods/portforward allowed?`)),
      );
    });
    return stream;
  });
}

/**
 * Opens a loopback address that leads to a pod's port, for a client that can only dial an address. The address
 * takes one connection, which must come at once, so that no other local process can use it later.
 */
export async function forwardOnce(
  client: KubeClient,
  target: PodPort,
  timeoutMs: number,
): Promise<{ host: string; port: number }> {
  const tunnel = await openTunnel(client, target, timeoutMs);
  const server = createServer({ noDelay: true }).unref();
  const abandon = (): void => {
    server.close();
    tunnel.destroy();
  };
  const unclaimed = setTimeout(abandon, timeoutMs).unref();
  server.once('connection', (socket) => {
    clearTimeout(unclaimed);
    server.close();
    socket.on('error', () => undefined).on('close', () => tunnel.destroy());
    if (tunnel.destroyed) return void socket.destroy();
    tunnel.on('close', () => socket.destroySoon());
    socket.pipe(tunnel).pipe(socket);
  });
  try {
    await once(server.listen(0, '127.0.0.1'), 'listening');
  } catch (error) {
    abandon();
    throw error;
  }
  return { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
}
