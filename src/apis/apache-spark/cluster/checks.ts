// Checks a SparkCluster: the rules for this API's own fields, together with the engine's for its properties.
import { invalidAt, type FieldPath, type Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { checkClusterConf } from '../../../engines/spark/cluster/checks.ts';
import {
  isAutoscaled,
  ROLES,
  type SparkClusterModel,
  type StandaloneRole,
} from '../../../engines/spark/model/cluster.ts';
import { K8S } from '../../../engines/spark/model/conf.ts';
import { isServiceName } from '../../../engines/spark/model/names.ts';
import { validateCommon } from '../../../manifests/validate-common.ts';
import { checkCommon } from '../workload.ts';
import { clusterSpecSchema, type SparkCluster, type SparkClusterSpec } from './schema.ts';
import { toClusterModel } from './to-model.ts';

/** A StatefulSet's name, and a hash of 11 characters, must fit in a label. */
const MAX_NAME_LENGTH = 52 - '-worker'.length;

function checkRole(spec: SparkClusterSpec, role: StandaloneRole): Finding[] {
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

function checkSize(cluster: SparkClusterModel): Finding[] {
  const { autoscalerSpec: scaler, roles } = cluster;
  const { initial, min, max } = cluster.workers;
  const at = (field: string): FieldPath => ['clusterTolerations', 'instanceConfig', field];
  const scalerPath = ['workerSpec', 'horizontalPodAutoscalerSpec'];
  if (min > max) return [invalid(at('minWorkers'), 'must not be above maxWorkers')];
  const findings: Finding[] = [];
  if (initial < min || initial > max)
    findings.push(warning(at('initWorkers'), 'is not between minWorkers and maxWorkers'));
  if (!isAutoscaled(cluster))
    return scaler
      ? [...findings, unused(scalerPath, 'there is an autoscaler only if minWorkers is below maxWorkers')]
      : findings;

  if (min === 0)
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
    roles.worker.podTemplate?.spec?.containers?.find(({ name }) => name === 'worker')?.resources ?? {};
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
  const model = toClusterModel(cluster);
  const findings = [
    ...findUnsupported(clusterSpecSchema, spec, ['spec']),
    ...checkCommon(model),
    ...checkClusterConf(model),
    ...ROLES.flatMap((role) => checkRole(spec, role)),
    ...checkSize(model),
  ];
  if (!isServiceName(metadata.name) || metadata.name.length > MAX_NAME_LENGTH) {
    const message = `Services and StatefulSets are named after it, so use at most ${MAX_NAME_LENGTH} characters, no dots, and a letter first`;
    findings.push(invalidAt(['metadata', 'name'], message));
  }
  return findings;
}

export function checkCluster(cluster: SparkCluster): Finding[] {
  return validateCommon(clusterSpecSchema, cluster.spec, () => checkRules(cluster));
}
