// The rules for a FlinkDeployment. They refuse only what Apache's operator refuses, or what would lose data.
import { checkCluster } from '../../../engines/flink/checks/cluster.ts';
import type { ParsedCluster } from '../../../engines/flink/cluster/adapter.ts';
import type { ClusterModel } from '../../../engines/flink/model/cluster.ts';
import { SLOTS_KEY } from '../../../engines/flink/model/own-properties.ts';
import { propertyOf } from '../../../engines/flink/model/properties.ts';
import { isAtLeast } from '../../../engines/flink/model/version.ts';
import { describeFinding, invalidAt, isBlocking, type Finding } from '../../../schema/finding.ts';
import { parseQuantity } from '../../../schema/quantity.ts';
import { invalid, refusal, unused } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { checkJobFields, checkJobPolicy } from '../job-checks.ts';
import { checkOperatorKeys } from '../operator-keys.ts';
import { checkExposure } from './exposure.ts';
import { checkPodTemplates } from './pod-checks.ts';
import { cpuLimitKey, parseMemory } from './resources.ts';
import { deploymentSpec, ROLES, type DeploymentSpec, type FlinkDeployment, type Role } from './schema.ts';

function* checkRole(spec: DeploymentSpec, role: Role, { properties }: ClusterModel): Generator<Finding> {
  const { resource = {} } = spec[role] ?? {};
  const { cpu = 1, memory, ephemeralStorage = '1' } = resource;
  if (!(Number(parseMemory(memory)) > 0))
    yield invalid([role, 'resource', 'memory'], 'a size is needed; write it like 2048m or 2Gi');
  if (cpu <= 0) yield invalid([role, 'resource', 'cpu'], 'it must be above 0');
  if (!parseQuantity(ephemeralStorage))
    yield invalid([role, 'resource', 'ephemeralStorage'], 'this is not a size; write it like 2Gi');
  if (!(Number(properties[cpuLimitKey(role)] ?? 1) >= 1))
    yield invalid(['flinkConfiguration', cpuLimitKey(role)], 'it must be a number of at least 1');
}

function* checkJob({ job, taskManager }: DeploymentSpec, model: ClusterModel): Generator<Finding> {
  if (!job) return;
  if (!job.parallelism && !taskManager?.replicas)
    yield invalid(['job', 'parallelism'], 'set it, or spec.taskManager.replicas');
  if (job.parallelism && job.parallelism !== model.job?.parallelism)
    yield unused(
      ['job', 'parallelism'],
      'the job gets every slot of spec.taskManager.replicas; remove one of the two',
    );
  yield* checkJobFields(job);
}

function* checkOwnRules({
  metadata,
  spec,
  model,
  state,
}: FlinkDeployment & ParsedCluster): Generator<Finding> {
  yield* findUnsupported(deploymentSpec, spec, ['spec']);
  if (!/^[a-z]([-a-z0-9]{0,43}[a-z0-9])?$/.test(metadata.name))
    yield invalidAt(
      ['metadata', 'name'],
      'it names Services, so it must start with a letter, and have at most 45 lower-case letters, digits and hyphens',
    );
  for (const field of ['image', 'flinkVersion', 'serviceAccount'] as const)
    if (!spec[field]) yield invalid([field], 'it is required; set it');
  if (!isAtLeast(model.version, 1, 15))
    yield refusal(['flinkVersion'], 'it must be v1_15 or later; upgrade Flink');
  // The model's replicas and parallelism are worked out from the written value, before any variable is read.
  const slots = model.properties[SLOTS_KEY] ?? '1';
  if (!/^[1-9]\d*$/.test(slots) || (propertyOf(model, SLOTS_KEY) ?? '1') !== slots)
    yield invalid(
      ['flinkConfiguration', SLOTS_KEY],
      'it sizes the cluster; write a plain number here, and set it through no variable',
    );
  yield* checkOperatorKeys(spec);
  yield* checkExposure({ metadata }, spec, model.properties);
  yield* checkPodTemplates(spec);
  for (const role of ROLES) yield* checkRole(spec, role, model);
  yield* checkJob(spec, model);
  if (model.job) yield* checkJobPolicy(model.job.policy, model, state.job);
}

export function checkFlinkDeployment(cluster: FlinkDeployment & ParsedCluster): Finding[] {
  // The CRD leaves parts of the pod templates out, so the API server has not checked those.
  const misfits = checkStructure(deploymentSpec, cluster.spec, ['spec']);
  if (misfits.length > 0) return misfits;
  const own = [...checkOwnRules(cluster)];
  // The model of a spec that is incomplete has stand-ins, about which the engine's findings would mislead.
  if (own.some(isBlocking)) return own;
  // Both roles have the shared template's mistakes.
  const all = [...own, ...checkCluster(cluster)];
  return [...new Map(all.map((finding) => [describeFinding(finding), finding])).values()];
}
