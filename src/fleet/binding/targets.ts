// The Work that one target cluster should have.
import { reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import { toJson } from '../../schema/json.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Binding, Target } from '../model/binding.ts';
import { OWNERS_ANNOTATION, without } from '../model/metadata.ts';
import type { Work } from '../model/work.ts';
import { dispatchOf, renderWork } from './render.ts';
import { finishedClusters, hasEnded, memberOf, type BindingObservation } from './observation.ts';

export interface WorkPlan {
  /** The Works to write, by cluster. */
  save: Map<string, Work>;
  remove: Work[];
  /** Why a cluster does not get the present template, by cluster. */
  problems: Map<string, Readiness>;
}

function withOwnersOf({ template }: BindingObservation, work: Work): Work {
  const owners = template.metadata.ownerReferences?.map(({ apiVersion, kind, name, uid }) => ({
    apiVersion,
    kind,
    name,
    uid,
  }));
  const annotations = without(work.metadata.annotations, (key) => key === OWNERS_ANNOTATION);
  if (owners?.length) annotations[OWNERS_ANNOTATION] = toJson(owners);
  return { ...work, metadata: { ...work.metadata, annotations } };
}

/** The Work that a cluster should have, or why it cannot have one. Undefined if it needs none any more. */
export function renderFor(
  observation: BindingObservation,
  binding: Binding,
  target: Target,
  mayBeLeaving = false,
): Work | Readiness | undefined {
  const { name } = target;
  const old = observation.works.get(name);
  const cluster = memberOf(observation, name)?.cluster;
  if (finishedClusters(observation).has(name) || (!old && hasEnded(observation)))
    return old && !old.metadata.deletionTimestamp
      ? { ...old, spec: { ...old.spec, ...dispatchOf(binding.spec, name) } }
      : undefined;
  if (!cluster || (cluster.metadata.deletionTimestamp && !mayBeLeaving))
    return stalled('NotAMember', 'It is not in the fleet any more; join it again, or widen the placement');
  if (old?.metadata.deletionTimestamp)
    return reconciling('RemovingOldCopy', 'An earlier Work is still being deleted');
  try {
    return withOwnersOf(observation, renderWork(observation, binding, target, cluster));
  } catch (error) {
    return stalled('OverrideFailed', messageOf(error));
  }
}
