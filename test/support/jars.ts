// Jars, fetch policies and loopback servers for tests that fetch jars.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';
import type { JarPolicy } from '../../src/jars/fetch.ts';
import { JarProblem } from '../../src/jars/problem.ts';

export const policy: JarPolicy = {
  allowedHosts: [],
  plainHttpRegistries: [],
  maxBytes: 1024 * 1024,
  timeoutMs: 30_000,
};

/** What the operator adds to a policy, in a cluster whose addresses are all private. */
export const asOperator = (...allowedHosts: string[]): Partial<JarPolicy> => ({
  allowedHosts,
  cluster: { domain: 'cluster.local', ranges: async () => [] },
});

export const digestOf = (content: Buffer | string) =>
  `sha256:${createHash('sha256').update(content).digest('hex')}`;

/** Little-endian fields, each given as its width in bytes and its value. */
function fields(...list: [number, number][]): Buffer {
  return Buffer.concat(
    list.map(([width, value]) => {
      const field = Buffer.alloc(8);
      field.writeBigUInt64LE(BigInt(value));
      return field.subarray(0, width);
    }),
  );
}

/** A zip archive with one uncompressed entry. */
export function jarOf(content: Buffer | string, { comment = '', zip64 = false } = {}): Buffer {
  const [name, data] = [Buffer.from('content'), Buffer.from(content)];
  const sizes = fields([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
  const common = Buffer.concat([fields([2, 10], [8, 0]), sizes]);
  const entry = Buffer.concat([fields([4, 0x04034b50]), common, name, data]);
  const directory = Buffer.concat([fields([4, 0x02014b50], [2, 10]), common, Buffer.alloc(14), name]);
  const end64 = [
    fields([4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0], [8, 1], [8, 1]),
    fields([8, directory.length], [8, entry.length]),
    fields([4, 0x07064b50], [4, 0], [8, entry.length + directory.length], [4, 1]),
  ];
  const end = [
    fields([4, 0x06054b50], [4, 0], [2, 1], [2, 1], [4, directory.length]),
    fields([4, zip64 ? 0xffffffff : entry.length], [2, Buffer.byteLength(comment)]),
  ];
  return Buffer.concat([entry, directory, ...(zip64 ? end64 : []), ...end, Buffer.from(comment)]);
}

/** A path in a directory that lasts for one test. */
export function scratchFile() {
  const directory = mkdtempSync(join(tmpdir(), 'spillway-jars-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return { directory, file: join(directory, 'job.jar'), listing: () => readdirSync(directory) };
}

export async function problemOf(attempt: Promise<unknown>): Promise<JarProblem> {
  const outcome = await attempt.catch((error: unknown) => error);
  expect(outcome).toBeInstanceOf(JarProblem);
  return outcome as JarProblem;
}

/** A loopback server that lasts for one test, and remembers its requests. */
export async function serve(listener: RequestListener) {
  const requests: IncomingMessage[] = [];
  const server = createServer(listener).on('request', (request) => requests.push(request));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  return { port, host: `127.0.0.1:${port}`, origin: `http://127.0.0.1:${port}`, requests };
}

export function pourForEver(response: ServerResponse): void {
  const pour = () => response.write(Buffer.alloc(256 * 1024, ' '));
  response.on('drain', pour);
  pour();
}
