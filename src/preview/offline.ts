// A preview from the two specs and the status alone: for a copy in a hub's member, or for a user who may read
// nothing else. The reconciler first builds the old spec's world in memory, and is then given the edit.
import { mapTexts } from '../schema/object.ts';
import { ApiError } from '../kube/errors.ts';
import { SECRETS, VOLUME_CLAIMS } from '../kube/resources.ts';
import type { Change, Preview, Previewer } from '../contracts/preview.ts';
import type { ManagedObject } from '../runtime/status/status.ts';
import type { Backend } from './memory-client.ts';
import { Simulator } from './simulator.ts';

const UNSEEN_VALUE = Buffer.from('unseen-value').toString('base64');

/** Nothing exists but Secrets, which have every key that a spec names. Nothing is known of what pods refer to. */
function standIns(specs: unknown, moreData: () => Promise<object> | undefined): Backend {
  const keys: string[] = [];
  mapTexts(specs, (text, field) => {
    if (field === 'key') keys.push(text);
    return text;
  });
  return {
    list: () => Promise.resolve({ items: [], metadata: { resourceVersion: '' } }),
    async get<T>(...[{ apiVersion, kind }, { name, namespace }, options]: Parameters<Backend['get']>) {
      if (options?.isMetadata || kind === VOLUME_CLAIMS.kind) throw new ApiError(403, undefined);
      if (kind !== SECRETS.kind) return undefined;
      const data = { ...Object.fromEntries(keys.map((key) => [key, UNSEEN_VALUE])), ...(await moreData()) };
      return { apiVersion, kind, metadata: { name, namespace }, data } as T;
    },
  };
}

/** A simulator with the old spec in it, and whatever its status says is running. */
export function startOffline(change: Required<Change<ManagedObject>>, previewer: Previewer): Simulator {
  const { metadata, status } = change.before;
  // A manifest in a Work has no generation, and status has the one that the member last saw.
  const generation = metadata.generation ?? status?.observedGeneration;
  const before = { ...change.before, metadata: { ...metadata, generation } };
  const backend = standIns(change, () => simulator.world.secretData?.());
  const simulator: Simulator = new Simulator(previewer, before, before, { backend });
  simulator.world.seed?.();
  return simulator;
}

export async function previewOffline(
  change: Required<Change<ManagedObject>>,
  previewer: Previewer,
): Promise<Preview> {
  const warmed = startOffline(change, previewer);
  const old = warmed.world.describe(await warmed.run());
  // If the old spec would itself stop something, it is not what runs, and only the status can be gone by.
  const simulator = old.steps.some(({ isDisruptive }) => isDisruptive)
    ? startOffline(change, previewer)
    : warmed;
  const { metadata, status } = simulator.resource;
  const { labels, annotations } = change.after.metadata;
  simulator.memory.put({
    ...change.after,
    metadata: { ...metadata, labels, annotations, generation: (metadata.generation ?? 1) + 1 },
    status,
  });
  const { steps, blockedBy, notes } = simulator.world.describe(await simulator.run());
  // What holds up the old spec here, and not in its own cluster, comes from a stand-in.
  const isArtefact =
    blockedBy?.message === old.blockedBy?.message &&
    !change.before.status?.conditions?.some(({ reason }) => reason === blockedBy?.reason);
  return { steps, blockedBy: isArtefact ? undefined : blockedBy, notes };
}
