// Plans the move from another operator. Every step follows from what the cluster holds, so a repeat goes on where
// the last run ended.
import { blocker, difference } from '../contracts/former-operator.ts';
import { isForeign } from '../kube/crds.ts';
import { CRDS } from '../kube/resources.ts';
import { toCrd } from '../schema/crd.ts';
import { ADOPT_ANNOTATION, CHECKED_GENERATION_ANNOTATION, hasForeignStatus } from '../schema/foreign.ts';
import { apiVersionsOf, type ResourceDefinition } from '../schema/resource-definition.ts';
import { checkOperator, planStop } from './deployments.ts';
import { about, referenceTo, resourceOfWebhook } from './model.ts';
import type { KindObservation, Migration, Note, Observation, Plan, Step } from './model.ts';
import { checkResource, isProbe, isSkipped, pendingIn } from './resources.ts';
import { checkWebhooks, findOperatorWebhooks } from './webhooks.ts';

function checkCrd({ crd, definition, resource }: KindObservation): Note[] {
  if (crd?.metadata.deletionTimestamp) return about(crd, blocker('is being deleted'));
  if (!crd || apiVersionsOf(definition).includes(resource.apiVersion)) return [];
  const message = `stores ${resource.apiVersion}, which Spillway does not serve; upgrade the other operator first`;
  return about(crd, blocker(message));
}

/**
 * A write that changes nothing stores an object in the present version. Objects in an earlier one may need the
 * operator's conversion webhook, and while the CRD lists that version, no CRD without it can replace it.
 */
function planRewrite({ crd, resource, objects }: KindObservation): Step[] {
  const version = resource.apiVersion.replace(/.*\//, '');
  if (!crd || !isForeign(crd) || crd.status?.storedVersions?.every((each) => each === version)) return [];
  const patch = { status: { storedVersions: [version] } };
  return [
    {
      summary: `store every ${resource.kind} as ${version}`,
      requests: [
        ...objects.map((live) => ({ type: 'patch' as const, resource, live, patch: {} })),
        { type: 'patch', resource: CRDS, live: crd, patch, subresource: 'status' },
      ],
    },
  ];
}

function planInstall(definition: ResourceDefinition, verb: string): Step {
  const crd = toCrd(definition);
  return { summary: `${verb} ${referenceTo(crd)}`, requests: [{ type: 'install-crd', crd }] };
}

function planReplacement(migration: Migration, seen: Observation): Step[] {
  return [
    ...findOperatorWebhooks(migration, seen).map((live): Step => ({
      summary: `delete ${referenceTo(live)}`,
      requests: [{ type: 'delete', resource: resourceOfWebhook(live), live }],
    })),
    ...seen.missingCompanions.map((definition) => planInstall(definition, 'create')),
    ...seen.kinds
      .filter(({ crd }) => !crd || isForeign(crd))
      .map(({ crd, definition }) => planInstall(definition, crd ? 'replace' : 'create')),
  ];
}

/** A resource with no status is Spillway's as soon as its CRD is. */
function planHandOver(kind: KindObservation, migration: Migration): Step[] {
  return pendingIn(kind, migration)
    .filter(hasForeignStatus)
    .map((live) => {
      const { uid, generation } = live.metadata;
      const annotations = { [ADOPT_ANNOTATION]: 'true', [CHECKED_GENERATION_ANNOTATION]: String(generation) };
      return {
        summary: `hand over ${referenceTo(live)}`,
        requests: [
          { type: 'patch', resource: kind.resource, live, patch: { metadata: { uid, annotations } } },
        ],
      };
    });
}

function* checkResources(migration: Migration, seen: Observation): Generator<Note> {
  for (const kind of seen.kinds) {
    yield* checkCrd(kind);
    for (const object of pendingIn(kind, migration)) {
      const own = seen.verdicts.get(object.metadata.uid)?.remarks ?? [];
      yield* about(object, ...checkResource(object, kind, migration), ...own);
    }
    for (const object of kind.objects) {
      if (isProbe(object, migration))
        yield* about(object, difference('only probes the other operator, and is not handed over; delete it'));
      else if (isSkipped(object, migration))
        yield* about(object, difference('is skipped: its workload runs on, with no operator'));
    }
  }
  for (const kind of seen.unservedKinds)
    yield* about(kind, difference('Spillway has no such kind, so nothing will act on those that exist'));
}

export function planMigration(migration: Migration, seen: Observation): Plan {
  const { operator } = migration;
  const stop = planStop(migration, seen.operator);
  if (operator.toManifest)
    return {
      notes: [...checkOperator(migration, seen.operator), ...checkResources(migration, seen)],
      stages: [stop],
    };
  if (seen.kinds.every(({ crd }) => !crd))
    return { notes: about(operator.title, blocker('this cluster has none of its CRDs')), stages: [] };

  const stages = [
    [...seen.kinds.flatMap(planRewrite), ...stop],
    planReplacement(migration, seen),
    seen.kinds.flatMap((kind) => planHandOver(kind, migration)),
  ];
  // Once all is done, the operator may well have been uninstalled.
  if (stages.flat().length === 0) return { notes: [], stages };
  const notes = [
    ...checkOperator(migration, seen.operator),
    ...about(operator.title, ...(seen.settings?.remarks ?? [])),
    ...checkWebhooks(migration, seen),
    ...checkResources(migration, seen),
  ];
  return { notes, stages };
}
