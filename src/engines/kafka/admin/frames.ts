// The library trusts a broker's framing: it buffers up to 2 GiB for one reply, and on a length that is too
// short it throws where nothing can catch it. Users run whatever they like on a broker's port.
import type { Socket } from 'node:net';

const LENGTH_BYTES = 4;
/** A correlation id and a body. */
const MIN_REPLY_BYTES = 5;
/** The metadata of half a million partitions fits. */
const MAX_REPLY_BYTES = 32 * 2 ** 20;

/** Returns a function that takes a stream's chunks in order, and throws on a frame's length that cannot be right. */
function lengthChecker(): (chunk: Buffer) => void {
  let header = Buffer.alloc(0);
  let left = 0;
  return (chunk) => {
    for (let at = 0; at < chunk.length;) {
      const taken = Math.min(chunk.length - at, left || LENGTH_BYTES - header.length);
      if (left > 0) left -= taken;
      else header = Buffer.concat([header, chunk.subarray(at, at + taken)]);
      at += taken;
      if (header.length < LENGTH_BYTES) continue;
      left = header.readInt32BE();
      header = Buffer.alloc(0);
      if (left < MIN_REPLY_BYTES || left > MAX_REPLY_BYTES)
        throw new Error(`its answer is not Kafka's, or is longer than ${MAX_REPLY_BYTES} bytes`);
    }
  };
}

/** Stands between the socket and the library's reader, which the library attaches on `event`. */
export function screenReplies(socket: Socket, event: 'connect' | 'secureConnect'): void {
  socket.once(event, () => {
    const readers = socket.listeners('data') as ((chunk: Buffer) => void)[];
    const check = lengthChecker();
    socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
      try {
        check(chunk);
        for (const read of readers) read(chunk);
      } catch (error) {
        socket.destroy(error as Error);
      }
    });
  });
}
