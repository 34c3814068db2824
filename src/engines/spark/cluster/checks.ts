import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import {
  clusterSpecSchema,
  isAutoscaled,
  ROLES,
  type ClusterSpec,
  type Role,
  type SparkCluster,
} from '../model/cluster.ts';
import { atKey, checkConf, checkIdentity, portRule } from '../model/conf-rules.ts';
import { confOf, K8S, under } from '../model/conf.ts';
import { isServiceName } from '../model/names.ts';
import { checkConfFrom, READ_BY_OPERATOR } from '../model/secret-checks.ts';

/** A StatefulSet's name, and a hash of 11 characters, must fit in a label. */
const MAX_NAME_LENGTH = 52 - '-worker'.length;
const PORTS = portRule(1, ['spark.master.ui.port', 'spark.worker.ui.port', 'spark.master.rest.port']);

const READ_KEYS = [
  'container.image',
  'container.image.pullPolicy',
  'container.image.pullSecrets',
  'scheduler.name',
];

/** A standalone Spark reads none of these keys, so only those that the operator reads have an effect. */
function checkKubernetesKeys(spec: ClusterSpec): Finding[] {
  return under(confOf(spec), K8S)
    .filter(([key]) => !READ_KEYS.includes(key))
    .map(([key]) =>
      unused(atKey(`${K8S}.${key}`), "it does not shape a cluster's pods; use masterSpec and workerSpec"),
    );
}

function whyNotFromSecret(key: string): string | undefined {
  if (key.startsWith(`${K8S}.`)) return 'a standalone Spark does not read this key; remove it';
  const isOurs = PORTS.keys.includes(key) || /^spark\.worker\.(initial|max)RegistrationRetries$/.test(key);
  return isOurs ? READ_BY_OPERATOR : undefined;
}

function checkRole(spec: ClusterSpec, role: Role): Finding[] {
  const { statefulSetSpec: set = {}, serviceSpec } = spec[`${role}Spec`] ?? {};
  const containers = set.template?.spec?.containers ?? [];
  const index = containers.findIndex(({ name }) => name === role);
  const own = containers[index] ?? {};
  const inSet = (...path: FieldPath): FieldPath => [`${role}Spec`, 'statefulSetSpec', ...path];
  const inContainer = (at: number, ...path: FieldPath): FieldPath =>
    inSet('template', 'spec', 'containers', at, ...path);
  const image = `${K8S}.container.image`;
  const overridden: [unknown, FieldPath, string][] = [
    [
      set.replicas,
      inSet('replicas'),
      role === 'master' ? 'there is one master' : 'use clusterTolerations.instanceConfig',
    ],
    [set.selector, inSet('selector'), "it selects this cluster's pods"],
    [set.serviceName, inSet('serviceName'), "it is this cluster's Service"],
    [serviceSpec?.selector, [`${role}Spec`, 'serviceSpec', 'selector'], "it selects this cluster's pods"],
    [own.command, inContainer(index, 'command'), `the container runs Spark's ${role}`],
    [own.args, inContainer(index, 'args'), 'use sparkConf or env'],
    [spec.sparkConf?.[image] ? own.image : undefined, inContainer(index, 'image'), `${image} comes first`],
  ];
  return [
    ...overridden.flatMap(([value, path, why]) =>
      value === undefined ? [] : unused(path, `the operator sets this: ${why}`),
    ),
    ...containers.flatMap((each, at) =>
      at === index || (each.name && each.image)
        ? []
        : invalid(
            inContainer(at),
            `a sidecar needs a name and an image; Spark's own container is named ${role}`,
          ),
    ),
  ];
}

function checkSize(spec: ClusterSpec): Finding[] {
  const { initWorkers, minWorkers, maxWorkers } = spec.clusterTolerations.instanceConfig;
  const { horizontalPodAutoscalerSpec: scaler, statefulSetSpec } = spec.workerSpec ?? {};
  const at = (field: string): FieldPath => ['clusterTolerations', 'instanceConfig', field];
  const scalerPath = ['workerSpec', 'horizontalPodAutoscalerSpec'];
  if (minWorkers > maxWorkers) return [invalid(at('minWorkers'), 'must not be above maxWorkers')];
  const findings: Finding[] = [];
  if (initWorkers < minWorkers || initWorkers > maxWorkers)
    findings.push(warning(at('initWorkers'), 'is not between minWorkers and maxWorkers'));
  if (!isAutoscaled(spec))
    return scaler
      ? [...findings, unused(scalerPath, 'there is an autoscaler only if minWorkers is below maxWorkers')]
      : findings;

  if (minWorkers === 0)
    findings.push(
      warning(at('minWorkers'), 'an autoscaler neither goes down to 0 workers nor up from there'),
    );
  for (const field of ['minReplicas', 'maxReplicas', 'scaleTargetRef'] as const) {
    if (scaler?.[field] !== undefined)
      findings.push(
        unused([...scalerPath, field], 'the autoscaler scales the workers, from minWorkers to maxWorkers'),
      );
  }
  const { requests, limits } =
    statefulSetSpec?.template?.spec?.containers?.find(({ name }) => name === 'worker')?.resources ?? {};
  if (!scaler?.metrics && !(requests?.cpu ?? limits?.cpu))
    findings.push(
      warning(at('maxWorkers'), 'the autoscaler goes by CPU use, so give the worker container a CPU request'),
    );
  return findings;
}

function checkRules(cluster: SparkCluster): Finding[] {
  const { metadata, spec } = cluster;
  const misfits = checkStructure(clusterSpecSchema, spec, ['spec']);
  if (misfits.length > 0) return misfits;
  const findings = [
    ...findUnsupported(clusterSpecSchema, spec, ['spec']),
    ...checkIdentity(cluster),
    ...checkConf(confOf(spec), [PORTS]),
    ...checkKubernetesKeys(spec),
    ...checkConfFrom(spec, whyNotFromSecret),
    ...ROLES.flatMap((role) => checkRole(spec, role)),
    ...checkSize(spec),
  ];
  if (!isServiceName(metadata.name) || metadata.name.length > MAX_NAME_LENGTH) {
    const message = `Services and StatefulSets are named after it, so use at most ${MAX_NAME_LENGTH} characters, no dots, and a letter first`;
    findings.push({ severity: 'invalid', path: ['metadata', 'name'], message });
  }
  return findings;
}

export function checkCluster(cluster: SparkCluster): Finding[] {
  return validateCommon(clusterSpecSchema, cluster.spec, () => checkRules(cluster));
}
