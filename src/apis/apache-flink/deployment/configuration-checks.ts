// The rules about a FlinkDeployment's `flinkConfiguration` and `logConfiguration`.
import { isPropertyKey, UNFIT_KEY } from '../../../engines/flink/checks/configuration.ts';
import { checkRestAccess } from '../../../engines/flink/checks/job.ts';
import type { ClusterModel } from '../../../engines/flink/model/cluster.ts';
import { SLOTS_KEY } from '../../../engines/flink/model/own-properties.ts';
import { PARALLELISM_KEY } from '../../../engines/flink/render/sizing.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import { flattenConfiguration, LOG_FILES } from '../configuration.ts';
import { BIND_PORT_KEY, CLIENT_KEYS, fitValue } from './properties.ts';
import type { DeploymentSpec } from './schema.ts';

const OWN_IDS = ['kubernetes.namespace', 'kubernetes.cluster-id', 'high-availability.cluster-id'];

const at = (key: string): string[] => ['flinkConfiguration', key];

function* checkWrittenKey(
  key: string,
  value: string,
  { version, job, jobManager, properties }: ClusterModel,
): Generator<Finding> {
  if (!isPropertyKey(key)) yield unused(at(key), UNFIT_KEY);
  else if (CLIENT_KEYS.includes(key))
    yield unused(at(key), "Flink leaves it out of a cluster's configuration; remove it");
  else if (key === BIND_PORT_KEY && Number(value) !== jobManager.ports.rest)
    yield unused(at(key), 'Flink listens on rest.port; set that');
  else if (key === PARALLELISM_KEY && job && value.trim() !== properties[key])
    yield unused(at(key), "the job's parallelism is used in its place; remove it");
  else if (value.includes('#') && !fitValue(value, version).includes('#'))
    yield warning(
      at(key),
      'Flink before 1.19 takes "#" for a comment, and drops the rest of the line; remove it, or upgrade Flink',
    );
}

export function* checkConfiguration(spec: DeploymentSpec, model: ClusterModel): Generator<Finding> {
  const { properties } = model;
  for (const key of OWN_IDS.filter((each) => Object.hasOwn(properties, each)))
    yield invalid(at(key), "it follows from the resource's name and namespace; remove it");
  if (!/^[1-9]\d{0,5}$/.test(properties[SLOTS_KEY]?.trim() ?? '1'))
    yield invalid(at(SLOTS_KEY), 'it must be a whole number, at least 1');
  for (const [key, value] of Object.entries(flattenConfiguration(spec.flinkConfiguration)))
    yield* checkWrittenKey(key, value, model);
  for (const name of Object.keys(spec.logConfiguration ?? {}).filter((each) => !LOG_FILES.includes(each)))
    yield invalid(['logConfiguration', name], `the only files are ${LOG_FILES.join(' and ')}; remove it`);
  // The engine checks this for a job. A session cluster is there only for the jobs that the operator submits to it.
  if (!model.job) yield* checkRestAccess(model);
}

/** A finding about a key that only the site sets says so, since the manifest does not show the key. */
export function attributeToSite(finding: Finding, spec: DeploymentSpec, siteKeys: string[]): Finding[] {
  const [, field, key] = finding.path;
  if (field !== 'flinkConfiguration' || !siteKeys.includes(String(key))) return [finding];
  if (Object.hasOwn(flattenConfiguration(spec.flinkConfiguration), String(key))) return [finding];
  // A default that does not apply to this resource is nothing for its owner to mend.
  if (finding.severity === 'ignored') return [];
  return [{ ...finding, message: `${finding.message} (it is set in the operator's Flink defaults)` }];
}
