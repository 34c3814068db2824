// Writes the parts of the chart that come from the code, the page on permissions, and Argo CD's list of kinds.
import { readFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import manifest from '../package.json' with { type: 'json' };
import { toCrd } from '../src/schema/crd.ts';
import { deletionProtectionObjects } from '../src/fleet/deletion-protection.ts';
import { FLEET_KINDS } from '../src/fleet/model/kinds.ts';
import { definitionsOf, DEFAULT_KINDS, KINDS } from '../src/operator/kinds.ts';
import { apiGroupOf } from '../src/schema/group-kind.ts';
import type { ResourceDefinition } from '../src/schema/resource-definition.ts';
import { chartParts } from './chart/parts.ts';
import { permissionsPage } from './chart/permissions-page.ts';
import { chartPermissions } from './chart/rules.ts';
import { valuesSchema } from './chart/values-schema.ts';
import { removeStrays, writeGenerated } from './generated.ts';

const CHART = 'charts/spillway';
const CRDS = `${CHART}/files/crds`;
const NOTICE = 'Written by `make generate`. Change the source, not this file.';

const asYaml = (value: object): string =>
  `# ${NOTICE}\n${stringify(value, { aliasDuplicateObjects: false })}`;

await writeGenerated(
  `${CHART}/Chart.yaml`,
  asYaml({
    apiVersion: 'v2',
    name: manifest.name,
    description: manifest.description,
    version: manifest.version,
    appVersion: manifest.version,
    // For scheduling gates. The suffix admits versions such as 1.30.2-gke.1.
    kubeVersion: '>=1.27.0-0',
  }),
);
await writeGenerated(`${CHART}/values.schema.json`, JSON.stringify({ $comment: NOTICE, ...valuesSchema() }));
await writeGenerated(`${CHART}/files/permissions.yaml`, asYaml(chartPermissions()));
await writeGenerated(
  `${CHART}/files/deletion-protection.yaml`,
  asYaml({ objects: deletionProtectionObjects().map(({ object }) => object) }),
);
await writeGenerated('docs/permissions.md', [`<!-- ${NOTICE} -->`, ...permissionsPage()].join('\n\n'));

const crds = new Map(
  [
    ...chartParts().map(({ name, apis }) => ({ name, kinds: definitionsOf(apis) })),
    { name: 'fleet', kinds: FLEET_KINDS },
  ].flatMap(({ name, kinds }) =>
    kinds.map(toCrd).map((crd) => [`${CRDS}/${name}/${crd.metadata.name}.json`, crd] as const),
  ),
);
// Without white space: a release holds each CRD twice, and must fit in a Secret of 1 MiB.
for (const [name, crd] of crds)
  await writeGenerated(name, `${JSON.stringify(crd)}\n`, { isFormatted: false });
await removeStrays(CRDS, [...crds.keys()]);

// The script is written by hand under the first kind, and every other kind refers to it.
const HEALTH_CHECKS = 'argo-cd/argocd-cm.yaml';
const script = (await readFile(new URL(`../${HEALTH_CHECKS}`, import.meta.url), 'utf8')).replace(
  /^.*: \*check\n/gm,
  '',
);
const keyOf = ({ resource }: ResourceDefinition): string =>
  `  resource.customizations.health.${apiGroupOf(resource)}_${resource.kind}:`;
function withAliases(text: string, kinds: ResourceDefinition[]): string {
  const keys = kinds.map(keyOf).filter((key) => !text.includes(key));
  return text + keys.map((key) => `${key} *check\n`).join('');
}
await writeGenerated(HEALTH_CHECKS, withAliases(script, DEFAULT_KINDS));

// Opt-in kinds have a file of their own, since their checks replace Argo CD's own for the other operator's objects.
const optIn = KINDS.filter((kind) => !DEFAULT_KINDS.map(keyOf).includes(keyOf(kind)));
const optInScript = script
  .replace(
    /^(#.*\n)+/,
    "# The check of argocd-cm.yaml, for Apache's Flink kinds. `make generate` writes this file.\n",
  )
  .replace(/^.*:(?= &check)/m, optIn.map(keyOf)[0] ?? '');
await writeGenerated('argo-cd/argocd-cm-apache-flink.yaml', withAliases(optInScript, optIn));
