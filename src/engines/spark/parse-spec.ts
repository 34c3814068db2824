import type { Readiness } from '../../schema/conditions.ts';
import { ConditionError } from '../../runtime/status/condition-error.ts';

/** A spec that was stored under another CRD may be too misshapen for a model. Its findings then say which field is. */
export function parseSpec<Model>(toModel: () => Model, specError: Readiness | undefined): Model {
  try {
    return toModel();
  } catch (error) {
    throw specError ? new ConditionError(specError) : error;
  }
}
