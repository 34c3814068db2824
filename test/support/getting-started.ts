// Follows docs/getting-started.md word for word.
import { readFileSync } from 'node:fs';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { run } from '../../sandbox/command.ts';
import { installTools } from '../../sandbox/tools.ts';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/** Each block of commands, with its heading and the output that the page shows after it. */
export const STEPS = readFileSync(join(ROOT, 'docs/getting-started.md'), 'utf8')
  .split(/^## /m)
  .flatMap((section) =>
    [...section.matchAll(/```sh\n([^]*?)```(?:\s*```text\n([^]*?)```)?/g)].map(([, commands, shown]) => ({
      heading: section.split('\n')[0]!,
      commands: commands!,
      shown,
    })),
  );

/** Numbers and ages differ from run to run, and the widths of columns with them. */
const shapeOf = (text: string) =>
  text
    .trim()
    .replace(/(?<![\w/])\d[\dsm]*(?![\w/])/g, 'N')
    .replace(/ +/g, ' ');

async function programsOnPath(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'spillway-path-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const ours = Object.entries(manifest.bin).map(([name, file]) => [name, join(ROOT, file)] as const);
  for (const [name, file] of [...Object.entries(await installTools(['kubectl', 'helm'])), ...ours])
    await symlink(file, join(directory, name));
  return directory + delimiter + process.env.PATH;
}

/** Runs the commands under a heading, and checks that their output ends as the page shows. */
export async function follow(heading: string, kubeconfig: string) {
  const env = { KUBECONFIG: kubeconfig, PATH: await programsOnPath() };
  const steps = STEPS.filter((step) => step.heading === heading);
  expect(steps).not.toEqual([]);
  for (const step of steps) {
    // A reader has one shell, which remembers functions.
    const earlier = STEPS.slice(0, STEPS.indexOf(step));
    const functions = earlier.flatMap(({ commands }) => commands.match(/^\w+\(\) \{.*\n/gm) ?? []).join('');
    const output = await run('bash', ['-ec', functions + step.commands], {
      cwd: ROOT,
      env,
      timeoutMs: 600_000,
    });
    console.log(`$ ${step.commands}${output}`);
    if (!step.shown) continue;
    const end = output.split('\n').slice(-step.shown.split('\n').length);
    expect.soft(shapeOf(end.join('\n'))).toBe(shapeOf(step.shown));
  }
}
