// Writes the pages of docs/ that come from the code. With --check, it only fails if one is stale.
import { KINDS } from '../src/operator/kinds.ts';
import { removeStrays, writeGenerated } from './generated.ts';
import { compatibilityPage, fieldPages } from './reference/fields.ts';
import { metricsPage } from './reference/metrics.ts';
import { operatorKeysPage } from './reference/operator-keys.ts';
import { settingsPage } from './reference/settings.ts';

const NOTICE = '<!-- Written by `make generate`. Change the source, not this page. -->';
const FIELDS = 'docs/fields';
const PAGES: Record<string, string[]> = {
  'docs/compatibility.md': compatibilityPage(KINDS),
  ...Object.fromEntries(fieldPages(KINDS).map(([name, blocks]) => [`${FIELDS}/${name}`, blocks])),
  'docs/settings.md': settingsPage(),
  'docs/flink-operator-keys.md': operatorKeysPage(),
  'docs/metrics.md': metricsPage(),
};

await removeStrays(FIELDS, Object.keys(PAGES));
for (const [name, blocks] of Object.entries(PAGES))
  await writeGenerated(name, [NOTICE, ...blocks].join('\n\n'));
