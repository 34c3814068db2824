// A cluster's revision is one launch: the user's spec, and the pod templates and configuration that it became.
// Running pods are repaired from that record and never from a fresh rendering, so a release of Spillway that
// renders differently restarts nothing.
import type { Settings } from '../../../runtime/settings/settings.ts';
import { digest, sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { findSpecTexts } from '../../../schema/secrets/secrets.ts';
import {
  archiveDirectoryOf,
  buildGuardRequest,
  buildSessionGuardRequest,
} from '../lifecycle/guard-request.ts';
import { clusterSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import { selectorLabels } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { holdsSecrets } from '../model/secrets.ts';
import type { RenderInput } from '../render/input.ts';
import type { LaunchSecrets } from '../render/secrets.ts';
import type { PinnedObjects } from '../render/workloads.ts';
import { findRevision, nameRevision, publicHashOf, storeRecord, type RevisionRules } from '../revisions.ts';
import type { ParsedCluster } from './adapter.ts';
import { asLaunched } from './launched-config.ts';

/** The members' names are a stored format. */
export interface StoredRevision {
  /** The API's own spec, which its adapter turns into a model again. */
  spec: object;
  /** None for pods that another operator made. */
  objects: Partial<PinnedObjects>;
  /** What those objects take from the revision's Secret. */
  secrets?: LaunchSecrets;
}

export interface ClusterRevision extends Omit<StoredRevision, 'spec'> {
  model: ClusterModel;
}

/** Compares the specs themselves, since an earlier release may have computed their hashes in another way. */
export function needsRestart(running: ClusterModel, wanted: ClusterModel): boolean {
  return !sameJson(running.source.restartKey(), wanted.source.restartKey());
}

/** The name of the spec's revisions, less their number. `recordedAs` gives the model in a revision's record. */
export function nameClusterRevision(
  cluster: ParsedCluster,
  recordedAs: (revision: string) => ClusterModel | undefined = () => undefined,
  publicHash?: string,
): string {
  const restartKey = cluster.model.source.restartKey();
  return nameRevision(cluster, {
    restartKey,
    publicHash,
    holdsSecrets: () => holdsSecrets(restartKey),
    matches(revision) {
      const recorded = recordedAs(revision);
      return recorded && sameJson(recorded.source.restartKey(), restartKey);
    },
  });
}

/** The id is a digest and not random, so that a pass that is repeated after a crash arrives at the same one. */
export function launchIdOf({ metadata }: KubeObject, revision: string): string {
  return digest([metadata.uid ?? '', revision], 32);
}

export function buildRenderInput(
  { model, state }: ParsedCluster,
  {
    revision,
    id,
    job,
    lease,
  }: { revision: string; id: string; job?: JobState; lease?: RevisionState['lease'] },
  settings: Settings,
): RenderInput {
  const { uid } = model.owner;
  const guardRequest =
    job &&
    buildGuardRequest(job, model, {
      revision,
      uid,
      isHighlyAvailable: isHighlyAvailable(model),
      isSubmitted: model.job?.mode !== 'Application' || undefined,
      archive: archiveDirectoryOf(model),
      savepoints: clusterSavepointDirectory(model),
    });
  const launch = {
    revision,
    id,
    guardRequest,
    sessionGuardRequest: lease && buildSessionGuardRequest(lease, { uid, revision }),
    jarDigest: job?.jarDigest,
    stableJarDigest: state.revision?.stableJarDigest,
    restoreFrom: guardRequest ? undefined : job?.fromSavepoint,
  };
  return { model, launch, settings };
}

export const revisionRulesOf = (cluster: ParsedCluster): RevisionRules<StoredRevision> => ({
  needsSecret: ({ spec, secrets }) => secrets !== undefined || holdsSecrets(spec),
  // With the objects at hand, a Secret that somebody deletes is made again and no pod changes.
  publicPartOf({ spec, objects, secrets }) {
    const publicHash = publicHashOf(cluster.adapter.toModel(cluster, spec).source.restartKey());
    if (!secrets) return { publicHash };
    // An annotation, a hook or a probe cannot take its value from a Secret, so the objects may hold one too.
    const copied = new Set(findSpecTexts(objects).secrets);
    return findSpecTexts(spec).secrets.some((secret) => copied.has(secret))
      ? { publicHash }
      : { publicHash, objects };
  },
});

/** The objects that hold the record, in the order of creation. `forPods` goes into its Secret too. */
export function recordRevision(
  cluster: ParsedCluster,
  name: string,
  { model, objects, secrets }: ClusterRevision,
  forPods?: Record<string, string>,
): KubeObject[] {
  const content = { spec: model.source.toStored(), objects, secrets };
  return storeRecord(name, selectorLabels(model), { content, forPods }, revisionRulesOf(cluster));
}

/** The record of that launch, or else of another launch of the same spec. */
export function openRevision(
  cluster: ParsedCluster,
  children: KubeObject[],
  name: string | undefined,
): (ClusterRevision & { isExact: boolean }) | undefined {
  const found = findRevision<StoredRevision>(cluster, children, name);
  if (!found) return undefined;
  const { spec, objects, secrets } = found.content;
  const model = asLaunched(cluster.adapter.toModel(cluster, spec), objects.configMap);
  return { model, objects, secrets, isExact: found.isExact };
}
