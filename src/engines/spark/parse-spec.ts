// A spec that was stored under another CRD may be too malformed for a model. The pass then fails with the spec's
// findings, which name the field, and not with a TypeError.
import type { Readiness } from '../../schema/conditions.ts';
import { ConditionError } from '../../runtime/status/condition-error.ts';

export function parseSpec<Model>(toModel: () => Model, specError: Readiness | undefined): Model {
  try {
    return toModel();
  } catch (error) {
    throw specError ? new ConditionError(specError) : error;
  }
}
