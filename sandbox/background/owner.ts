// The background process that owns the sandbox between `up` and `down`. It takes one request on each
// connection to a socket in its working directory, and answers with lines of JSON.
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { type Sandbox, startSandbox } from '../cluster.ts';
import { type Reply, type Request, socketName } from './protocol.ts';

const clients = new Set<Socket>();
let sandbox: Promise<Sandbox> | undefined;
let isUp = false;

function reply(client: Socket, message: Reply): void {
  client.write(`${JSON.stringify(message)}\n`);
}

function progress(line: string): void {
  for (const client of clients) reply(client, { type: 'progress', line });
}

async function up(request: Request & { type: 'up' }): Promise<Reply> {
  sandbox ??= startSandbox({ ...request, progress });
  const { clusters } = await sandbox;
  isUp = true;
  if (request.clusters !== undefined && request.clusters !== clusters.length) {
    throw new Error(
      `A sandbox of ${clusters.length} is already up; end it first with \`make sandbox-down\`.`,
    );
  }
  for (const cluster of clusters) for (const image of request.images) await cluster.loadImage(image);
  return { type: 'done', clusters: clusters.map(({ name, kubeconfig }) => ({ name, kubeconfig })) };
}

async function down(): Promise<Reply> {
  try {
    await (await sandbox)?.stop();
    return { type: 'done', clusters: [] };
  } finally {
    isUp = false;
  }
}

/** Exiting also ends a sandbox that is half started, as it should after Ctrl-C in `up`. */
function exitIfUnwanted(): void {
  if (!isUp && clients.size === 0) process.exit();
}

// This process runs under a lock, so a socket that is already there was left by a dead owner.
rmSync(socketName, { force: true });
process.on('exit', () => rmSync(socketName, { force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

createServer((client) => {
  clients.add(client);
  client.on('close', () => {
    clients.delete(client);
    exitIfUnwanted();
  });
  createInterface({ input: client })
    .on('error', () => client.destroy())
    .once('line', (line) => {
      const request = JSON.parse(line) as Request;
      (request.type === 'up' ? up(request) : down()).then(
        (answer) => reply(client, answer),
        (error: Error) => reply(client, { type: 'failed', message: error.message }),
      );
    });
}).listen(socketName, () => chmodSync(socketName, 0o600));

// For an `up` that was interrupted before it connected.
setTimeout(exitIfUnwanted, 10_000);
