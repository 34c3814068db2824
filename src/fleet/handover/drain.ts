// What `spillway drain` asks of the hub's operator, and how it tells that the member is empty.
import { keyOf } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { InterpreterOf } from '../interpreters/registry.ts';
import { findStorage } from '../interpreters/storage.ts';
import type { Binding } from '../model/binding.ts';
import type { Cluster } from '../model/cluster.ts';
import { hasDataIn } from '../model/data-record.ts';
import { bindingKinds, clusterKind, workKind } from '../model/kinds.ts';
import { bindingOfWork } from '../model/metadata.ts';
import { compareText, DRAIN_TAINT, namedAs, titleOf, workNamespace } from '../model/names.ts';
import { manifestsOf, copyStatusIn, type Work } from '../model/work.ts';
import { conditionOf, UNANSWERED, pollUntil, type HubCommandContext } from './requests.ts';

/** How long a hold must last before the drain gives up. The hub may be about to act on an annotation that ends it. */
const HOLD_PATIENCE_MS = 4000;

export async function setDrained(
  { client }: HubCommandContext,
  name: string,
  isDrained: boolean,
): Promise<void> {
  for (let tries = 1; ; tries++) {
    const cluster = await client.get<Cluster>(clusterKind.resource, { name });
    if (!cluster)
      throw new Error(`${name} is not a member; "kubectl get clusters.cluster.karmada.io" lists them`);
    const { taints = [] } = cluster.spec;
    if (taints.some(({ key }) => key === DRAIN_TAINT) === isDrained) return;
    const next = isDrained
      ? [...taints, { key: DRAIN_TAINT, effect: 'NoExecute' }]
      : taints.filter(({ key }) => key !== DRAIN_TAINT);
    try {
      const { resourceVersion } = cluster.metadata;
      await client.patch(
        clusterKind.resource,
        { name },
        { metadata: { resourceVersion }, spec: { taints: next } },
      );
      return;
    } catch (error) {
      if (!hasCode(error, 409) || tries >= 10) throw error;
    }
  }
}

const worksIn = async (client: KubeClient, member: string): Promise<Work[]> =>
  (await client.list<Work>(workKind.resource, workNamespace(member), {})).items;

/** The bindings whose placement has put something in the member that is still there, and has not finished. */
export async function bindingsIn(client: KubeClient, member: string): Promise<Binding[]> {
  const works = await worksIn(client, member);
  const keys = new Set(
    works.filter((work) => copyStatusIn(work)?.finishedGeneration === undefined).map(bindingOfWork),
  );
  const lists = await Promise.all(
    bindingKinds.map(({ resource }) => client.list<Binding>(resource, undefined, {})),
  );
  return lists
    .flatMap(({ items }) => items)
    .filter(({ metadata, spec }) => spec.placement && keys.has(keyOf(metadata)));
}

/** The data that a drain leaves in the member. Call it before the drain, which deletes the Works that it reads. */
export async function dataIn(
  { client }: HubCommandContext,
  member: string,
  interpreterOf: InterpreterOf,
): Promise<string[]> {
  const cluster = await client.get<Cluster>(clusterKind.resource, { name: member });
  if (!cluster) return [];
  const copies = (await worksIn(client, member)).filter(copyStatusIn).flatMap(manifestsOf);
  const titles = copies.flatMap((copy) => {
    const interpreter = interpreterOf(copy);
    const title = titleOf(namedAs(copy));
    if (interpreter.holdsData) return title;
    const { claimTemplates, deletesClaims } = findStorage(copy, interpreter);
    return claimTemplates.length > 0 && !deletesClaims ? `the claims of ${title}` : [];
  });
  return [...titles, ...(cluster.status?.leftovers?.names ?? [])].sort(compareText);
}

function describeWait(binding: Binding): string {
  const why = conditionOf(binding, 'EvictionHeld') ?? conditionOf(binding, 'Ready');
  return `${titleOf(binding.spec.resource)}: ${why?.message ?? UNANSWERED}`;
}

/** Waits until the member has nothing that a placement put there. Throws once all that is left is held by data. */
export function awaitDrained(context: HubCommandContext, name: string): Promise<void> {
  const isHere = (clusters: { name: string }[] = []): boolean => clusters.some((each) => each.name === name);
  let movingAt = performance.now();
  return pollUntil(context, async () => {
    const left = await bindingsIn(context.client, name);
    const holdOn = (binding: Binding): string | undefined => conditionOf(binding, 'EvictionHeld')?.reason;
    const held = left.filter((binding) => hasDataIn(binding, name) && holdOn(binding) === 'WouldLoseData');
    const homeless = left.filter((binding) => holdOn(binding) === 'NoDestination');
    const needed = left.filter(
      ({ spec }) => !isHere(spec.clusters) && spec.requiredBy?.some(({ clusters }) => isHere(clusters)),
    );
    const isStuck = held.length > 0 && new Set([...held, ...homeless, ...needed]).size === left.length;
    if (!isStuck) movingAt = performance.now();
    else if (performance.now() > movingAt + HOLD_PATIENCE_MS)
      throw new Error(
        [
          `${name} is not drained: work that holds data stays there. It takes no new work until "spillway drain ${name} --undo".`,
          ...[...held, ...homeless].map(describeWait),
        ].join('\n'),
      );
    return left.map(describeWait).join('\n') || { outcome: undefined };
  });
}
