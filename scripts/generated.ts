import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';

const { check: isCheck = false } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

const inRepository = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

function reportStale(name: string): void {
  console.error(`${name} is stale. Run \`make generate\`.`);
  process.exitCode = 1;
}

/** Writes a file that comes from the code. With --check, it only fails if the file is stale. */
export async function writeGenerated(name: string, text: string, { isFormatted = true } = {}): Promise<void> {
  const filepath = inRepository(name);
  const fresh = isFormatted ? await format(text, { ...(await resolveConfig(filepath)), filepath }) : text;
  if (existsSync(filepath) && (await readFile(filepath, 'utf8')) === fresh) return;
  if (isCheck) return reportStale(name);
  await mkdir(dirname(filepath), { recursive: true });
  await writeFile(filepath, fresh);
  console.log(`Wrote ${name}.`);
}

/** Removes the files of a generated folder that no longer come from anything. With --check, it only fails. */
export async function removeStrays(folder: string, wanted: string[]): Promise<void> {
  for (const entry of await readdir(inRepository(folder), { recursive: true })) {
    const name = `${folder}/${entry}`;
    if (wanted.includes(name) || (await stat(inRepository(name))).isDirectory()) continue;
    if (isCheck) reportStale(name);
    else await rm(inRepository(name));
  }
}
