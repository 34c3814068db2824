import { stalled, type Verdict } from '../../api/conditions.ts';
import { isBlocking, type Finding } from '../../api/finding.ts';
import { identityOf, isOwnedBy } from '../../runtime/ownership.ts';
import { listFindings } from '../../runtime/status.ts';
import { checkCluster } from './checks/cluster.ts';
import { memoryShortage } from './checks/configuration.ts';
import { invalid } from './checks/findings.ts';
import { isWorkload, type Inventory } from './inventory.ts';
import type { FlinkCluster } from './model/cluster.ts';
import type { ClusterSpec } from './model/spec.ts';
import { versionOf } from './model/version.ts';
import { launchOf, needsRestart, numberOf } from './revision.ts';

/** What the user wants, set against what is running. */
export interface Intent {
  findings: Finding[];
  /** Why the spec cannot be acted on. Whatever runs is then left as it is. */
  objection?: Verdict;
  /** Nothing here may be touched: it is not known to be ours. */
  handsOff: boolean;
  /** The spec of the pods that are there now. */
  running: ClusterSpec;
  /** False if the revision's record is gone and the spec has moved on: `running` is then only the spec. */
  knowsRunning: boolean;
  /** The spec needs pods other than the running ones. */
  wantsNewPods: boolean;
  /** A value of `fromSavepoint` that has not been acted on yet. */
  requested?: string;
}

function checkChange({ spec, status }: FlinkCluster, running: ClusterSpec, isChanged: boolean): Finding[] {
  if (!status?.revision?.launchId) {
    return spec.job?.cancelRequested
      ? [invalid(['job', 'cancelRequested'], 'a job cannot start out cancelled; remove the field')]
      : [];
  }
  if (Boolean(status.components?.job) !== Boolean(spec.job)) {
    return [
      invalid(
        ['job'],
        'a cluster cannot change between a session cluster and a job cluster; undo that, and create another resource',
      ),
    ];
  }
  if (!isChanged || status.components?.job?.state !== 'Running') return [];
  // Only a warning at first, but no running job is given up for pods that are sure to fail.
  return (['jobmanager', 'taskmanager'] as const).flatMap((component): Finding[] => {
    const shortage = memoryShortage(spec, versionOf(spec), component);
    return shortage && !memoryShortage(running, versionOf(running), component)
      ? [{ ...shortage, severity: 'invalid' }]
      : [];
  });
}

function strangeness(cluster: FlinkCluster, { children, orphans }: Inventory): Verdict | undefined {
  const { spec, status } = cluster;
  const [orphan] = orphans;
  if (orphan)
    return stalled(
      'NameTaken',
      `${identityOf(orphan)} has no owner, and may be running a job; delete it, or rename this FlinkCluster`,
    );
  if (status?.revision?.launchId) return undefined;
  if (status?.state) {
    const remedy =
      'stop its job with a savepoint, delete it, and create it again with spec.job.fromSavepoint';
    return stalled(
      'NotAdopted',
      `Another operator has run this FlinkCluster, and Spillway cannot take it over yet; ${remedy}`,
    );
  }
  if (spec.job && children.some((child) => isWorkload(child) && isOwnedBy(child, cluster))) {
    return stalled(
      'StatusMissing',
      "The job's pods exist, but the status that recorded its state is gone; restore the status, or delete this resource",
    );
  }
  return undefined;
}

export function readIntent(cluster: FlinkCluster, inventory: Inventory): Intent {
  const { spec, status } = cluster;
  const name = status?.revision?.currentRevision;
  const running = inventory.currentSpec ?? spec;
  // The record is missing just after a launch is decided, and if somebody has deleted it.
  const isChanged = inventory.currentSpec
    ? needsRestart(running, spec)
    : launchOf(cluster, spec, numberOf(name)).revision !== name;
  const named = spec.job?.fromSavepoint;
  const requested = named && named !== status?.components?.job?.usedFromSavepoint ? named : undefined;

  const findings = [...checkCluster(cluster), ...checkChange(cluster, running, isChanged)];
  const blocking = findings.filter(isBlocking);
  const reason = blocking.some(({ severity }) => severity === 'refused') ? 'Unsupported' : 'InvalidSpec';
  const strange = strangeness(cluster, inventory);
  return {
    findings,
    objection: strange ?? (blocking.length > 0 ? stalled(reason, listFindings(blocking)) : undefined),
    handsOff: strange !== undefined,
    running,
    knowsRunning: inventory.currentSpec !== undefined || !isChanged,
    wantsNewPods: isChanged || requested !== undefined,
    requested,
  };
}
