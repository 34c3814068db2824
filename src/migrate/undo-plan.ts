// Plans the way back. Resources go first, while Spillway's CRDs still hold the status that theirs is made from.
import { blocker, difference, type Remark } from '../contracts/former-operator.ts';
import { isForeign, type InstalledCrd } from '../kube/crds.ts';
import { CRDS } from '../kube/resources.ts';
import { FINALIZER, hasFinalizer } from '../runtime/controller/finalizer.ts';
import { isPaused } from '../runtime/status/status.ts';
import { withoutDefaults } from '../schema/defaults.ts';
import { formatPath } from '../schema/finding.ts';
import { ADOPT_ANNOTATION, CHECKED_GENERATION_ANNOTATION, isReported } from '../schema/foreign.ts';
import type { KubeObject } from '../schema/object.ts';
import { findUnknownFields } from '../schema/structure.ts';
import { savedCopyOf } from './backup.ts';
import { planStart } from './deployments.ts';
import { about, referenceTo, resourceOfWebhook, WEBHOOK_CONFIGURATIONS } from './model.ts';
import type {
  CustomResource,
  KindObservation,
  Migration,
  Note,
  Observation,
  Plan,
  Request,
  Step,
} from './model.ts';
import { pendingIn } from './resources.ts';

/** The status goes last, since it is what marks the resource as still Spillway's. */
function planHandBack(
  live: CustomResource,
  { resource, definition }: KindObservation,
  seen: Observation,
): Step {
  const { status, edits = [] } = seen.verdicts.get(live.metadata.uid) ?? {};
  const { finalizers: present = [], resourceVersion } = live.metadata;
  const former = savedCopyOf(live, seen.saved)?.metadata.finalizers?.filter((name) =>
    definition.foreignFinalizers?.pattern.test(name),
  );
  const metadata = {
    resourceVersion,
    finalizers: [...new Set([...present, ...(former ?? [])])].filter((name) => name !== FINALIZER),
    annotations: { [ADOPT_ANNOTATION]: null, [CHECKED_GENERATION_ANNOTATION]: null },
  };
  const requests: Request[] = [
    ...edits.map(({ patch, ...target }): Request =>
      patch ? { type: 'patch', ...target, patch } : { type: 'delete', ...target },
    ),
    { type: 'patch', resource, live, patch: { metadata } },
  ];
  if (isReported(live)) {
    const whole: NonNullable<CustomResource['status']> = status ?? live.status ?? {};
    const conditions = whole.conditions?.filter(
      ({ type }) => !['Ready', 'Reconciling', 'Stalled'].includes(type),
    );
    const value = { ...whole, conditions: conditions?.length ? conditions : undefined };
    const patch = [{ op: 'add', path: '/status', value }];
    requests.push({ type: 'patch', resource, live, patch, subresource: 'status' });
  }
  return { summary: `give back ${referenceTo(live)}`, requests };
}

function checkHandBack(
  object: CustomResource,
  { crd, definition }: KindObservation,
  seen: Observation,
): Remark[] {
  if (object.metadata.deletionTimestamp) return [blocker('is being deleted; let Spillway finish that')];
  if (isPaused(object))
    return [blocker('is paused, so its status may be stale; let Spillway run it again first')];
  if (hasFinalizer(object) && !isReported(object))
    return [blocker('Spillway has begun to take it over; let it finish')];
  const remarks = seen.verdicts.get(object.metadata.uid)?.remarks ?? [];
  const versions = crd && savedCopyOf(crd, seen.saved)?.spec.versions;
  const schema = versions?.find(({ storage }) => storage)?.schema.openAPIV3Schema.properties?.spec;
  if (!schema || !isReported(object)) return remarks;
  const stated = withoutDefaults(definition.schema.properties?.spec ?? {}, object.spec);
  const lost = findUnknownFields(schema, stated, ['spec']).map(({ path }) => formatPath(path));
  return lost.length > 0 ? [...remarks, difference(`the other CRD drops ${lost.join(', ')}`)] : remarks;
}

/** A version in which Spillway has stored objects must stay in the CRD, though it need not be served. */
function restoredCrd(live: InstalledCrd, saved: InstalledCrd): InstalledCrd {
  const added = live.spec.versions
    .filter(({ name }) => live.status?.storedVersions?.includes(name))
    .filter(({ name }) => !saved.spec.versions.some((version) => version.name === name))
    .map((version) => ({ ...version, served: false, storage: false }));
  const { status, metadata, spec, ...type } = saved;
  const { name, annotations } = metadata;
  return {
    ...type,
    metadata: { name, annotations },
    spec: { ...spec, versions: [...spec.versions, ...added] },
  };
}

function planRestore(seen: Observation): Step[] {
  const crds = seen.kinds.flatMap(({ crd }): Step[] => {
    const saved = crd && !isForeign(crd) && savedCopyOf(crd, seen.saved);
    if (!saved) return [];
    return [
      {
        summary: `restore ${referenceTo(crd)}`,
        requests: [{ type: 'install-crd', crd: restoredCrd(crd, saved) }],
      },
    ];
  });
  const isDeleted = (saved: KubeObject): boolean =>
    WEBHOOK_CONFIGURATIONS.some(({ kind }) => kind === saved.kind) &&
    !seen.webhooks.some((live) => referenceTo(live) === referenceTo(saved));
  // With no operator behind them, they would refuse every write.
  const deleted = seen.operator.deployments.length > 0 ? seen.saved.filter(isDeleted) : [];
  const webhooks = deleted.map((saved): Step => {
    const { name, labels, annotations } = saved.metadata;
    const object = { ...saved, metadata: { name, labels, annotations } };
    return {
      summary: `restore ${referenceTo(saved)}`,
      requests: [{ type: 'create', resource: resourceOfWebhook(saved), object }],
    };
  });
  return [...crds, ...webhooks];
}

function* checkUndo(migration: Migration, seen: Observation): Generator<Note> {
  const { title } = migration.operator;
  const isOurs = seen.kinds.some(({ crd }) => crd && !isForeign(crd));
  if (isOurs && !seen.saved.some(({ kind }) => kind === CRDS.kind))
    yield* about(title, blocker("there is no backup of its CRDs; give the migration's --directory"));
  for (const pod of isOurs ? seen.spillwayPods : [])
    yield* about(
      pod,
      blocker("is Spillway's; scale its Deployment to zero, and wait until the pod has gone"),
    );
  if (seen.operator.deployments.length === 0)
    yield* about(title, difference('has no Deployment here; start it yourself, with its webhooks'));
  for (const kind of seen.kinds)
    for (const object of pendingIn(kind, migration))
      yield* about(object, ...checkHandBack(object, kind, seen));
}

export function planUndo(migration: Migration, seen: Observation): Plan {
  const start = planStart(migration, seen.operator.deployments);
  if (migration.operator.toManifest) {
    const message =
      "this cannot see whether a hub acts on the members; stop Spillway's, and add --already-stopped";
    const isSafe = migration.isAlreadyStopped || start.length === 0;
    return { notes: isSafe ? [] : about(migration.operator.title, blocker(message)), stages: [start] };
  }
  const handBacks = seen.kinds.flatMap((kind) =>
    pendingIn(kind, migration).map((live) => planHandBack(live, kind, seen)),
  );
  return { notes: [...checkUndo(migration, seen)], stages: [handBacks, planRestore(seen), start] };
}
