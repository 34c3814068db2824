// What the operator of this cluster would do with one object: a simulation that starts from what is there.
import { isPaused, PAUSED_ANNOTATION } from '../runtime/status/status.ts';
import { ADOPT_REMEDY, asksForAdoption, hasForeignStatus } from '../schema/foreign.ts';
import { isFleetCopy } from '../contracts/interpreter.ts';
import type { KubeObject } from '../schema/object.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import type { ServiceRoute } from '../kube/service-route.ts';
import type { Change, Preview, Previewer } from '../contracts/preview.ts';
import { dryRunChildren, listChildChanges } from './child-changes.ts';
import type { ObjectPreview } from './item.ts';
import type { Backend } from './memory-client.ts';
import { previewOffline } from './offline.ts';
import { Simulator } from './simulator.ts';

interface LiveContext {
  /** Reads the cluster as if the files had been applied. */
  reader: Backend;
  /** Only for dry runs. */
  client: KubeClient;
  route: ServiceRoute;
}

type Edit = Change<KubeObject>;
type LocalPreview = Pick<ObjectPreview, 'preview' | 'children' | 'notes'>;

/** Dry-run errors that prove nothing: the operator has more rights, and a service account may be among the files. */
const IS_BESIDE_THE_POINT =
  /cannot create resource|cannot set blockOwnerDeletion|error looking up service account/;

/** A duplicate may be in any namespace, and the user may be able to list only the object's own. */
const withNamespaceFallback = (reader: Backend, own: string | undefined): Backend => ({
  get: (...request) => reader.get(...request),
  list: <T extends KubeObject>(...[resource, namespace, query]: Parameters<Backend['list']>) =>
    reader.list<T>(resource, namespace, query).catch((error: unknown) => {
      if (namespace || !hasCode(error, 403)) throw error;
      return reader.list<T>(resource, own, query);
    }),
});

async function simulate(edit: Edit, previewer: Previewer, context: LiveContext): Promise<LocalPreview> {
  const { before, after } = edit;
  const backend = withNamespaceFallback(context.reader, after.metadata.namespace);
  const simulator = new Simulator(previewer, before, after, { backend, route: context.route });
  const trace = await simulator.run();
  const { isUnanswered, ...preview } = simulator.world.describe(trace);
  if (isUnanswered && before)
    return {
      preview: await previewOffline({ before, after }, previewer),
      notes: [`${trace.last.readiness.message}, so this is judged from its spec alone, and waits until then`],
    };
  if (preview.blockedBy?.type === 'Stalled' && preview.steps.length === 0) return { preview };
  const children = listChildChanges(simulator, trace);
  const { readiness } = (await dryRunChildren(simulator, trace, context.client)) ?? {};
  if (!readiness) return { preview, children };
  if (!IS_BESIDE_THE_POINT.test(readiness.message)) return { preview: { steps: [], blockedBy: readiness } };
  return { preview, children, notes: [`Its children could not be tried by a dry run. ${readiness.message}`] };
}

async function fallBack(
  { before, after }: Edit,
  previewer: Previewer,
  error: unknown,
): Promise<LocalPreview> {
  const lack = hasCode(error, 403) ? 'you may not look further' : 'looking further failed';
  return {
    preview: before ? await previewOffline({ before, after }, previewer) : { steps: [] },
    notes: [`This is judged from its spec and status alone, since ${lack}: ${messageOf(error)}`],
  };
}

/** Why no operator would act on the object, if none would. */
export function previewIfInactive(object: KubeObject): Preview | undefined {
  if (object.metadata.deletionTimestamp)
    return { steps: [], notes: ['It is being deleted, and its deletion goes on'] };
  if (!isPaused(object)) return undefined;
  return {
    steps: [{ brief: 'stay paused', detail: `Act on none of it until ${PAUSED_ANNOTATION} is removed` }],
  };
}

export async function previewLocally(
  change: Edit,
  previewer: Previewer,
  context: LiveContext,
): Promise<LocalPreview> {
  const inactive = previewIfInactive(change.after);
  const seen: LocalPreview = inactive
    ? { preview: inactive }
    : await simulate(change, previewer, context).catch((error: unknown) =>
        fallBack(change, previewer, error),
      );
  const undone = isFleetCopy(change.after)
    ? ["It is a hub's copy, and the hub undoes the edit; apply it to the hub"]
    : [];
  const isLeftAlone = hasForeignStatus(change.after) && !asksForAdoption(change.after);
  const foreign = isLeftAlone
    ? [`Another operator has run it, and Spillway does none of this unasked. ${ADOPT_REMEDY}`]
    : [];
  return { ...seen, notes: [...(seen.notes ?? []), ...undone, ...foreign] };
}
