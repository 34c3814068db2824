// The data that the hub has left in a member: copies and claims that carry its label, and that no Work manages.
import type { Interpreted } from '../../contracts/interpreter.ts';
import { listInPages } from '../../kube/paging.ts';
import { sameJson } from '../../schema/json.ts';
import { keyOf, type Resource } from '../../schema/object.ts';
import { pause } from '../../kube/backoff.ts';
import { listServed } from '../../kube/discovery.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { STATEFUL_SETS } from '../../kube/resources.ts';
import type { HubContext } from '../context.ts';
import type { InterpreterOf } from '../interpreters/registry.ts';
import { losesDataWhenDeleted } from '../interpreters/storage.ts';
import type { MemberClusterStatus } from '../model/cluster.ts';
import { keyNamedBy } from '../model/metadata.ts';
import { clusterOfWork, compareText, LABELS, namedAs, titleOf, WORK_KEYS } from '../model/names.ts';
import type { MemberConnection } from './ownership.ts';

export interface Leftovers {
  count: number;
  /** The first few, such as "KafkaCluster shop/kafka". */
  names: string[];
}

const MAX_NAMED = 20;
const PAGE_SIZE = 250;
/** Leftovers are counted again now and then, since nothing tells the hub when one is deleted in the member. */
const PROBES_PER_RECOUNT = 5;

/** The kinds that a member serves, and whose copies the hub may leave there. */
export function dataResourcesIn(
  served: NonNullable<MemberClusterStatus['apiEnablements']>,
  interpreterOf: InterpreterOf,
): Resource[] {
  const all = served.flatMap(({ groupVersion, resources = [] }) =>
    resources.map(({ kind, name }) => ({ apiVersion: groupVersion, kind, plural: name })),
  );
  return [STATEFUL_SETS, ...all.filter((resource) => interpreterOf(resource).holdsData)];
}

/** This hub's copies that are not being deleted. A kind that its token may not list has none. */
export async function* listCopies(
  { client, hubId }: MemberConnection,
  resource: Resource,
  namespace?: string,
): AsyncGenerator<Interpreted> {
  const { apiVersion, kind } = resource;
  const query = { labelSelector: `${LABELS.hub}=${hubId}`, limit: PAGE_SIZE };
  try {
    for await (const item of listInPages(client, resource, namespace, query))
      if (!item.metadata.deletionTimestamp) yield { ...item, apiVersion, kind };
  } catch (error) {
    if (!hasCode(error, 403, 404)) throw error;
  }
}

async function findLeftovers(
  { state, interpreterOf }: HubContext,
  member: MemberConnection,
): Promise<Leftovers> {
  const titles = new Set<string>();
  const { versions } = await listServed(member.client);
  for (const resource of dataResourcesIn(versions, interpreterOf))
    for await (const copy of listCopies(member, resource)) {
      const work = keyNamedBy(copy.metadata, WORK_KEYS);
      if (work && !state.works.store.get(work) && losesDataWhenDeleted(copy, interpreterOf(copy)))
        titles.add(titleOf(namedAs(copy)));
    }
  return { count: titles.size, names: [...titles].sort(compareText).slice(0, MAX_NAMED) };
}

/** Keeps the count of leftovers current. It never rejects, and asks nothing while there are none and no Work has gone. */
export async function watchLeftovers(
  context: HubContext,
  cluster: string,
  { signal, ...member }: MemberConnection & { signal: AbortSignal },
  onChange: (found: Leftovers) => void,
): Promise<void> {
  let found: Leftovers | undefined;
  let known: string[] = [];
  for (let round = 0; !signal.aborted; round++) {
    const { store } = context.state.works;
    const works = store.values().filter((work) => clusterOfWork(work) === cluster);
    const isDue = !found || (found.count > 0 && round % PROBES_PER_RECOUNT === 0);
    try {
      if (isDue || known.some((key) => !store.get(key))) {
        const next = await findLeftovers(context, member);
        if (!sameJson(next, found) && !signal.aborted) onChange(next);
        found = next;
      }
      known = works.map(({ metadata }) => keyOf(metadata));
    } catch (error) {
      context.log.debug({ cluster, error: messageOf(error) }, 'cannot list what was left in the member');
    }
    await pause(context.settings.probeSeconds * 1000, signal);
  }
}
