// Which objects a pass over a FlinkCluster looks up. A settled cluster looks up none.
import { requestIn } from '../job/origin.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { skipsPreflight, withoutNumber } from '../model/names.ts';
import { pullSecretsOf, referencesOf, type Reference } from '../model/pod-needs.ts';
import type { Intent } from './intent.ts';
import { launchedAs, liveJobManager, type Inventory } from './inventory.ts';
import { suspectReferences } from './start-failure.ts';

/** The spec asks for another launch, and has not been tried and given up. */
export function isLaunchWanted({ spec, status }: FlinkCluster, intent: Intent): boolean {
  const { launchId, rolledBack } = status?.revision ?? {};
  if (!launchId || intent.specError) return false;
  const isGivenUp = intent.name === withoutNumber(rolledBack?.revision ?? '');
  const isRequested = spec.job !== undefined && requestIn(spec.job, status?.components?.job) !== undefined;
  return isRequested || (intent.isChanged && !isGivenUp);
}

/** Unless something runs, or has run well and could come back, the new pods may as well be their own check. */
export function isCheckedFirst(cluster: FlinkCluster, inventory: Inventory): boolean {
  const { status } = cluster;
  const { stableRevision, launchId } = status?.revision ?? {};
  const job = status?.components?.job;
  const isUp = job ? job.state === 'Running' : liveJobManager(launchedAs(inventory, launchId)) !== undefined;
  return (isUp || stableRevision !== undefined) && !skipsPreflight(cluster);
}

export function referencesInQuestion(
  cluster: FlinkCluster,
  intent: Intent,
  inventory: Inventory,
  now: number,
): Reference[] {
  const { metadata, spec, status } = cluster;
  if (metadata.deletionTimestamp || skipsPreflight(cluster)) return [];
  const { revision } = status ?? {};
  const launched = launchedAs(inventory, revision?.launchId);
  const isChecked = isLaunchWanted(cluster, intent) && isCheckedFirst(cluster, inventory);
  return [
    ...(isChecked ? [...referencesOf(spec), ...pullSecretsOf(spec)] : []),
    ...suspectReferences({ running: intent.running, revision, launched, inventory, now }),
  ];
}
