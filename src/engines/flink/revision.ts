// A revision is one launch: the user's spec, and the pod templates and configuration that it became.
// Running pods are repaired from that record and never from a fresh rendering, so a Spillway that
// renders differently restarts nothing.
import { stalled } from '../../api/conditions.ts';
import { withDefaults, withoutDefaults } from '../../api/defaults.ts';
import { digest, parseJson, sameJson, toJson } from '../../api/json.ts';
import type { KubeObject } from '../../api/object.ts';
import { Obstacle } from '../../runtime/obstacle.ts';
import type { FlinkCluster } from './model/cluster.ts';
import { selectorLabels } from './model/names.ts';
import { specSchema, type ClusterSpec } from './model/spec.ts';
import { versionOf } from './model/version.ts';
import type { Launch } from './render/blueprint.ts';
import { renderPinned, type PinnedObjects } from './render/workloads.ts';

const FORMAT = 1;

export interface Revision {
  spec: ClusterSpec;
  objects: PinnedObjects;
}

export interface ControllerRevision extends KubeObject {
  revision: number;
  /** A string in the cache, where the parsed form would take several times the memory. */
  data: unknown;
}

/** The part of a spec that only new pods can take up. Everything left out here applies to running ones. */
function restartingPart(spec: ClusterSpec): unknown {
  const { podDisruptionBudget, revisionHistoryLimit, recreateOnUpdate, batchScheduler, ...cluster } = spec;
  const {
    accessScope,
    ServiceAnnotations,
    ServiceLabels,
    ingress,
    replicas: standbys,
    ...jobManager
  } = spec.jobManager;
  const { replicas, horizontalPodAutoscaler, ...taskManager } = spec.taskManager;
  const {
    cleanupPolicy,
    restartPolicy,
    cancelRequested,
    fromSavepoint,
    savepointsDir,
    savepointFormatType,
    savepointGeneration,
    autoSavepointSeconds,
    takeSavepointOnUpdate,
    takeSavepointOnUpgrade,
    maxStateAgeToRestoreSeconds,
    ...job
  } = spec.job ?? {};
  return withoutDefaults(specSchema, {
    ...cluster,
    batchScheduler: batchScheduler && { ...batchScheduler, queue: undefined },
    // A Service cannot gain or lose its address, and a new Service cuts the TaskManagers off.
    jobManager: { ...jobManager, accessScope: accessScope === 'Headless' ? accessScope : undefined },
    taskManager,
    job: spec.job && job,
  });
}

/** Compares the specs themselves: a hash from an earlier release might not be computed alike. */
export function needsRestart(running: ClusterSpec, wanted: ClusterSpec): boolean {
  return !sameJson(restartingPart(running), restartingPart(wanted));
}

export function numberOf(revision: string | undefined): number {
  return Number(revision?.split('-').at(-1) ?? 0);
}

/** Derived, not drawn, so that a pass that is repeated after a crash arrives at the same ids. */
export function launchOf({ metadata }: FlinkCluster, spec: ClusterSpec, number: number): Launch {
  const revision = `${metadata.name}-${digest(restartingPart(spec), 10)}-${number}`;
  return { revision, id: digest([metadata.uid ?? '', revision], 32) };
}

export function renderRevision(name: string, spec: ClusterSpec, launch: Launch): Revision {
  return { spec, objects: renderPinned({ name, spec, version: versionOf(spec), launch }) };
}

export function storeRevision(
  cluster: string,
  name: string,
  { spec, objects }: Revision,
): ControllerRevision {
  return {
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    metadata: { name, labels: selectorLabels(cluster) },
    revision: numberOf(name),
    data: { format: FORMAT, spec: withoutDefaults(specSchema, spec), objects },
  };
}

export function packRevision(stored: ControllerRevision): ControllerRevision {
  return { ...stored, data: toJson(stored.data) };
}

export function openRevision({ metadata, data }: ControllerRevision): Revision {
  const { format, spec, objects } = (typeof data === 'string' ? parseJson(data) : data) as Revision & {
    format?: number;
  };
  if (format !== FORMAT) {
    const message = `ControllerRevision ${metadata.name} has format ${format}, which a later Spillway wrote; run that version again`;
    throw new Obstacle(stalled('UnknownFormat', message));
  }
  return { spec: withDefaults(specSchema, spec), objects };
}
