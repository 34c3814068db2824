// The rules for a FlinkDeployment. Spillway runs only part of Apache's API, and refuses whatever asks for the rest.
import { checkCluster } from '../../engines/flink/checks/cluster.ts';
import { PASSWORD_IN_LOCATION } from '../../engines/flink/checks/lifecycle.ts';
import type { ParsedCluster } from '../../engines/flink/cluster/adapter.ts';
import type { ClusterModel } from '../../engines/flink/model/cluster.ts';
import { SLOTS_KEY } from '../../engines/flink/model/own-properties.ts';
import { checkpointDirectoryOf, propertyOf } from '../../engines/flink/model/properties.ts';
import { CHECKPOINTS_KEY } from '../../engines/flink/model/property-names.ts';
import { isAtLeast } from '../../engines/flink/model/version.ts';
import type { PodTemplate } from '../../schema/embedded.ts';
import {
  describeFinding,
  invalidAt,
  isBlocking,
  type FieldPath,
  type Finding,
} from '../../schema/finding.ts';
import { parseQuantity } from '../../schema/quantity.ts';
import { hasPassword } from '../../schema/secrets/secret-patterns.ts';
import { invalid, refusal, unused } from '../../schema/spec-findings.ts';
import { checkStructure } from '../../schema/structure.ts';
import { findUnsupported } from '../../schema/support.ts';
import { cpuLimitKey, MAIN_CONTAINER, parseMemory, type Role } from './pod-template.ts';
import { deploymentSpec, type DeploymentSpec, type FlinkDeployment } from './schema.ts';

const ROLES: Role[] = ['jobManager', 'taskManager'];
const INTERVAL_KEY = 'execution.checkpointing.interval';

/** Keys that Apache's operator acts on itself, and that Flink would ignore in these pods. */
const REFUSED_KEYS: [RegExp, string][] = [
  [/^kubernetes\.operator\./, "the settings of Apache's operator are not read; remove it"],
  [/^job\.autoscaler\./, 'there is no autoscaler; remove it'],
  [
    /^(kubernetes|containerized)\./,
    'Spillway makes the pods and Services itself; remove it, and use a podTemplate',
  ],
  [/^(job|task)manager\.memory\.process\.size$/, "the role's resource.memory is the process size; remove it"],
  [/^scheduler-mode$/, 'reactive scaling is not supported; remove it'],
];

/** The fields of Flink's container that rendering sets, each with what to do instead. */
const RENDERED_FIELDS = {
  image: 'set spec.image',
  imagePullPolicy: 'set spec.imagePullPolicy',
  resources: "set the role's resource",
  command: 'remove it',
  args: 'set spec.job.args',
  startupProbe: 'set livenessProbe, from which it is derived',
  terminationMessagePolicy: 'remove it',
};

function* checkTemplate(
  template: PodTemplate | undefined,
  path: FieldPath,
  account?: string,
): Generator<Finding> {
  const { containers = [], serviceAccountName = account } = template?.spec ?? {};
  if (serviceAccountName !== account)
    yield refusal([...path, 'spec', 'serviceAccountName'], 'every pod runs as spec.serviceAccount; set that');
  for (const [i, container] of containers.entries()) {
    const at = [...path, 'spec', 'containers', i];
    if (!container.name) yield invalid(at, `it has no name; Flink's container is ${MAIN_CONTAINER}`);
    for (const [field, remedy] of Object.entries(RENDERED_FIELDS))
      if (container.name === MAIN_CONTAINER && field in container)
        yield refusal([...at, field], `Spillway sets this in Flink's container; ${remedy}`);
  }
}

function* checkRole(spec: DeploymentSpec, role: Role, { properties }: ClusterModel): Generator<Finding> {
  const { resource = {}, podTemplate } = spec[role] ?? {};
  const { cpu = 1, memory, ephemeralStorage = '1' } = resource;
  if (!(Number(parseMemory(memory)) > 0))
    yield invalid([role, 'resource', 'memory'], 'a size is needed; write it like 2048m or 2Gi');
  if (cpu <= 0) yield invalid([role, 'resource', 'cpu'], 'it must be above 0');
  if (!parseQuantity(ephemeralStorage))
    yield invalid([role, 'resource', 'ephemeralStorage'], 'this is not a size; write it like 2Gi');
  if (!(Number(properties[cpuLimitKey(role)] ?? 1) >= 1))
    yield invalid(['flinkConfiguration', cpuLimitKey(role)], 'it must be a number of at least 1');
  yield* checkTemplate(podTemplate, [role, 'podTemplate'], spec.serviceAccount);
}

function* checkJob({ job, taskManager }: DeploymentSpec, model: ClusterModel): Generator<Finding> {
  if (!job) return;
  const { upgradeMode = 'stateless', jarURI, initialSavepointPath = '' } = job;
  if (upgradeMode === 'stateless')
    yield refusal(
      ['job', 'upgradeMode'],
      'stateless, the default, is not supported; set savepoint or last-state',
    );
  else if (!checkpointDirectoryOf(model))
    yield invalid(
      ['flinkConfiguration', CHECKPOINTS_KEY],
      `upgradeMode ${upgradeMode} needs a place for checkpoints; set it`,
    );
  if (upgradeMode === 'last-state' && !propertyOf(model, INTERVAL_KEY))
    yield refusal(
      ['flinkConfiguration', INTERVAL_KEY],
      'last-state resumes from a checkpoint, and there is no default interval; set it',
    );
  if (jarURI && !/^local:\/\/\/[^;]+$/.test(jarURI))
    yield refusal(
      ['job', 'jarURI'],
      'no jar is downloaded; put it in the pods, and write it like local:///opt/flink/usrlib/job.jar',
    );
  if (!job.entryClass)
    yield refusal(['job', 'entryClass'], "the jar's manifest is not read; name the main class");
  if (!job.parallelism && !taskManager?.replicas)
    yield invalid(['job', 'parallelism'], 'set it, or spec.taskManager.replicas');
  if (job.parallelism && job.parallelism !== model.job?.parallelism)
    yield unused(
      ['job', 'parallelism'],
      'the job gets every slot of spec.taskManager.replicas; remove one of the two',
    );
  if (job.savepointRedeployNonce !== undefined && !initialSavepointPath)
    yield invalid(
      ['job', 'initialSavepointPath'],
      'savepointRedeployNonce starts the job from it; set both, or neither',
    );
  if (hasPassword(initialSavepointPath)) yield invalid(['job', 'initialSavepointPath'], PASSWORD_IN_LOCATION);
}

function* checkOwnRules({ metadata, spec, model }: FlinkDeployment & ParsedCluster): Generator<Finding> {
  yield* findUnsupported(deploymentSpec, spec, ['spec']);
  if (!/^[a-z]([-a-z0-9]{0,43}[a-z0-9])?$/.test(metadata.name))
    yield invalidAt(
      ['metadata', 'name'],
      'it names Services, so it must start with a letter, and have at most 45 lower-case letters, digits and hyphens',
    );
  if (spec.mode !== 'standalone')
    yield refusal(['mode'], 'native, the default, is not supported; set standalone');
  for (const field of ['image', 'flinkVersion', 'serviceAccount'] as const)
    if (!spec[field]) yield invalid([field], 'it is required; set it');
  if (!isAtLeast(model.version, 1, 15))
    yield refusal(['flinkVersion'], 'it must be v1_15 or later; upgrade Flink');
  for (const key of Object.keys(model.properties)) {
    const [, message] = REFUSED_KEYS.find(([pattern]) => pattern.test(key)) ?? [];
    if (message && !ROLES.map(cpuLimitKey).includes(key)) yield refusal(['flinkConfiguration', key], message);
  }
  // The model's replicas and parallelism are worked out from the written value, before any variable is read.
  const slots = model.properties[SLOTS_KEY] ?? '1';
  if (!/^[1-9]\d*$/.test(slots) || (propertyOf(model, SLOTS_KEY) ?? '1') !== slots)
    yield invalid(
      ['flinkConfiguration', SLOTS_KEY],
      'it sizes the cluster; write a plain number here, and set it through no variable',
    );
  yield* checkTemplate(spec.podTemplate, ['podTemplate'], spec.serviceAccount);
  for (const role of ROLES) yield* checkRole(spec, role, model);
  yield* checkJob(spec, model);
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
