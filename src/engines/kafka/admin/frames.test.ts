import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { screenReplies } from './frames.ts';

function frame(length: number, claimed = length) {
  const bytes = Buffer.alloc(4 + length, 0xff);
  bytes.writeInt32BE(claimed);
  return bytes;
}

function screened(chunks: Buffer[], read: (chunk: Buffer) => unknown) {
  const socket = new PassThrough().on('error', () => undefined);
  socket.once('connect', () => socket.on('data', read));
  screenReplies(socket as unknown as Socket, 'connect');
  socket.emit('connect');
  for (const chunk of chunks) socket.emit('data', chunk);
  return socket;
}

test('sound frames pass whole, and a bad length ends the connection, wherever the chunks are cut', () => {
  const lengths = fc.array(fc.integer({ min: 5, max: 40 }));
  const bad = fc.option(fc.constantFrom(-1, 0, 4, 32 * 2 ** 20 + 1, 2 ** 31 - 1));
  fc.assert(
    fc.property(lengths, bad, fc.integer({ min: 1, max: 50 }), (sound, claimed, size) => {
      const stream = Buffer.concat([
        ...sound.map((n) => frame(n)),
        ...(claimed === null ? [] : [frame(0, claimed)]),
      ]);
      const chunks = Array.from({ length: Math.ceil(stream.length / size) }, (_, i) =>
        stream.subarray(i * size, (i + 1) * size),
      );
      const read: Buffer[] = [];
      expect(screened(chunks, (chunk) => read.push(chunk)).destroyed).toBe(claimed !== null);
      expect(read).toEqual(claimed === null ? chunks : chunks.slice(0, -1));
    }),
  );
});

test("what the library's reader throws ends the connection, and not the process", () => {
  expect(screened([frame(5)], () => JSON.parse('')).errored).toBeInstanceOf(SyntaxError);
});
