// Says which of the other operator's resources are to change hands, and checks them against Spillway's schemas.
import { blocker, difference, type Remark } from '../contracts/former-operator.ts';
import { isForeign } from '../kube/crds.ts';
import { admit } from '../manifests/admit.ts';
import { hasFinalizer } from '../runtime/controller/finalizer.ts';
import { describeFinding, formatPath, isBlocking } from '../schema/finding.ts';
import { asksForAdoption, hasForeignStatus, isReported } from '../schema/foreign.ts';
import { findUnknownFields } from '../schema/structure.ts';
import { referenceTo, type CustomResource, type KindObservation, type Migration } from './model.ts';

const isRunBySpillway = (object: CustomResource): boolean => isReported(object) || hasFinalizer(object);

export const isHandedOver = (object: CustomResource): boolean =>
  isRunBySpillway(object) || asksForAdoption(object);

export const isProbe = ({ metadata }: CustomResource, { operator }: Migration): boolean =>
  operator.probeLabel !== undefined && metadata.labels?.[operator.probeLabel] === 'true';

export const isSkipped = (object: CustomResource, { named }: Migration): boolean =>
  named.skipped.some((each) => each.toLowerCase() === referenceTo(object).toLowerCase());

/** The resources that are still to be handed over or, in an undo, given back. */
export function pendingIn({ crd, objects }: KindObservation, migration: Migration): CustomResource[] {
  const isTheirs = isForeign(crd) || migration.operator.toManifest !== undefined;
  const isPending = (object: CustomResource): boolean => {
    if (migration.isUndo) return isHandedOver(object);
    if (isProbe(object, migration) || isRunBySpillway(object)) return false;
    return isTheirs || (hasForeignStatus(object) && !asksForAdoption(object));
  };
  return objects.filter((object) => isPending(object) && !isSkipped(object, migration));
}

export function checkResource(object: CustomResource, kind: KindObservation, migration: Migration): Remark[] {
  const { status, ...manifest } = object;
  const remarks = admit(kind.definition, manifest).findings.map((finding) => {
    const prefix = { invalid: '', warning: '', ignored: 'ignored: ', refused: 'not supported: ' };
    const message = describeFinding({ ...finding, message: prefix[finding.severity] + finding.message });
    return isBlocking(finding) ? blocker(message) : difference(message);
  });
  if (migration.operator.toManifest) return remarks;
  if (object.metadata.deletionTimestamp)
    return [blocker(`is being deleted; let ${migration.operator.title} finish that`)];
  if (!hasForeignStatus(object)) remarks.push(difference('no operator has run it yet, and Spillway will'));
  const unknown = findUnknownFields(kind.definition.schema.properties?.status ?? {}, status, ['status']);
  if (unknown.length > 0)
    remarks.push(
      difference(`Spillway does not keep ${unknown.map(({ path }) => formatPath(path)).join(', ')}`),
    );
  return remarks;
}
