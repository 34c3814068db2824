// One JVM of the bridge, as the guard sees it: from when it is asked for until it ends. StoreBridge.java has the
// protocol.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

export type BridgeField = string | Uint8Array;

export interface BridgeReply {
  outcome: 'ok' | 'absent' | 'failed';
  fields: Buffer[];
}

export class BridgeConnection {
  readonly token = randomBytes(16).toString('hex');
  /** Resolves to why the JVM has ended. */
  readonly ended: Promise<Error>;
  /** The JVM has shown the token. */
  readonly opened: Promise<Socket>;
  #end!: (reason: Error) => void;
  readonly #server = createServer({ noDelay: true });
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Map<string, { resolve(reply: BridgeReply): void; reject(reason: Error): void }>();
  #reason: Error | undefined;
  #count = 0;

  constructor() {
    this.ended = new Promise((resolve) => (this.#end = resolve));
    this.opened = new Promise((resolve, reject) => {
      this.#server.on('connection', (socket) => this.#admit(socket, resolve));
      void this.ended.then(reject);
    });
    this.opened.catch(() => undefined);
  }

  /** Returns the port. */
  async listen(): Promise<number> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    if (this.#reason) this.#server.close();
    return (this.#server.address() as AddressInfo).port;
  }

  async send(verb: string, fields: BridgeField[]): Promise<BridgeReply> {
    const socket = await this.opened;
    if (this.#reason) throw this.#reason;
    const id = String(++this.#count);
    socket.write(
      `${[id, verb, ...fields.map((field) => Buffer.from(field).toString('base64'))].join(' ')}\n`,
    );
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  close(reason: Error): void {
    this.#reason ??= reason;
    this.#end(this.#reason);
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
    for (const call of this.#waiting.values()) call.reject(this.#reason);
    this.#waiting.clear();
  }

  /** Any container of the pod can connect, and the first request holds Flink's secrets. */
  #admit(socket: Socket, open: (socket: Socket) => void): void {
    let isKnown = false;
    this.#sockets.add(socket);
    socket.on('close', () => {
      this.#sockets.delete(socket);
      if (isKnown) this.close(new Error("the bridge's JVM stopped"));
    });
    const lines = createInterface({ input: socket });
    // A socket that fails also closes.
    for (const stream of [socket, lines]) stream.on('error', () => undefined);
    lines.on('line', (line) => {
      if (isKnown) return this.#receive(line);
      if (line !== this.token || socket.destroyed) return void socket.destroy();
      isKnown = true;
      this.#server.close();
      open(socket);
    });
    // This listener goes ahead of the line reader, which would pass on the half of a reply that a dying JVM left.
    socket.prependListener('end', () => lines.removeAllListeners('line'));
  }

  #receive(line: string): void {
    const [id = '', outcome, ...fields] = line.split(' ');
    const reply = { outcome, fields: fields.map((field) => Buffer.from(field, 'base64')) };
    this.#waiting.get(id)?.resolve(reply as BridgeReply);
    this.#waiting.delete(id);
  }
}
