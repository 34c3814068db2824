// Whatever is added under examples/ is found here, and must pass.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const manifests = readdirSync('examples', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.(ya?ml|json)$/.test(name) && !name.includes('/target/'))
  .map((name) => join('examples', name));

const validate = (args: string[], input?: string) =>
  spawnSync(process.execPath, ['dist/spillway.js', 'validate', ...args], { input, encoding: 'utf8' });

// One at a time, since some are alternatives to each other.
test.each(manifests)('%s passes spillway validate, with no warning', (file) => {
  const { status, stdout, stderr } = validate([file]);
  expect({ status, said: stdout + stderr }).toEqual({
    status: 0,
    said: expect.not.stringMatching(/: (warning|error)/),
  });
});

test('control: an example with a typo does not', () => {
  expect(manifests).toContain('examples/pipeline/job.yaml');
  const typo = readFileSync('examples/pipeline/job.yaml', 'utf8').replace('savepointsDir', 'savepointDir');
  const { status, stdout, stderr } = validate(['-'], typo);
  expect({ status, said: stdout + stderr }).toEqual({
    status: 1,
    said: expect.stringMatching(/: error.*savepointDir/),
  });
});
