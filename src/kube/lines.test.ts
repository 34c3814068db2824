import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { forEachLine } from './lines.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

async function linesOf(chunks: (string | Buffer)[], maxLineBytes = Infinity) {
  const lines: string[] = [];
  const stream = Readable.from(chunks.map((chunk) => Buffer.from(chunk)));
  await forEachLine(stream, maxLineBytes, (line) => lines.push(line));
  return lines;
}

it('gives the same lines wherever the chunks are cut, even inside a character', async () => {
  const line = fc.string({ unit: 'grapheme', minLength: 1 });
  const property = fc.asyncProperty(fc.array(line), fc.array(fc.nat()), async (lines, places) => {
    const bytes = Buffer.from(lines.map((each) => `${each}\n`).join(''));
    const cuts = [0, ...places.map((place) => place % (bytes.length + 1))].sort((a, b) => a - b);
    expect(await linesOf(cuts.map((start, i) => bytes.subarray(start, cuts[i + 1])))).toEqual(lines);
  });
  await fc.assert(property);
});

it('skips empty lines, and drops an unfinished last one', async () => {
  expect(await linesOf(['a\n\n', '\nb\n{"cut'])).toEqual(['a', 'b']);
});

it('limits what it holds of one line, and not the whole stream', async () => {
  expect(await linesOf(['12', '34', '\n12', '34', '\n'], 4)).toEqual(['1234', '1234']);
  await expect(linesOf(['12', '34', '5'], 4)).rejects.toThrow('longer than 4 bytes');
});
