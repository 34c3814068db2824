// Whether a cluster's spec asks for another launch, and whether that is checked while the old pods still run.
import { pendingRequest } from '../lifecycle/origin.ts';
import { launchNumber } from '../lifecycle/record.ts';
import type { PodReference } from '../model/fields.ts';
import type { RevisionState } from '../model/job-state.ts';
import { skipsPreflight, withoutNumber } from '../model/naming.ts';
import { pullSecretsOf, referencesOf } from '../model/pod-needs.ts';
import { liveJobManager } from './live-children.ts';
import type { CachedObservation } from './observation.ts';
import { suspectReferences } from './start-failure.ts';

/** Whether the spec is to be launched. A spec that has been rolled back is not, until a restart is requested. */
export function isLaunchWanted({ cluster: { model, state }, assessment }: CachedObservation): boolean {
  const { launchId, rolledBack, restartNonce } = state.revision ?? {};
  if (!launchId || assessment.specError) return false;
  const wasRolledBack = assessment.name === withoutNumber(rolledBack?.revision ?? '');
  const isRequested = model.job
    ? pendingRequest(model.job.policy, state.job) !== undefined
    : (model.restartNonce ?? restartNonce) !== restartNonce;
  return isRequested || (assessment.isChanged && !wasRolledBack);
}

/** Whether a launch is checked before it starts. That pays only if something runs, or a stable revision could return. */
export function isCheckedFirst({ cluster, launch }: CachedObservation): boolean {
  const { job, revision } = cluster.state;
  const isUp = job ? job.state === 'Running' : liveJobManager(launch) !== undefined;
  return (isUp || revision?.stableRevision !== undefined) && !skipsPreflight(cluster);
}

/** The objects to look up for pods that are to come, or that do not start. A settled cluster looks up none. */
export function referencesToLookUp(observation: CachedObservation & { now: number }): PodReference[] {
  const { cluster } = observation;
  if (cluster.metadata.deletionTimestamp || skipsPreflight(cluster)) return [];
  const isChecked = isLaunchWanted(observation) && isCheckedFirst(observation);
  return [
    ...(isChecked ? [...referencesOf(cluster.model), ...pullSecretsOf(cluster.model)] : []),
    ...suspectReferences(observation),
  ];
}

/** The name of the revision that a launch with this name would be. */
export const nextRevisionName = (name: string, revision: RevisionState | undefined): string =>
  `${name}-${launchNumber(revision?.currentRevision) + 1}`;
