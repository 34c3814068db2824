import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

type LinkState = 'up' | 'cut' | 'silent';

export interface Link {
  url: string;
  set(state: LinkState): void;
  stop(): void;
}

/** A network link to a server on loopback, which can be cut or made to swallow everything. TLS passes through. */
export async function startLink(url: string): Promise<Link> {
  const { hostname, port } = new URL(url);
  const sockets = new Set<Socket>();
  let state: LinkState = 'up';
  const server = createServer({ noDelay: true }, (near) => {
    if (state === 'cut') return void near.destroy();
    const far = connect({ port: Number(port), host: hostname, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (chunk) => state === 'up' && to.write(chunk));
      from.on('error', () => undefined).on('close', () => (sockets.delete(from), to.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const set = (next: LinkState): void => {
    if (next !== state && next !== 'silent') for (const socket of sockets) socket.destroy();
    state = next;
  };
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    set,
    stop() {
      set('cut');
      server.close();
    },
  };
}
