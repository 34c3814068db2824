// Every rule that the schema cannot state. `spillway validate` and the operator both run exactly these.
import type { Finding } from '../../../schema/finding.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { readableTenureOf } from '../../../contracts/handover.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { isNative, withOneMode } from '../model/mode.ts';
import { launcherName, selectorLabels } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { specSchema, type ClusterSpec } from '../model/spec.ts';
import { versionOf } from '../model/version.ts';
import { ingressHost, INTERNAL_LOAD_BALANCER } from '../render/network.ts';
import { batchSchedulerOf } from '../render/pods.ts';
import { checkProperties, checkVersion } from './configuration.ts';
import { invalid, refusal, unused } from '../../../schema/spec-findings.ts';
import { checkFencing, checkTenure } from './failover.ts';
import { checkJob } from './job.ts';
import { checkNative } from './native.ts';
import { checkPod, checkPorts } from './pods.ts';
import { checkMemory, checkSlots } from './sizing.ts';
import { checkVariables } from './variables.ts';
import { checkPropertiesFrom, checkSecretArguments } from './secrets.ts';

const HOST = /^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function* checkIdentity({ metadata, spec }: FlinkCluster): Generator<Finding> {
  // A StatefulSet labels its pods with its own name and a hash, and a label holds 63 characters.
  const standalone = spec.taskManager.deploymentType === 'StatefulSet' ? 40 : 41;
  const longest = isNative(spec) ? 63 - launcherName('', true).length : standalone;
  if (!/^[a-z][-a-z0-9]*$/.test(metadata.name) || metadata.name.length > longest) {
    const rule = `start with a letter, and have at most ${longest} lower-case letters, digits and hyphens`;
    yield {
      severity: 'invalid',
      path: ['metadata', 'name'],
      message: `Services and pods are named after it, so it must ${rule}`,
    };
  }
}

function* checkExposure({ metadata, spec: { jobManager } }: FlinkCluster): Generator<Finding> {
  const { ServiceLabels, ServiceAnnotations, ingress, accessScope } = jobManager;
  for (const [key, value] of Object.entries(selectorLabels(metadata.name, 'jobmanager'))) {
    if ((ServiceLabels?.[key] ?? value) !== value)
      yield unused(['jobManager', 'ServiceLabels', key], 'Spillway sets this label; use another key');
  }
  for (const [key, value] of Object.entries(accessScope === 'VPC' ? INTERNAL_LOAD_BALANCER : {})) {
    if ((ServiceAnnotations?.[key] ?? value) === value) continue;
    yield unused(
      ['jobManager', 'ServiceAnnotations', key],
      `accessScope VPC sets it to ${value}; use External to choose it yourself`,
    );
  }
  const host = ingressHost(metadata.name, ingress?.hostFormat);
  if (host && (host.length > 253 || !HOST.test(host))) {
    yield invalid(
      ['jobManager', 'ingress', 'hostFormat'],
      'it must give a lower-case host name, such as {{$clusterName}}.example.com',
    );
  }
  if (ingress?.tlsSecretName && !ingress.useTls)
    yield unused(['jobManager', 'ingress', 'tlsSecretName'], 'it applies only with useTls: true');
}

function* checkScheduling(spec: ClusterSpec): Generator<Finding> {
  const scheduler = batchSchedulerOf(spec);
  if (scheduler && scheduler.name !== 'volcano') {
    yield refusal(
      spec.batchSchedulerName ? ['batchSchedulerName'] : ['batchScheduler', 'name'],
      'the only batch scheduler is volcano; use it, or remove the field',
    );
  }
  if (spec.batchSchedulerName && spec.batchScheduler)
    yield unused(['batchScheduler'], 'batchSchedulerName replaces it; remove batchSchedulerName');
  const budget = spec.podDisruptionBudget;
  if (budget?.minAvailable !== undefined && budget.maxUnavailable !== undefined) {
    yield invalid(['podDisruptionBudget'], 'it has both minAvailable and maxUnavailable; keep one of them');
  }
  const { minReplicas = 1, maxReplicas = Infinity } = spec.taskManager.horizontalPodAutoscaler ?? {};
  if (minReplicas > maxReplicas)
    yield invalid(
      ['taskManager', 'horizontalPodAutoscaler', 'minReplicas'],
      'it is above maxReplicas; lower it',
    );
  if (spec.jobManager.replicas > 1 && !isHighlyAvailable(spec)) {
    yield invalid(
      ['jobManager', 'replicas'],
      'more than one JobManager needs high-availability.type in spec.flinkProperties; set that, or use 1',
    );
  }
}

function* checkAll(written: FlinkCluster): Generator<Finding> {
  const spec = withOneMode(written.spec);
  const cluster = { ...written, spec };
  const version = versionOf(spec);
  yield* findUnsupported(specSchema, spec, ['spec']);
  yield* checkIdentity(cluster);
  yield* checkTenure(cluster);
  if (readableTenureOf(cluster)?.isFenced) yield* checkFencing(spec);
  yield* checkVersion(spec, version);
  yield* checkProperties(cluster, version);
  yield* checkVariables(spec);
  yield* checkPropertiesFrom(cluster);
  yield* checkSecretArguments(cluster);
  if (isNative(spec)) yield* checkNative(written, version);
  yield* checkExposure(cluster);
  yield* checkScheduling(spec);
  for (const [component, manager] of [
    ['jobmanager', spec.jobManager],
    ['taskmanager', spec.taskManager],
  ] as const) {
    yield* checkPod(cluster, manager, component);
    yield* checkPorts(manager, component);
    yield* checkMemory(spec, version, component);
  }
  yield* checkSlots(spec);
  if (spec.job) yield* checkJob(cluster, spec.job, version);
  const key = spec.gcpConfig?.serviceAccount;
  if (key?.mountPath.endsWith(`/${key.keyFile}`)) {
    yield invalid(
      ['gcpConfig', 'serviceAccount', 'mountPath'],
      'it names the key file; give only the directory',
    );
  }
}

export function checkCluster(cluster: FlinkCluster): Finding[] {
  return validateCommon(specSchema, cluster.spec, () => checkAll(cluster));
}
