// The rules about fields that only a FlinkCluster has. The engine checks the rest on the model.
import { checkCluster } from '../../engines/flink/checks/cluster.ts';
import { checkLifecycle } from '../../engines/flink/checks/lifecycle.ts';
import type { ParsedCluster } from '../../engines/flink/cluster/adapter.ts';
import { isNative, type ClusterModel, type Component } from '../../engines/flink/model/cluster.ts';
import { isRemote, jarFetcherOf } from '../../engines/flink/model/jar.ts';
import { selectorLabels } from '../../engines/flink/model/naming.ts';
import { propertyOf } from '../../engines/flink/model/properties.ts';
import { isAtLeast } from '../../engines/flink/model/version.ts';
import { INTERNAL_LOAD_BALANCER } from '../../engines/flink/render/network.ts';
import { ownMemoryKey, resourcesOf, usesProcessMemory } from '../../engines/flink/render/sizing.ts';
import { invalidAt, type Finding } from '../../schema/finding.ts';
import { sameJson } from '../../schema/json.ts';
import { parseQuantity } from '../../schema/quantity.ts';
import { invalid, refusal, unused } from '../../schema/spec-findings.ts';
import { findUnsupported } from '../../schema/support.ts';
import { launcherName } from './naming.ts';
import { checkNative } from './native-checks.ts';
import { batchSchedulerOf, withOneMode } from './normalize.ts';
import { checkTemplate, findMisfits } from './pod-template.ts';
import type { FlinkCluster } from './resource.ts';
import { POD_FIELD_NAMES, specSchema, type ClusterJobSpec, type FlinkClusterSpec } from './spec.ts';

const HOST = /^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

// Spotify's CRD fills these into every job, so exported manifests have them without anyone having asked.
const STOCK_RESOURCES = [2, '2'].map((cpu) => ({
  requests: { cpu: '200m', memory: '512Mi' },
  limits: { cpu, memory: '2Gi' },
}));

function* checkName(model: ClusterModel): Generator<Finding> {
  const { name } = model.owner;
  // A StatefulSet labels its pods with its own name and a hash, and a label holds 63 characters.
  const standalone = model.taskManager.workloadKind === 'StatefulSet' ? 40 : 41;
  const longest = isNative(model) ? 63 - launcherName('', true).length : standalone;
  if (/^[a-z][-a-z0-9]*$/.test(name) && name.length <= longest) return;
  const rule = `start with a letter, and have at most ${longest} lower-case letters, digits and hyphens`;
  yield invalidAt(['metadata', 'name'], `Services and pods are named after it, so it must ${rule}`);
}

function* checkExposure({ jobManager }: FlinkClusterSpec, model: ClusterModel): Generator<Finding> {
  const { ServiceLabels, ServiceAnnotations, ingress, accessScope } = jobManager;
  for (const [key, value] of Object.entries(selectorLabels(model, 'jobmanager'))) {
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
  const host = model.exposure.ingress?.host;
  if (host && (host.length > 253 || !HOST.test(host))) {
    yield invalid(
      ['jobManager', 'ingress', 'hostFormat'],
      'it must give a lower-case host name, such as {{$clusterName}}.example.com',
    );
  }
  if (ingress?.tlsSecretName && !ingress.useTls)
    yield unused(['jobManager', 'ingress', 'tlsSecretName'], 'it applies only with useTls: true');
}

function* checkScheduling(spec: FlinkClusterSpec): Generator<Finding> {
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
  if (budget?.minAvailable !== undefined && budget.maxUnavailable !== undefined)
    yield invalid(['podDisruptionBudget'], 'it has both minAvailable and maxUnavailable; keep one of them');
  const { minReplicas = 1, maxReplicas = Infinity } = spec.taskManager.horizontalPodAutoscaler ?? {};
  if (minReplicas > maxReplicas)
    yield invalid(
      ['taskManager', 'horizontalPodAutoscaler', 'minReplicas'],
      'it is above maxReplicas; lower it',
    );
}

function* checkMemoryFields(
  spec: FlinkClusterSpec,
  model: ClusterModel,
  component: Component,
): Generator<Finding> {
  const { version } = model;
  const field = component === 'jobmanager' ? 'jobManager' : 'taskManager';
  const manager = spec[field];
  const release = `Flink ${version.major}.${version.minor}`;
  if (usesProcessMemory(version, component)) {
    for (const name of ['memoryOffHeapRatio', 'memoryOffHeapMin'] as const) {
      // Spotify's webhook writes a zero into every cluster.
      if (manager[name] !== undefined && manager[name] !== '0')
        yield unused([field, name], `${release} divides its memory itself; use memoryProcessRatio`);
    }
    const key = ownMemoryKey(model, component);
    if (key && manager.memoryProcessRatio !== undefined)
      yield unused([field, 'memoryProcessRatio'], `the property ${key} is used in its place`);
  } else if (manager.memoryProcessRatio !== undefined) {
    yield unused([field, 'memoryProcessRatio'], `${release} is sized by its heap; use memoryOffHeapRatio`);
  }
  const limit = parseQuantity(resourcesOf(model[field]).limits?.memory) ?? Infinity;
  if ((parseQuantity(manager.memoryOffHeapMin) ?? 0) > limit)
    yield invalid([field, 'memoryOffHeapMin'], 'it is above the memory limit; lower it, or raise the limit');
  if (version.major >= 2 && propertyOf(model, `${component}.heap.size`))
    yield unused(
      ['flinkProperties', `${component}.heap.size`],
      `${release} no longer reads it; use memoryProcessRatio`,
    );
}

function* checkApplication(job: ClusterJobSpec, model: ClusterModel): Generator<Finding> {
  if (!isAtLeast(model.version, 1, 11) && !isNative(model))
    yield invalid(['job', 'mode'], 'Application mode needs Flink 1.11 or later; use Detached');
  if (job.jarFile && isRemote(job.jarFile) && !isNative(model) && !jarFetcherOf(model)) {
    yield unused(
      ['job', 'jarFile'],
      'Application mode downloads a jar from Flink 1.19; put it in the pods of the JobManager and the TaskManagers, and give its path',
    );
  }
  for (const name of POD_FIELD_NAMES) {
    if (job[name] === undefined || STOCK_RESOURCES.some((stock) => sameJson(stock, job[name]))) continue;
    yield unused(['job', name], `Application mode has no submitter pod; use spec.jobManager.${name}`);
  }
}

function* checkSubmitted(job: ClusterJobSpec, model: ClusterModel): Generator<Finding> {
  if (!job.jarFile && !job.pyFile && !job.pyModule)
    yield invalid(
      ['job'],
      'there is nothing to run; set jarFile, pyFile or pyModule, or use mode Application',
    );
  if (/^((file|local):\/\/)?-/.test(job.jarFile ?? ''))
    yield invalid(['job', 'jarFile'], 'Flink would read it as an option; start it with ./');
  if (job.jarFile && isRemote(job.jarFile) && !jarFetcherOf(model)) {
    const remedy =
      'the image must fetch FLINK_JOB_JAR_URI into /opt/flink/job, or else download it in an init container';
    yield unused(['job', 'jarFile'], `Flink downloads such jars from 1.19; before that, ${remedy}`);
  }
}

function* checkOlderJobFields(job: ClusterJobSpec, { version }: ClusterModel): Generator<Finding> {
  const { takeSavepointOnUpdate: newer, takeSavepointOnUpgrade: older } = job;
  if (newer !== undefined && older !== undefined && newer !== older) {
    yield invalid(
      ['job', 'takeSavepointOnUpgrade'],
      'it contradicts takeSavepointOnUpdate, its newer spelling; keep one of them',
    );
  }
  if (job.noLoggingToStdout && (job.mode === 'Application' || isAtLeast(version, 1, 10)))
    yield unused(
      ['job', 'noLoggingToStdout'],
      'Flink 1.10 and later have no such switch; use spec.logConfig',
    );
}

export function* checkFlinkCluster(cluster: FlinkCluster & ParsedCluster): Generator<Finding> {
  const { model, spec: written } = cluster;
  const spec = withOneMode(written);
  const { job } = spec;
  const misfits = (['jobManager', 'taskManager', 'job'] as const).flatMap((role) =>
    findMisfits(role, spec[role]?.podTemplate),
  );
  if (misfits.length > 0) return yield* misfits;
  yield* findUnsupported(specSchema, spec, ['spec']);
  yield* checkName(model);
  yield* checkCluster(cluster, {
    deployment: [
      ...(isNative(model) ? checkNative(written, model) : []),
      ...checkExposure(spec, model),
      ...checkScheduling(spec),
      ...checkTemplate(model.jobManager, spec.jobManager.podTemplate),
      ...checkTemplate(model.taskManager, spec.taskManager.podTemplate),
      ...(model.job?.submitter ? checkTemplate(model.job.submitter, job?.podTemplate) : []),
    ],
    memory: (component) => checkMemoryFields(spec, model, component),
    submission: job && [
      ...(job.mode === 'Application' ? checkApplication : checkSubmitted)(job, model),
      ...checkLifecycle(job, ['job']),
    ],
    job: job && checkOlderJobFields(job, model),
  });
  const key = spec.gcpConfig?.serviceAccount;
  if (key?.mountPath.endsWith(`/${key.keyFile}`))
    yield invalid(
      ['gcpConfig', 'serviceAccount', 'mountPath'],
      'it names the key file; give only the directory',
    );
}
