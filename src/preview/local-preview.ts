// Asks an engine what its operator would do with one object of this cluster.
import { ADOPT_REMEDY, asksForAdoption, hasForeignStatus } from '../schema/foreign.ts';
import { isFleetCopy } from '../contracts/interpreter.ts';
import type { KubeObject } from '../schema/object.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { isPaused, PAUSED_ANNOTATION } from '../runtime/status/paused.ts';
import type { Change, Preview, Previewer } from '../contracts/preview.ts';
import { ConditionError } from '../runtime/status/condition-error.ts';
import type { ReconcileContext } from '../runtime/controller/reconciler.ts';
import { DEFAULT_SETTINGS } from '../runtime/settings/settings.ts';
import type { ObjectPreview } from './item.ts';
import type { Sketch, Survey } from './sketch.ts';

interface Means extends Pick<ReconcileContext, 'read' | 'callService'> {
  survey: Survey;
}

type Seen = Pick<ObjectPreview, 'preview' | 'children' | 'notes'>;

/** The operator has rights that the user may lack, and a service account may be among the same files. */
const IS_BESIDE_THE_POINT =
  /cannot create resource|cannot set blockOwnerDeletion|error looking up service account/;

async function rehearsed(preview: Preview, sketch: Sketch): Promise<Seen> {
  if (preview.blockedBy?.type === 'Stalled' && preview.steps.length === 0) return { preview };
  const { readiness } = (await sketch.firstRejection()) ?? {};
  const children = sketch.changes();
  if (!readiness) return { preview, children };
  if (!IS_BESIDE_THE_POINT.test(readiness.message)) return { preview: { steps: [], blockedBy: readiness } };
  return {
    preview,
    children,
    notes: [`Its children could not be tried by a dry run. ${readiness.message}`],
  };
}

async function look(change: Change<KubeObject>, previewer: Previewer, means: Means): Promise<Seen> {
  const { survey, read, callService } = means;
  try {
    const children = await survey.sketch(change.after, previewer.sources);
    const context: ReconcileContext = {
      children,
      read,
      callService,
      yieldWorker: (work) => work,
      settings: DEFAULT_SETTINGS,
      isOverdue: false,
      now: () => Date.now(),
      findings: [],
      specError: undefined,
    };
    return await rehearsed(await previewer.preview(change, context), children);
  } catch (error) {
    if (error instanceof ConditionError) return { preview: { steps: [], blockedBy: error.readiness } };
    const { before, after } = change;
    const lack = hasCode(error, 403) ? 'you may not look further' : 'looking further failed';
    return {
      preview: before ? previewer.estimate({ before, after }) : { steps: [] },
      notes: [`This is judged from its spec and status alone, since ${lack}: ${messageOf(error)}`],
    };
  }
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
  change: Change<KubeObject>,
  previewer: Previewer,
  means: Means,
): Promise<Seen> {
  const inactive = previewIfInactive(change.after);
  const seen = inactive ? { preview: inactive } : await look(change, previewer, means);
  const undone = isFleetCopy(change.after)
    ? ["It is a hub's copy, and the hub undoes the edit; apply it to the hub"]
    : [];
  const isLeftAlone = hasForeignStatus(change.after) && !asksForAdoption(change.after);
  const foreign = isLeftAlone
    ? [`Another operator has run it, and Spillway does none of this unasked. ${ADOPT_REMEDY}`]
    : [];
  return { ...seen, notes: [...(seen.notes ?? []), ...undone, ...foreign] };
}
