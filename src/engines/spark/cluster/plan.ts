// The steps from a cluster's live children to the ones that its spec asks for.
import type { IServiceSpec } from 'kubernetes-models/v1';
import type { PodTemplate } from '../../../schema/embedded.ts';
import { parseJson, toJson } from '../../../schema/json.ts';
import { isRecord, type KubeObject } from '../../../schema/object.ts';
import { satisfies } from '../../../kube/drift.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { kindAndName, isOwnedBy } from '../../../runtime/children/ownership.ts';
import { isAutoscaled, type StandaloneRole, type SparkClusterModel } from '../model/cluster.ts';
import { ROLE_LABEL, SPEC_ANNOTATION } from '../model/names.ts';
import type { SecretValues } from '../model/secret-conf.ts';
import { isStillRead, readsConfigMap, withVariablesStillRead } from './conf-files.ts';
import { needsSecret } from './conf-version.ts';
import {
  isStatefulSet,
  renderCluster,
  renderConfigMap,
  renderStatefulSet,
  type StatefulSet,
} from './render.ts';

/** The pod template as it was first rendered from this spec. Drift is repaired from it. */
const PINNED_ANNOTATION = 'spillway.dev/pinned-template';

const isService = (object: KubeObject): object is KubeObject & { spec: IServiceSpec } =>
  object.kind === 'Service';

const isOfSameSpec = (a: KubeObject, b: KubeObject): boolean =>
  a.metadata.annotations?.[SPEC_ANNOTATION] === b.metadata.annotations?.[SPEC_ANNOTATION];

/** Another operator's StatefulSets have other selectors, and a selector cannot be changed. */
const isAdopted = (live: StatefulSet, wanted: StatefulSet): boolean =>
  !satisfies(live.spec.selector, wanted.spec.selector);

function pinnedIn({ metadata }: StatefulSet): PodTemplate | undefined {
  try {
    const template = parseJson(metadata.annotations?.[PINNED_ANNOTATION] ?? '');
    return isRecord(template) ? template : undefined;
  } catch {
    return undefined;
  }
}

function withPinnedTemplate(wanted: StatefulSet, live: StatefulSet | undefined): StatefulSet {
  const { metadata, spec } = wanted;
  const kept = live && isOfSameSpec(live, wanted) ? live : undefined;
  if (kept && isAdopted(kept, wanted)) {
    const { selector, serviceName, template, podManagementPolicy } = kept.spec;
    return { ...wanted, spec: { ...spec, selector, serviceName, template, podManagementPolicy } };
  }
  const template = (kept && pinnedIn(kept)) ?? spec.template;
  const annotations = { ...metadata.annotations, [PINNED_ANNOTATION]: toJson(template) };
  return { ...wanted, metadata: { ...metadata, annotations }, spec: { ...spec, template } };
}

/** A set that an earlier release made from this spec keeps its secrets in the ConfigMap and in its template. */
function keepPlaintextSet(
  cluster: SparkClusterModel,
  wanted: StatefulSet,
  live: StatefulSet | undefined,
): StatefulSet {
  if (!live || !needsSecret(cluster) || cluster.confFromSecrets.length > 0) return wanted;
  const former = renderStatefulSet(cluster, wanted.metadata.labels?.[ROLE_LABEL] as StandaloneRole);
  return isOfSameSpec(live, former) ? former : wanted;
}

/** The part of a StatefulSet that cannot be edited, with its one default filled in. */
function fixedPartOf({ spec: { podManagementPolicy, volumeClaimTemplates = [] } }: StatefulSet): object {
  const claims = volumeClaimTemplates.map(({ metadata, spec }) => ({
    metadata,
    spec: { volumeMode: 'Filesystem', ...spec },
  }));
  return { podManagementPolicy, claims };
}

function mustReplace(live: KubeObject, wanted: KubeObject): boolean {
  if (isService(live) && isService(wanted))
    return (live.spec.clusterIP === 'None') !== (wanted.spec.clusterIP === 'None');
  if (!isStatefulSet(live) || !isStatefulSet(wanted) || isOfSameSpec(live, wanted)) return false;
  // The comparison goes both ways, since a field can no more be removed than changed.
  const [was, is] = [fixedPartOf(live), fixedPartOf(wanted)];
  return isAdopted(live, wanted) || !satisfies(was, is) || !satisfies(is, was);
}

interface SparkClusterPlan {
  actions: ChildAction[];
  /** Before a step that is hard to take back: all that the API server should first agree to. */
  dryRunObjects: KubeObject[];
}

export function planCluster(
  cluster: SparkClusterModel,
  children: KubeObject[],
  { pods = [], values }: { pods?: KubeObject[]; values?: SecretValues } = {},
): SparkClusterPlan {
  const liveOf = (each: KubeObject): KubeObject | undefined =>
    children.find((live) => kindAndName(live) === kindAndName(each));
  const isScaled = (each: KubeObject): each is StatefulSet =>
    isStatefulSet(each) && each.metadata.labels?.[ROLE_LABEL] === 'worker' && isAutoscaled(cluster);
  const rendered = renderCluster(cluster, children, values).map((each) => {
    if (each.kind === 'Secret')
      return withVariablesStillRead(each, liveOf(each), children.filter(isStatefulSet));
    if (!isStatefulSet(each)) return each;
    const live = liveOf(each) as StatefulSet | undefined;
    const set = withPinnedTemplate(keepPlaintextSet(cluster, each, live), live);
    return isScaled(each) ? { ...set, spec: { ...set.spec, replicas: undefined } } : set;
  });
  const sets = rendered.filter(isStatefulSet);
  // A set that an earlier release made reads even its secrets from the ConfigMap.
  const wanted = rendered.map((each) =>
    each.kind === 'ConfigMap' && sets.some(readsConfigMap)
      ? renderConfigMap(cluster, { withSecrets: true })
      : each,
  );
  const readers = { wanted: sets, live: children.filter(isStatefulSet), pods };
  const leaveAlone = (live: KubeObject): boolean => isStillRead(cluster, live, readers);
  const planned = planChildren(cluster.owner, children, { wanted, mustReplace, leaveAlone });

  // The autoscaler's choice is no drift, but a write that left it out would reset it to 1.
  const actions = planned.map((action) => {
    if (!('wanted' in action) || !isScaled(action.wanted)) return action;
    const replicas =
      ('live' in action && (action.live as StatefulSet).spec.replicas) || cluster.workers.initial;
    return { ...action, wanted: { ...action.wanted, spec: { ...action.wanted.spec, replicas } } };
  });
  const deletions = actions.filter((action) => action.type === 'delete');
  const replaced = wanted.filter((each) =>
    deletions.some(({ live }) => live === liveOf(each) && isOwnedBy(live, cluster.owner)),
  );
  // The file must not change under pods whose own change would be refused.
  const isReconfigured = actions.some(
    (action) => action.type === 'apply' && ['ConfigMap', 'Secret'].includes(action.live.kind),
  );
  return { actions, dryRunObjects: [...new Set([...replaced, ...(isReconfigured ? sets : [])])] };
}
