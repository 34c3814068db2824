// Writes the pages of docs/ that come from the code. With --check, it only fails if one is stale.
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { KINDS } from '../src/operator/kinds.ts';
import { compatibilityPage, fieldPages } from './reference/fields.ts';
import { metricsPage } from './reference/metrics.ts';
import { settingsPage } from './reference/settings.ts';

const NOTICE = '<!-- Written by `make generate`. Change the source, not this page. -->';
const FIELDS = 'docs/fields';
const PAGES: Record<string, string[]> = {
  'docs/compatibility.md': compatibilityPage(KINDS),
  ...Object.fromEntries(fieldPages(KINDS).map(([name, blocks]) => [`${FIELDS}/${name}`, blocks])),
  'docs/settings.md': settingsPage(),
  'docs/metrics.md': metricsPage(),
};

const pathOf = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
for (const file of await readdir(pathOf(FIELDS))) {
  const name = `${FIELDS}/${file}`;
  if (name in PAGES) continue;
  if (values.check) {
    console.error(`${name} is the page of no kind. Run \`make generate\`.`);
    process.exitCode = 1;
  } else await rm(pathOf(name));
}
for (const [name, blocks] of Object.entries(PAGES)) {
  const filepath = pathOf(name);
  const fresh = await format([NOTICE, ...blocks].join('\n\n'), {
    ...(await resolveConfig(filepath)),
    filepath,
  });
  if (existsSync(filepath) && (await readFile(filepath, 'utf8')) === fresh) continue;
  if (values.check) {
    console.error(`${name} is stale. Run \`make generate\`.`);
    process.exitCode = 1;
  } else {
    await writeFile(filepath, fresh);
    console.log(`Wrote ${name}.`);
  }
}
