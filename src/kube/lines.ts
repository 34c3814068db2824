const NEWLINE = 0x0a;

/** Splits a byte stream at newlines. An unfinished last line is dropped: the stream was cut. */
export async function forEachLine(
  chunks: AsyncIterable<Buffer>,
  maxLineBytes: number,
  onLine: (line: string) => void,
): Promise<void> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const tail = chunk.subarray(start, end);
      const line = (held.length > 0 ? Buffer.concat([...held, tail]) : tail).toString();
      held = [];
      heldBytes = 0;
      start = end + 1;
      if (line) onLine(line);
    }
    if (start < chunk.length) held.push(chunk.subarray(start));
    heldBytes += chunk.length - start;
    if (heldBytes > maxLineBytes) throw new Error(`a line is longer than ${maxLineBytes} bytes`);
  }
}
