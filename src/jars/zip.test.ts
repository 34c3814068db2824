import { open, writeFile } from 'node:fs/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jarOf, scratchFile } from '../../test/support/jars.ts';
import { inspectZip } from './zip.ts';

async function inspect(file: string, content: Buffer | string) {
  await writeFile(file, content);
  const handle = await open(file);
  return inspectZip(handle, content.length).finally(() => handle.close());
}

test.each(['', 'PK', '<html>Sign in</html>'])('%j is no zip', async (content) =>
  expect(await inspect(scratchFile().file, content)).toBe('other'),
);

test('a jar is whole, and no beginning of it is, even when it stores another jar', async () => {
  const { file } = scratchFile();
  const options = fc.record({
    comment: fc.oneof(fc.string(), fc.constant('c'.repeat(0xffff))),
    zip64: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(options, options, fc.nat(), async (inner, outer, cut) => {
      const jar = jarOf(jarOf('inner', inner), outer);
      expect(await inspect(file, jar)).toBe('whole');
      expect(await inspect(file, jar.subarray(0, 4 + (cut % (jar.length - 4))))).toBe('truncated');
    }),
    { seed: 1 },
  );
});
