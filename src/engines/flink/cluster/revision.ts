// A revision is one launch: the user's spec, and the pod templates and configuration that it became.
// Running pods are repaired from that record and never from a fresh rendering, so a Spillway that
// renders differently restarts nothing.
import type { Settings } from '../../../runtime/settings/settings.ts';
import { withDefaults, withoutDefaults } from '../../../schema/defaults.ts';
import { digest, sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { findSpecTexts } from '../../../schema/secrets/secrets.ts';
import {
  archiveDirectoryOf,
  buildGuardRequest,
  buildSessionGuardRequest,
} from '../lifecycle/guard-request.ts';
import { clusterSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { lifecycleFields } from '../model/job-fields.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import { isNative } from '../model/mode.ts';
import { selectorLabels } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { specSchema, type ClusterSpec } from '../model/spec.ts';
import { versionOf } from '../model/version.ts';
import type { RenderInput } from '../render/input.ts';
import type { LaunchSecrets } from '../render/secrets.ts';
import type { PinnedObjects } from '../render/workloads.ts';
import { findRevision, nameRevision, publicHashOf, storeRecord, type RevisionRules } from '../revisions.ts';
import { asLaunched } from './launched-config.ts';

export interface ClusterRevision {
  spec: ClusterSpec;
  /** None for pods that another operator made. */
  objects: Partial<PinnedObjects>;
  /** What those take from the revision's Secret. */
  secrets?: LaunchSecrets;
}

const LIVE_JOB_FIELDS = [
  ...Object.keys(lifecycleFields).filter((name) => name !== 'allowNonRestoredState'),
  'cleanupPolicy',
  'cancelRequested',
  'autoSavepointSeconds',
  'takeSavepointOnUpgrade',
  'maxStateAgeToRestoreSeconds',
];

/** The part of a spec that only new pods can take up. Everything left out here applies to running ones. */
function restartKeyOf(spec: ClusterSpec): unknown {
  const {
    podDisruptionBudget,
    revisionHistoryLimit,
    recreateOnUpdate,
    rollbackAfterSeconds,
    batchScheduler,
    networkPolicy,
    ...cluster
  } = spec;
  const {
    accessScope,
    ServiceAnnotations,
    ServiceLabels,
    ingress,
    replicas: standbys,
    ...jobManager
  } = spec.jobManager;
  const { replicas, horizontalPodAutoscaler, ...taskManager } = spec.taskManager;
  return withoutDefaults(specSchema, {
    ...cluster,
    batchScheduler: batchScheduler && { ...batchScheduler, queue: undefined },
    jobManager: {
      ...jobManager,
      // A Service cannot gain or lose its address, and a new Service cuts the TaskManagers off.
      accessScope: accessScope === 'Headless' ? accessScope : undefined,
      replicas: isNative(spec) ? standbys : undefined,
    },
    taskManager,
    job:
      spec.job &&
      Object.fromEntries(Object.entries(spec.job).filter(([key]) => !LIVE_JOB_FIELDS.includes(key))),
  });
}

/** Compares the specs themselves: a hash from an earlier release might not be computed alike. */
export function needsRestart(running: ClusterSpec, wanted: ClusterSpec): boolean {
  return !sameJson(restartKeyOf(running), restartKeyOf(wanted));
}

/** The name of this spec's revisions, less their number. `specOf` gives what a revision recorded. */
export function revisionNameOf(
  cluster: FlinkCluster,
  spec: ClusterSpec,
  specOf: (revision: string) => ClusterSpec | undefined = () => undefined,
  publicHash?: string,
): string {
  const restartKey = restartKeyOf(spec);
  return nameRevision(cluster, {
    restartKey,
    publicHash,
    holdsSecrets: () => holdsSecrets(restartKey),
    matches(revision) {
      const recorded = specOf(revision);
      return recorded && sameJson(restartKeyOf(recorded), restartKey);
    },
  });
}

/** Derived, not drawn, so that a pass that is repeated after a crash arrives at the same id. */
export function launchIdOf({ metadata }: FlinkCluster, revision: string): string {
  return digest([metadata.uid ?? '', revision], 32);
}

export function buildRenderInput(
  cluster: FlinkCluster,
  spec: ClusterSpec,
  {
    revision,
    id,
    job,
    lease,
  }: { revision: string; id: string; job: JobState | undefined; lease?: RevisionState['lease'] },
  settings: Settings,
): RenderInput {
  const { name, namespace, uid = '' } = cluster.metadata;
  const guardRequest =
    job &&
    buildGuardRequest(job, spec, {
      revision,
      uid,
      isHighlyAvailable: isHighlyAvailable(spec),
      isSubmitted: spec.job?.mode !== 'Application' || undefined,
      archive: archiveDirectoryOf(spec, cluster.metadata),
      savepoints: clusterSavepointDirectory(spec, cluster.metadata),
    });
  const launch = {
    revision,
    id,
    guardRequest,
    sessionGuardRequest: lease && buildSessionGuardRequest(lease, { uid, revision }),
    jarDigest: job?.jarDigest,
    stableJarDigest: cluster.status?.revision?.stableJarDigest,
    restoreFrom: guardRequest ? undefined : job?.fromSavepoint,
  };
  return { name, namespace, uid, spec, version: versionOf(spec), launch, settings };
}

export const CLUSTER_REVISIONS: RevisionRules<ClusterRevision> = {
  needsSecret: ({ spec, secrets }) => secrets !== undefined || holdsSecrets(spec),
  // With the objects at hand, a Secret that somebody deletes is made again and no pod changes.
  publicPartOf({ spec, objects, secrets }) {
    const publicHash = publicHashOf(restartKeyOf(withDefaults(specSchema, spec)));
    if (!secrets) return { publicHash };
    // An annotation, a hook or a probe cannot take its value from a Secret.
    const copied = new Set(findSpecTexts(objects).secrets);
    return findSpecTexts(spec).secrets.some((secret) => copied.has(secret))
      ? { publicHash }
      : { publicHash, objects };
  },
};

/** The objects that hold the record, in the order of creation. `forPods` goes into its Secret too. */
export function recordRevision(
  cluster: string,
  name: string,
  { spec, objects, secrets }: ClusterRevision,
  forPods?: Record<string, string>,
): KubeObject[] {
  const content = { spec: withoutDefaults(specSchema, spec) as ClusterSpec, objects, secrets };
  return storeRecord(name, selectorLabels(cluster), { content, forPods }, CLUSTER_REVISIONS);
}

export function openRevision(
  cluster: FlinkCluster,
  children: KubeObject[],
  name: string | undefined,
): (ClusterRevision & { isExact: boolean }) | undefined {
  const found = findRevision<ClusterRevision>(cluster, children, name);
  if (!found) return undefined;
  const { content, isExact } = found;
  const spec = asLaunched(withDefaults(specSchema, content.spec), content.objects.configMap);
  return { ...content, spec, isExact };
}
