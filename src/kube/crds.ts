// Creates a CRD, or replaces it in place. None is ever deleted, since its objects would go with it.
import { setTimeout as sleep } from 'node:timers/promises';
import { CATEGORY, type Crd } from '../schema/crd.ts';
import type { KubeClient } from './client.ts';
import { hasCode } from './errors.ts';
import { CRDS } from './resources.ts';

export interface InstalledCrd extends Crd {
  spec: Crd['spec'] & { conversion?: { strategy: string } };
  status?: { storedVersions?: string[]; conditions?: { type: string; status: string; message?: string }[] };
}

const ESTABLISHED_WITHIN_MS = 60_000;
const MAX_CONFLICTS = 5;

export const isForeign = (crd: Crd | undefined): boolean =>
  crd !== undefined && !crd.spec.names.categories?.includes(CATEGORY);

/** Replaces only the version that was checked, so a CRD that another operator installs meanwhile is safe too. */
export async function installCrd(client: KubeClient, crd: Crd, takeOver: boolean): Promise<string> {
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

export async function waitUntilServed(client: KubeClient, { metadata }: Crd): Promise<void> {
  const deadline = Date.now() + ESTABLISHED_WITHIN_MS;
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
