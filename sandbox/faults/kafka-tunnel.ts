// The far end of a port-forward to a broker. The stream is split into Kafka's requests, so that a fault can hit one
// of them as it can a request to the API server.
import type { IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { protocolAPIsById } from '@platformatic/kafka';
import { WebSocketServer, type WebSocket } from 'ws';
import type { Fault, FaultRule, ProxiedRequest } from '../fault-proxy.ts';

const DATA_CHANNEL = Buffer.of(0);
const READING = /^(Describe|List|Metadata|ApiVersions)/;

/** Returns a handler for the stream's chunks. Frames are handled one at a time, in order, as a broker does. */
function framing(onFrame: (frame: Buffer) => Promise<void>): (chunk: Buffer) => void {
  let pending = Buffer.alloc(0);
  let handled = Promise.resolve();
  return (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE()) {
      const frame = pending.subarray(0, 4 + pending.readInt32BE());
      pending = pending.subarray(frame.length);
      handled = handled.then(() => onFrame(frame));
    }
  };
}

function relay(tunnel: WebSocket, path: string, port: number, judge: FaultRule): void {
  const broker = connect({ port, host: '127.0.0.1', noDelay: true });
  const sent = new Map<number, { request: ProxiedRequest; fault: Fault | undefined }>();
  const toBroker = framing(async (frame) => {
    const api = protocolAPIsById[frame.readInt16BE(4)] ?? '';
    const request = { method: READING.test(api) ? 'GET' : 'POST', path: `${path}/${api}`, isWatch: false };
    const fault = await judge(request);
    if (fault?.type === 'hang') return;
    if (fault && fault.type !== 'lose-reply' && fault.type !== 'before-reply') return tunnel.terminate();
    sent.set(frame.readInt32BE(8), { request, fault });
    broker.write(frame);
  });
  const toOperator = framing(async (frame) => {
    const { request, fault } = sent.get(frame.readInt32BE(4)) ?? {};
    sent.delete(frame.readInt32BE(4));
    if (request) request.status = 200;
    if (fault?.type === 'before-reply') await fault.run();
    if (fault?.type === 'lose-reply') tunnel.terminate();
    else tunnel.send(Buffer.concat([DATA_CHANNEL, frame]));
  });
  // A channel opens with two bytes for its port.
  tunnel.send(Buffer.concat([DATA_CHANNEL, Buffer.alloc(2)]));
  tunnel.on('message', (message: Buffer) => toBroker(message.subarray(1)));
  tunnel.on('error', () => undefined).on('close', () => broker.end());
  broker.on('data', toOperator);
  broker.on('error', () => undefined).on('close', () => tunnel.terminate());
}

const upgrades = new WebSocketServer({ noServer: true, clientTracking: false });

/** Leads every port-forward to the broker on this loopback port. */
export const tunnelsTo =
  (port: number) =>
  (incoming: IncomingMessage, socket: Duplex, head: Buffer, judge: FaultRule): void =>
    upgrades.handleUpgrade(incoming, socket, head, (tunnel) =>
      relay(tunnel, incoming.url?.replace(/\?.*/, '') ?? '', port, judge),
    );
