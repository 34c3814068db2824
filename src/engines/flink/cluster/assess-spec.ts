import { stalled, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { readableTenureOf } from '../../../contracts/handover.ts';
import { kindAndName, isOwnedBy } from '../../../runtime/children/ownership.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import { checkCluster } from '../checks/cluster.ts';
import { memoryShortage, slotShortage } from '../checks/sizing.ts';
import { invalid, warning } from '../../../schema/spec-findings.ts';
import { helperRoleOf, isWorkload, type LiveChildren } from './live-children.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { withOneMode } from '../model/mode.ts';
import { configMapName, withoutNumber } from '../model/naming.ts';
import { holdsSecrets } from '../model/secrets.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { versionOf } from '../model/version.ts';
import { renderLaunch } from '../render/secrets.ts';
import { firstRenderInput } from './first-launch.ts';
import { needsRestart, revisionNameOf } from './revision.ts';
import { isForeign } from './adoption.ts';

/** What the user wants, set against what is running. */
export interface SpecAssessment {
  findings: Finding[];
  /** Why the spec cannot be acted on. Whatever runs is then left as it is. */
  specError?: Readiness;
  /** Nothing here may be touched: it is not known to be ours. */
  isUnmanaged: boolean;
  /** The spec of the pods that are there now. */
  running: ClusterSpec;
  /** False if the revision's record is gone and the spec has moved on: `running` is then only the spec. */
  knowsRunning: boolean;
  /** The spec needs pods other than the running ones. */
  isChanged: boolean;
  /** The name of the spec's revisions, less their number. */
  name: string;
}

function findShortages(spec: ClusterSpec): (Finding | undefined)[] {
  const version = versionOf(spec);
  return [
    memoryShortage(spec, version, 'jobmanager'),
    memoryShortage(spec, version, 'taskmanager'),
    slotShortage(spec),
  ];
}

function checkChange(cluster: FlinkCluster, running: ClusterSpec, isChanged: boolean): Finding[] {
  const { spec, status } = cluster;
  if (!status?.revision?.launchId) {
    const tenure = readableTenureOf(cluster);
    return spec.job?.cancelRequested && !tenure?.legacy && tenure?.role !== 'Standby'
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
  const before = findShortages(running);
  return findShortages(spec).flatMap((shortage, i): Finding[] =>
    shortage && !before[i] ? [{ ...shortage, severity: 'invalid' }] : [],
  );
}

/** Pods mount their ConfigMap and keep their templates, so neither can be scrubbed while they run. */
function checkExposure(cluster: FlinkCluster, { current, children }: LiveChildren): Finding[] {
  const name = configMapName(cluster.metadata.name);
  if (!current || current.secrets || !children.some(({ metadata }) => metadata.name === name)) return [];
  if (!holdsSecrets(current.spec)) return [];
  const { secrets } = renderLaunch(firstRenderInput({ ...cluster, spec: current.spec }, DEFAULT_SETTINGS));
  if (!secrets) return [];
  const place = `ConfigMap ${name} or in their own definitions`;
  const remedy = 'change them, which is an upgrade, and the new values are kept in a Secret';
  return [
    warning(
      Object.keys(secrets.properties).length > 0 ? ['flinkProperties'] : [],
      `the pods were launched with passwords or keys in ${place}, where the view role can read them until the next launch; ${remedy}`,
    ),
  ];
}

function ownershipConflict(
  cluster: FlinkCluster,
  { children, orphans }: LiveChildren,
): Readiness | undefined {
  const { spec, status } = cluster;
  const [orphan] = orphans;
  if (orphan)
    return stalled(
      'NameTaken',
      `${kindAndName(orphan)} has no owner, and may be running a job; delete it, or rename this FlinkCluster`,
    );
  if (status?.revision?.launchId) return undefined;
  if (isForeign(cluster)) {
    const remedy =
      'stop its job with a savepoint, delete it, and create it again with spec.job.fromSavepoint';
    return stalled(
      'NotAdopted',
      `Another operator launched this native cluster, whose objects have no owner or status to take over; ${remedy}`,
    );
  }
  if (
    spec.job &&
    children.some(
      (child) => isWorkload(child) && helperRoleOf(child) !== 'preflight' && isOwnedBy(child, cluster),
    )
  ) {
    return stalled(
      'StatusMissing',
      "The job's pods exist, but the status that recorded its state is gone; restore the status, or delete this resource",
    );
  }
  return undefined;
}

export function assessSpec(written: FlinkCluster, liveChildren: LiveChildren): SpecAssessment {
  const spec = withOneMode(written.spec);
  const cluster = { ...written, spec };
  const running = liveChildren.currentSpec ?? spec;
  const { currentRevision = '', stableRevision } = cluster.status?.revision ?? {};
  const specOf = (revision: string): ClusterSpec | undefined => {
    if (revision === currentRevision) return liveChildren.currentSpec;
    return revision === stableRevision ? liveChildren.stableSpec : liveChildren.rolledBackSpec;
  };
  const name = revisionNameOf(cluster, spec, specOf, liveChildren.publicRecord?.publicHash);
  // The record is missing just after a launch is decided, and if somebody has deleted it.
  const isChanged = liveChildren.currentSpec
    ? needsRestart(running, spec)
    : name !== withoutNumber(currentRevision);

  const findings = [
    ...checkCluster(written),
    ...checkChange(cluster, running, isChanged),
    ...checkExposure(cluster, liveChildren),
  ];
  const conflict = ownershipConflict(cluster, liveChildren);
  return {
    findings,
    specError: conflict ?? specErrorIn(findings),
    isUnmanaged: conflict !== undefined,
    running,
    knowsRunning: liveChildren.currentSpec !== undefined || !isChanged,
    isChanged,
    name,
  };
}
