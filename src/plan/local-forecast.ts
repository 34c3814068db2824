// Asks an engine what its operator would do with one object of this cluster.
import { ADOPT_REMEDY, asksForAdoption, hasForeignStatus } from '../schema/foreign.ts';
import { isFleetCopy } from '../contracts/interpreter.ts';
import type { KubeObject } from '../schema/object.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { isPaused, PAUSED_ANNOTATION } from '../runtime/status/paused.ts';
import type { Change, Forecast, Forecaster } from '../runtime/forecast.ts';
import { ConditionError } from '../runtime/status/condition-error.ts';
import type { ReconcileContext } from '../runtime/controller/reconciler.ts';
import { DEFAULT_SETTINGS } from '../runtime/settings/settings.ts';
import type { Outlook } from './item.ts';
import type { Sketch, Survey } from './sketch.ts';

interface Means extends Pick<ReconcileContext, 'read' | 'callService'> {
  survey: Survey;
}

type Seen = Pick<Outlook, 'forecast' | 'children' | 'notes'>;

/** The operator has rights that the user may lack, and a service account may be among the same files. */
const IS_BESIDE_THE_POINT =
  /cannot create resource|cannot set blockOwnerDeletion|error looking up service account/;

async function rehearsed(forecast: Forecast, sketch: Sketch): Promise<Seen> {
  if (forecast.blockedBy?.type === 'Stalled' && forecast.steps.length === 0) return { forecast };
  const { readiness } = (await sketch.firstRejection()) ?? {};
  const children = sketch.changes();
  if (!readiness) return { forecast, children };
  if (!IS_BESIDE_THE_POINT.test(readiness.message)) return { forecast: { steps: [], blockedBy: readiness } };
  return {
    forecast,
    children,
    notes: [`Its children could not be tried by a dry run. ${readiness.message}`],
  };
}

async function look(change: Change<KubeObject>, forecaster: Forecaster, means: Means): Promise<Seen> {
  const { survey, read, callService } = means;
  try {
    const children = await survey.sketch(change.after, forecaster.sources);
    const context: ReconcileContext = {
      children,
      read,
      callService,
      yieldWorker: (work) => work,
      settings: DEFAULT_SETTINGS,
      isOverdue: false,
    };
    return await rehearsed(await forecaster.foresee(change, context), children);
  } catch (error) {
    if (error instanceof ConditionError) return { forecast: { steps: [], blockedBy: error.readiness } };
    const { before, after } = change;
    const lack = hasCode(error, 403) ? 'you may not look further' : 'looking further failed';
    return {
      forecast: before ? forecaster.estimate({ before, after }) : { steps: [] },
      notes: [`This is judged from its spec and status alone, since ${lack}: ${messageOf(error)}`],
    };
  }
}

/** Why no operator would act on the object, if none would. */
export function idlenessOf(object: KubeObject): Forecast | undefined {
  if (object.metadata.deletionTimestamp)
    return { steps: [], notes: ['It is being deleted, and its deletion goes on'] };
  if (!isPaused(object)) return undefined;
  return {
    steps: [{ brief: 'stay paused', detail: `Act on none of it until ${PAUSED_ANNOTATION} is removed` }],
  };
}

export async function forecastLocally(
  change: Change<KubeObject>,
  forecaster: Forecaster,
  means: Means,
): Promise<Seen> {
  const idleness = idlenessOf(change.after);
  const seen = idleness ? { forecast: idleness } : await look(change, forecaster, means);
  const undone = isFleetCopy(change.after)
    ? ["It is a hub's copy, and the hub undoes the edit; apply it to the hub"]
    : [];
  const isLeftAlone = hasForeignStatus(change.after) && !asksForAdoption(change.after);
  const foreign = isLeftAlone
    ? [`Another operator has run it, and Spillway does none of this unasked. ${ADOPT_REMEDY}`]
    : [];
  return { ...seen, notes: [...(seen.notes ?? []), ...undone, ...foreign] };
}
