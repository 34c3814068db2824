// Which objects a pass over a FlinkCluster looks up. A settled cluster looks up none.
import { pendingRequest } from '../lifecycle/origin.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { skipsPreflight, withoutNumber } from '../model/naming.ts';
import { pullSecretsOf, referencesOf, type PodReference } from '../model/pod-needs.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { findLaunchResources, liveJobManager, type LiveChildren } from './live-children.ts';
import { suspectReferences } from './start-failure.ts';

/** The spec asks for another launch, and has not been tried and given up. */
export function isLaunchWanted({ spec, status }: FlinkCluster, assessment: SpecAssessment): boolean {
  const { launchId, rolledBack } = status?.revision ?? {};
  if (!launchId || assessment.specError) return false;
  const isGivenUp = assessment.name === withoutNumber(rolledBack?.revision ?? '');
  const isRequested =
    spec.job !== undefined && pendingRequest(spec.job, status?.components?.job) !== undefined;
  return isRequested || (assessment.isChanged && !isGivenUp);
}

/** Unless something runs, or has run well and could come back, the new pods may as well be their own check. */
export function isCheckedFirst(cluster: FlinkCluster, liveChildren: LiveChildren): boolean {
  const { status } = cluster;
  const { stableRevision, launchId } = status?.revision ?? {};
  const job = status?.components?.job;
  const isUp = job
    ? job.state === 'Running'
    : liveJobManager(findLaunchResources(liveChildren, launchId)) !== undefined;
  return (isUp || stableRevision !== undefined) && !skipsPreflight(cluster);
}

export function referencesToLookUp(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  liveChildren: LiveChildren,
  now: number,
): PodReference[] {
  const { metadata, spec, status } = cluster;
  if (metadata.deletionTimestamp || skipsPreflight(cluster)) return [];
  const { revision } = status ?? {};
  const launch = findLaunchResources(liveChildren, revision?.launchId);
  const isChecked = isLaunchWanted(cluster, assessment) && isCheckedFirst(cluster, liveChildren);
  return [
    ...(isChecked ? [...referencesOf(spec), ...pullSecretsOf(spec)] : []),
    ...suspectReferences({ running: assessment.running, revision, launch, liveChildren, now }),
  ];
}
