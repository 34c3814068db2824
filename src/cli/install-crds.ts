// Installs Spillway's CRDs. Other operators have CRDs of the same names, and replacing one of those cuts
// that operator off from its objects, so it is done only on request.
import { setTimeout as sleep } from 'node:timers/promises';
import { apisToInstall, enginesOf, flagsFor, isOptIn } from '../operator/api-selection.ts';
import { CATEGORY, type Crd } from '../schema/crd.ts';
import { ADOPT_ANNOTATION } from '../schema/foreign.ts';
import { canProtectFromDeletion, deletionProtectionObjects } from '../fleet/deletion-protection.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { CRDS } from '../kube/resources.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { apiGroupOf } from '../schema/group-kind.ts';
import { connected, type ClusterFlags } from './connection.ts';
import { crdsFor } from './crds.ts';
import { print } from './output.ts';

export interface InstallFlags extends ClusterFlags {
  takeOver?: boolean;
}

interface InstalledCrd extends Crd {
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

const ESTABLISHED_WITHIN_MS = 60_000;
const MAX_CONFLICTS = 5;

const isForeign = (crd: Crd | undefined): boolean =>
  crd !== undefined && !crd.spec.names.categories?.includes(CATEGORY);

/** Names the CRDs in the way, and the flags that leave them out. */
function refusalFor(foreign: Crd[], settings: Settings): string {
  const groups = new Set(foreign.map(({ spec }) => spec.group));
  const wanted = apisToInstall(settings);
  // `--engines` cannot leave out one of an engine's default APIs, so a clash with one rules out the engine.
  const ruledOut = enginesOf(wanted.filter((api) => groups.has(api.group) && !isOptIn(api)));
  const clear = wanted.filter(({ group, engine }) => !groups.has(group) && !ruledOut.includes(engine));
  const isFleetClear = !FLEET_KINDS.some(({ resource }) => groups.has(apiGroupOf(resource)));
  const flags = `--role ${isFleetClear ? settings.role : 'member'} ${flagsFor(clear)}`;
  return [
    `these CRDs are another operator's, so nothing was changed: ${foreign.map(({ metadata }) => metadata.name).join(', ')}.`,
    clear.length > 0 && `To run beside that operator, give ${flags}.`,
    'To move from it to Spillway, follow docs/migration.md and add --take-over.',
  ]
    .filter(Boolean)
    .join('\n');
}

/** Replaces only the version that was checked, so a CRD that another operator installs meanwhile is safe too. */
async function install(client: KubeClient, crd: Crd, takeOver: boolean): Promise<string> {
  for (let tries = 1; ; tries++) {
    const live = await client.get<Crd>(CRDS, crd.metadata);
    if (isForeign(live) && !takeOver) throw new Error('another operator has just installed it');
    if (live?.metadata.deletionTimestamp) throw new Error('it is being deleted; try again once it has gone');
    try {
      if (!live) return await client.create(CRDS, crd).then(() => 'created');
      const annotations = { ...live.metadata.annotations, ...crd.metadata.annotations };
      const stored = await client.replace(CRDS, { ...crd, metadata: { ...live.metadata, annotations } });
      if (stored.metadata.generation === live.metadata.generation) return 'unchanged';
      return isForeign(live) ? 'replaced' : 'updated';
    } catch (error) {
      if (!hasCode(error, 409) || tries === MAX_CONFLICTS) throw error;
    }
  }
}

async function waitUntilServed(client: KubeClient, { metadata }: Crd, deadline: number): Promise<void> {
  for (;;) {
    const { conditions } = (await client.get<InstalledCrd>(CRDS, metadata))?.status ?? {};
    if (conditions?.some(({ type, status }) => type === 'Established' && status === 'True')) return;
    const clash = conditions?.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
    if (clash || Date.now() > deadline)
      throw new Error(
        `the API server does not serve ${metadata.name}: ${clash?.message ?? 'it is not established'}`,
      );
    await sleep(100);
  }
}

async function installDeletionProtection(client: KubeClient): Promise<void> {
  if (!(await canProtectFromDeletion(client)))
    return print(
      process.stderr,
      'warning: deletion protection is not installed, since it needs Kubernetes 1.30\n',
    );
  for (const { resource, object } of deletionProtectionObjects()) {
    await client.apply(resource, object);
    print(process.stdout, `${object.kind} ${object.metadata.name} applied\n`);
  }
}

export function installCrdsCommand(
  settings: Settings,
  { takeOver = false, ...flags }: InstallFlags,
): Promise<void> {
  const crds = crdsFor(settings);
  return connected(flags, async ({ client }) => {
    const installed = await Promise.all(crds.map(({ metadata }) => client.get<Crd>(CRDS, metadata)));
    const foreign = crds.filter((_, index) => isForeign(installed[index]));
    if (foreign.length > 0 && !takeOver) throw new Error(refusalFor(foreign, settings));

    for (const crd of crds) {
      const result = await install(client, crd, takeOver).catch((cause: unknown) => {
        throw new Error(`cannot install ${crd.metadata.name}: ${messageOf(cause)}`, { cause });
      });
      print(process.stdout, `${crd.metadata.name} ${result}\n`);
    }
    const deadline = Date.now() + ESTABLISHED_WITHIN_MS;
    for (const crd of crds) await waitUntilServed(client, crd, deadline);
    if (settings.role === 'hub') await installDeletionProtection(client);
    if (foreign.length > 0)
      print(
        process.stdout,
        `Spillway leaves the other operator's objects alone until you annotate each with ${ADOPT_ANNOTATION}=true, or set --adopt all.\n`,
      );
  });
}
