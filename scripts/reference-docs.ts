// Writes the pages of docs/ that come from the code. With --check, it only fails if one is stale.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { KINDS } from '../src/operator/kinds.ts';
import { compatibilityPage } from './reference/compatibility.ts';
import { metricsPage } from './reference/metrics.ts';
import { settingsPage } from './reference/settings.ts';

const NOTICE = '<!-- Written by `make generate`. Change the source, not this page. -->';
const PAGES = {
  'docs/compatibility.md': compatibilityPage(KINDS),
  'docs/settings.md': settingsPage(),
  'docs/metrics.md': metricsPage(),
};

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
for (const [name, blocks] of Object.entries(PAGES)) {
  const filepath = fileURLToPath(new URL(`../${name}`, import.meta.url));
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
