import { connect, type Server } from 'node:net';

/** Joins each connection to a listener with a new one to `target`. */
export function relay(listener: Server, target: { host: string; port: number }): void {
  listener.on('connection', (client) => {
    const server = connect(target);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      from.setNoDelay(true);
      from.on('error', () => to.destroy());
      from.pipe(to);
    }
  });
}
