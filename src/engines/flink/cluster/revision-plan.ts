// The records that a cluster's revisions call for: ControllerRevisions, and the Secrets of those with secrets.
import { satisfies } from '../../../kube/drift.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { kindAndName } from '../../../runtime/children/ownership.ts';
import { toJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { RevisionState } from '../model/job-state.ts';
import { launchOf } from '../model/naming.ts';
import { renderSecret } from '../model/secrets.ts';
import type { RenderInput } from '../render/input.ts';
import { renderLaunch, renderSecretData } from '../render/secrets.ts';
import { renderPinned, type PinnedObjects } from '../render/workloads.ts';
import { planRevisionMigration } from '../revision-migration.ts';
import { isRevision, isRevisionKept } from '../revisions.ts';
import type { ParsedCluster } from './adapter.ts';
import { withEarlierSettings } from './launched-config.ts';
import type { LiveChildren } from './live-children.ts';
import { recordRevision, revisionRulesOf, type ClusterRevision } from './revision.ts';
import { resolveSecretProperties } from './secret-properties.ts';

export interface RecordPlan {
  /** Pods need these writes first. */
  first: ChildAction[];
  /** These come last, so that their failure holds up no repair. */
  last: ChildAction[];
}

/** The ConfigMaps and the managers' workloads, as they were made for this launch. */
function runningObjects(
  { children }: LiveChildren,
  launchId: string,
  rendered: PinnedObjects,
): Partial<PinnedObjects> {
  const entries = (['configMap', 'podTemplate', 'jobManager', 'taskManager'] as const).flatMap((role) => {
    const wanted = rendered[role];
    const live: (KubeObject & { spec?: unknown; data?: unknown }) | undefined = children.find(
      (child) => wanted && kindAndName(child) === kindAndName(wanted) && launchOf(child) === launchId,
    );
    return live ? [[role, { ...wanted, spec: live.spec, data: live.data }]] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Renders a launch that has no record. If it has secrets and its objects exist, those become the record, so that no
 * pod changes: an earlier release may have rendered the secrets in another way.
 */
export function renderRevision(input: RenderInput, liveChildren: LiveChildren): ClusterRevision {
  const { model, launch } = input;
  const asRendered = { ...input, model: withEarlierSettings(input, liveChildren.children) };
  const { objects, secrets } = renderLaunch(asRendered);
  if (!secrets) return { model, objects };
  if (liveChildren.publicRecord?.objects)
    return { model, secrets, objects: liveChildren.publicRecord.objects };
  const running = runningObjects(liveChildren, launch.id, objects);
  const needsSecret = Object.keys(running).length === 0 || toJson(running).includes(launch.revision);
  return needsSecret
    ? { model, secrets, objects: { ...objects, ...running } }
    : { model, objects: { ...renderPinned(asRendered), ...running } };
}

/** What the revision's Secret holds for its pods. Undefined while the value of a secret property is unknown. */
function dataForPods(
  revision: ClusterRevision,
  liveChildren: LiveChildren,
): Record<string, string> | undefined {
  const { model, objects, secrets } = revision;
  if (!secrets || !objects.configMap) return {};
  const { properties, kept } = resolveSecretProperties(model, liveChildren);
  return properties && { ...renderSecretData(objects.configMap, secrets, properties), ...kept };
}

/** Undefined if the current revision cannot be recorded yet, and so must get no pods. */
export function planRevisionRecords(
  cluster: ParsedCluster,
  status: RevisionState,
  revision: ClusterRevision,
  liveChildren: LiveChildren,
): RecordPlan | undefined {
  const { currentRevision: name = '' } = status;
  const stored = liveChildren.children.filter(isRevision);
  const forPods = dataForPods(revision, liveChildren);
  const record = (): KubeObject[] => recordRevision(cluster, name, revision, forPods);
  if (!liveChildren.current) {
    const leaveAlone = ({ kind, metadata }: KubeObject): boolean =>
      kind !== 'Secret' || metadata.name !== name;
    return forPods && { first: planChildren(cluster, stored, { wanted: record(), leaveAlone }), last: [] };
  }

  const isKept = (live: KubeObject): boolean =>
    isRevisionKept(live, status, cluster.model.revisionHistoryLimit);
  const secret = stored.find(({ kind, metadata }) => kind === 'Secret' && metadata.name === name);
  // A Secret behind a property has changed, or somebody has edited ours.
  const isStale = secret && forPods && !satisfies(secret, { data: renderSecret(name, {}, forPods).data });
  return {
    first: planChildren(cluster, stored, {
      wanted: isStale ? record().filter(({ kind }) => kind === 'Secret') : [],
      leaveAlone: (live) => isKept(live) && !(isStale && live === secret),
    }),
    last: planRevisionMigration(cluster, stored.filter(isKept), revisionRulesOf(cluster)),
  };
}
