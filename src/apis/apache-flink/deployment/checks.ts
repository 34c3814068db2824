// The rules for a FlinkDeployment. They refuse only what Apache's operator refuses, or what would lose data.
import { checkCluster } from '../../../engines/flink/checks/cluster.ts';
import type { ParsedCluster } from '../../../engines/flink/cluster/adapter.ts';
import type { ClusterModel } from '../../../engines/flink/model/cluster.ts';
import { embedded } from '../../../schema/embedded.ts';
import { describeFinding, invalidAt, isBlocking, type Finding } from '../../../schema/finding.ts';
import { parseJson, toJson } from '../../../schema/json.ts';
import { invalid, unused } from '../../../schema/spec-findings.ts';
import { checkStructure } from '../../../schema/structure.ts';
import { findUnsupported } from '../../../schema/support.ts';
import { defaultsOf, effectiveConfiguration } from '../configuration.ts';
import { checkJobFields, checkJobPolicy } from '../job-checks.ts';
import { checkOperatorKeys } from '../operator-keys.ts';
import { attributeToSite, checkConfiguration } from './configuration-checks.ts';
import { checkExposure } from './exposure.ts';
import { checkPods } from './pod-checks.ts';
import {
  CANARY_LABEL,
  deploymentSpec,
  isCanary,
  ROLES,
  type DeploymentSpec,
  type FlinkDeployment,
} from './schema.ts';

const WHOLE_TEMPLATE = embedded('PodTemplateSpec', '');

function* checkReplicas(spec: DeploymentSpec): Generator<Finding> {
  for (const role of ROLES)
    if ((spec[role]?.replicas ?? 1) < 1)
      yield invalid([role, 'replicas'], 'it must be at least 1; to stop a job, suspend it');
  if (spec.taskManager?.replicas && !spec.job && spec.mode !== 'standalone')
    yield unused(
      ['taskManager', 'replicas'],
      'a native session cluster starts TaskManagers as its jobs need them; remove it',
    );
}

/** A template may leave a required field to the one that it is merged with, so only the result can be judged. */
function* checkMergedPods(spec: DeploymentSpec, model: ClusterModel): Generator<Finding> {
  for (const role of ROLES) {
    const path = ['spec', ...(spec[role]?.podTemplate ? [role] : []), 'podTemplate'];
    yield* checkStructure(WHOLE_TEMPLATE, parseJson(toJson(model[role].template)), path);
  }
}

function* checkJob({ job, taskManager }: DeploymentSpec, model: ClusterModel): Generator<Finding> {
  if (!job) return;
  const { parallelism = 0 } = job;
  if (parallelism < 1 && !taskManager?.replicas)
    yield invalid(['job', 'parallelism'], 'set it to 1 or more, or set spec.taskManager.replicas');
  if (taskManager?.replicas && parallelism > 0 && parallelism !== model.job?.parallelism)
    yield unused(
      ['job', 'parallelism'],
      'the job gets every slot of spec.taskManager.replicas; remove one of the two',
    );
  yield* checkJobFields(job);
}

function* checkOwnRules(cluster: FlinkDeployment & ParsedCluster): Generator<Finding> {
  const { metadata, spec, model, state } = cluster;
  yield* findUnsupported(deploymentSpec, spec, ['spec']);
  if (!/^[a-z]([-a-z0-9]{0,43}[a-z0-9])?$/.test(metadata.name))
    yield invalidAt(
      ['metadata', 'name'],
      'it names Services, so it must start with a letter, and have at most 45 lower-case letters, digits and hyphens',
    );
  if (!spec.serviceAccount) yield invalid(['serviceAccount'], 'it is required; set it');
  if (!/^v[1-9]_\d+$/.test(spec.flinkVersion ?? ''))
    yield invalid(['flinkVersion'], "the image's version of Flink is needed; write it like v1_20");
  yield* checkReplicas(spec);
  yield* checkConfiguration(spec, model);
  yield* checkOperatorKeys(spec);
  yield* checkExposure({ metadata }, spec, model.properties);
  yield* checkPods(spec, effectiveConfiguration(cluster, spec), model);
  yield* checkMergedPods(spec, model);
  yield* checkJob(spec, model);
  if (model.job) yield* checkJobPolicy(model.job.policy, model, state.job);
}

export function checkFlinkDeployment(cluster: FlinkDeployment & ParsedCluster): Finding[] {
  if (isCanary(cluster))
    return [
      {
        severity: 'ignored',
        path: ['metadata', 'labels', CANARY_LABEL],
        message: "this only probes the health of Apache's operator, so nothing is run for it; delete it",
      },
    ];
  // The CRD leaves parts of the pod templates out, so the API server has not checked those.
  const misfits = checkStructure(deploymentSpec, cluster.spec, ['spec']);
  if (misfits.length > 0) return misfits;
  const own = [...checkOwnRules(cluster)];
  // The model of a spec that is incomplete has stand-ins, about which the engine's findings would mislead.
  const found = own.some(isBlocking) ? own : [...own, ...checkCluster(cluster)];
  const siteKeys = Object.keys(defaultsOf(cluster, cluster.spec).flinkConfiguration);
  const all = found.flatMap((finding) => attributeToSite(finding, cluster.spec, siteKeys));
  // Both roles have the shared template's mistakes.
  return [...new Map(all.map((finding) => [describeFinding(finding), finding])).values()];
}
