// Installs Spillway's CRDs. Other operators have CRDs of the same names, and replacing one of those cuts
// that operator off from its objects, so it is done only on request.
import { apisToInstall, enginesOf, flagsFor, isOptIn } from '../operator/api-selection.ts';
import type { Crd } from '../schema/crd.ts';
import { ADOPT_ANNOTATION } from '../schema/foreign.ts';
import { canProtectFromDeletion, deletionProtectionObjects } from '../fleet/deletion-protection.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import type { KubeClient } from '../kube/client.ts';
import { installCrd, isForeign, waitUntilServed } from '../kube/crds.ts';
import { messageOf } from '../kube/errors.ts';
import { CRDS } from '../kube/resources.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { apiGroupOf } from '../schema/group-kind.ts';
import { connected, type ClusterFlags } from './connection.ts';
import { crdsFor } from './crds.ts';
import { print } from './output.ts';

export interface InstallFlags extends ClusterFlags {
  takeOver?: boolean;
}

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
    'To move from it to Spillway, run spillway migrate. To replace only the CRDs, add --take-over.',
  ]
    .filter(Boolean)
    .join('\n');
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
      const result = await installCrd(client, crd, takeOver).catch((cause: unknown) => {
        throw new Error(`cannot install ${crd.metadata.name}: ${messageOf(cause)}`, { cause });
      });
      print(process.stdout, `${crd.metadata.name} ${result}\n`);
    }
    for (const crd of crds) await waitUntilServed(client, crd);
    if (settings.role === 'hub') await installDeletionProtection(client);
    if (foreign.length > 0)
      print(
        process.stdout,
        `Spillway leaves the other operator's objects alone until you annotate each with ${ADOPT_ANNOTATION}=true, or set --adopt all.\n`,
      );
  });
}
