// Checks a cluster's spec, and compares it with the spec that its pods were launched from.
import { readableTenureOf } from '../../../contracts/handover.ts';
import { isOwnedBy, kindAndName } from '../../../runtime/children/ownership.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { sameJson } from '../../../schema/json.ts';
import { invalid, warning } from '../../../schema/spec-findings.ts';
import { memoryShortage, slotShortage } from '../checks/sizing.ts';
import { COMPONENTS, type ClusterModel } from '../model/cluster.ts';
import { withoutNumber } from '../model/naming.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { renderLaunch } from '../render/secrets.ts';
import type { ParsedCluster } from './adapter.ts';
import { firstRenderInput } from './first-launch.ts';
import { isLaunchWorkload, type LiveChildren } from './live-children.ts';
import { nameClusterRevision, needsRestart } from './revision.ts';

export interface SpecAssessment {
  findings: Finding[];
  /** Why the spec cannot be acted on. Whatever runs is then left as it is. */
  specError?: Readiness;
  /** The children are not known to be Spillway's, so none may be touched. */
  isUnmanaged: boolean;
  /** The model of the pods that are there now. */
  running: ClusterModel;
  /** False if the revision's record is gone and the spec has changed since: `running` is then the spec's model. */
  knowsRunning: boolean;
  /** The spec needs pods other than the running ones. */
  isChanged: boolean;
  /** The name of the spec's revisions, less their number. */
  name: string;
}

const findShortages = (model: ClusterModel): Finding[][] => [
  ...COMPONENTS.map((component) => [...memoryShortage(model, component)]),
  [...slotShortage(model)],
];

/** The rules about a spec that depend on what has been launched. */
function checkChange(cluster: ParsedCluster, running: ClusterModel, isChanged: boolean): Finding[] {
  const { model, state } = cluster;
  if (!state.revision?.launchId) {
    const tenure = readableTenureOf(cluster);
    return model.job?.policy.stop === 'job cancel' && !tenure?.legacy && tenure?.role !== 'Standby'
      ? [invalid(model.fields.cancel, 'a job cannot start out cancelled; remove the field')]
      : [];
  }
  if (Boolean(state.job) !== Boolean(model.job)) {
    const message =
      'a cluster cannot change between a session cluster and a job cluster; undo that, and create another resource';
    return [invalid(model.fields.job, message)];
  }
  if (!sameJson(running.naming.labels, model.naming.labels))
    return [
      invalid(
        model.fields.native,
        "it is part of the pods' selector, and cannot change; undo that, or create another resource",
      ),
    ];
  if (!isChanged || state.job?.state !== 'Running') return [];
  // A shortage is only a warning at first, but no running job is stopped for pods that are sure to fail.
  const before = findShortages(running);
  return findShortages(model)
    .flatMap((shortage, i) => (before[i]?.length ? [] : shortage))
    .map((shortage) => ({ ...shortage, severity: 'invalid' }));
}

/** Pods mount their ConfigMap and keep their templates, so secrets in either stay there until the next launch. */
function checkExposedSecrets(cluster: ParsedCluster, { current, children }: LiveChildren): Finding[] {
  const { naming, fields } = cluster.model;
  if (!current || current.secrets || !children.some(({ metadata }) => metadata.name === naming.configMap))
    return [];
  if (!holdsSecrets(current.model.source.spec)) return [];
  const { secrets } = renderLaunch(firstRenderInput({ ...cluster, model: current.model }, DEFAULT_SETTINGS));
  if (!secrets) return [];
  const place = `ConfigMap ${naming.configMap} or in their own definitions`;
  const remedy = 'change them, which is an upgrade, and the new values are kept in a Secret';
  return [
    warning(
      Object.keys(secrets.properties).length > 0 ? fields.properties : [],
      `the pods were launched with passwords or keys in ${place}, where the view role can read them until the next launch; ${remedy}`,
    ),
  ];
}

function ownershipConflict(
  cluster: ParsedCluster,
  { children, orphans }: LiveChildren,
): Readiness | undefined {
  const { kind, model, state } = cluster;
  const [orphan] = orphans;
  if (orphan)
    return stalled(
      'NameTaken',
      `${kindAndName(orphan)} has no owner, and may be running a job; delete it, or rename this ${kind}`,
    );
  if (state.revision?.launchId) return undefined;
  if (model.job && children.some((child) => isLaunchWorkload(child) && isOwnedBy(child, cluster)))
    return stalled(
      'StatusMissing',
      "The job's pods exist, but the status that recorded its state is gone; restore the status, or delete this resource",
    );
  return undefined;
}

/** `specFindings` are those that the spec gives by itself. */
export function assessSpec(
  cluster: ParsedCluster,
  liveChildren: LiveChildren,
  specFindings: Finding[],
): SpecAssessment {
  const { model, state } = cluster;
  const { currentModel, stableModel, rolledBackModel, publicRecord } = liveChildren;
  const { currentRevision = '', stableRevision } = state.revision ?? {};
  const running = currentModel ?? model;
  const recordedAs = (revision: string): ClusterModel | undefined => {
    if (revision === currentRevision) return currentModel;
    return revision === stableRevision ? stableModel : rolledBackModel;
  };
  const name = nameClusterRevision(cluster, recordedAs, publicRecord?.publicHash);
  // The record is missing just after a launch is decided, and if somebody has deleted it.
  const isChanged = currentModel
    ? needsRestart(currentModel, model)
    : name !== withoutNumber(currentRevision);

  const findings = [
    ...specFindings,
    ...checkChange(cluster, running, isChanged),
    ...checkExposedSecrets(cluster, liveChildren),
  ];
  const conflict = ownershipConflict(cluster, liveChildren);
  return {
    findings,
    specError: conflict ?? specErrorIn(findings),
    isUnmanaged: conflict !== undefined,
    running,
    knowsRunning: currentModel !== undefined || !isChanged,
    isChanged,
    name,
  };
}
